#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/state.h"
#include "darlingctl/instance/migrate.h"
#include "darlingctl/instance/service.h"
#include "darlingctl/instance/supervisor.h"

#define LOCK_FILE "run/supervisor"
#define START_TIMEOUT_MS 120000
#define START_POLL_MS 25
#define DAEMON_STOP_MS 10000
#define STORE_STOP_MS 60000
#define SWEEP_MS 10000

/* A service that ran this long restarts at once; others wait, up to a cap. */
#define STEADY_MS 10000
#define FIRST_DELAY_MS 50
#define KILLED_DELAY_MS 400
#define FAILED_DELAY_MS 3200

static struct service services[DAEMON_COUNT + 1], *end = services;
static sigset_t awaited_signals;
static bool stop_wanted, restart_wanted;

pid_t
supervisor_pid(void)
{
	AUTO_FREE char *path = state_path(LOCK_FILE);
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	if (fd == -1 || fcntl(fd, F_GETLK, &lock) == -1 ||
	    lock.l_type == F_UNLCK)
		return 0;
	return lock.l_pid;
}

/* The lock file is empty until then.  Opening it again would drop the lock. */
int64_t
supervisor_ready_at(void)
{
	AUTO_FREE char *path = state_path(LOCK_FILE);
	struct stat file;

	if (stat(path, &file) == -1 || file.st_size == 0)
		return 0;
	return file.st_mtim.tv_sec * 1000000000LL + file.st_mtim.tv_nsec;
}

static int
mark_ready(bool is_ready, struct error *e)
{
	AUTO_FREE char *path = state_path(LOCK_FILE);

	return truncate(path, is_ready) == -1 ? fail(e, "%s: %m", path) : 0;
}

/* The kernel drops the lock with its holder, so none is ever stale. */
int
supervisor_claim(struct error *e)
{
	AUTO_FREE char *path = state_path(LOCK_FILE);
	struct flock lock = { .l_type = F_WRLCK };
	/* Whoever could read it could lock it, and pass for the supervisor. */
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd == -1)
		return fail(e, "cannot open %s: %m", path);
	if (fcntl(fd, F_SETLK, &lock) == 0)
		return mark_ready(false, e);
	close(fd);
	return fail(e,
	    "already running in %s (pid %d); stop it with `darlingctl down`, or name another directory with --state",
	    state_directory(), (int)supervisor_pid());
}

static struct service *
service_of(pid_t pid)
{
	for (struct service *s = services; s < end; s++)
		if (s->pid == pid)
			return s;
	return NULL;
}

static pid_t
parent_of(pid_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/stat", (int)pid);
	AUTO_BUF struct buf stat = { 0 };
	const char *after_name;
	struct error gone;

	if (buf_read_file(&stat, path, 4096, &gone) == -1 ||
	    (after_name = strrchr(buf_text(&stat), ')')) == NULL)
		return 0;
	return (pid_t)strtol(after_name + strlen(") S "), NULL, 10);
}

/*
 * A dead service's children become ours.  They must go, since PostgreSQL
 * will not start while a busy backend holds its old shared memory.
 */
static int
kill_orphans(void)
{
	DIR *all = opendir("/proc");
	int count = 0;

	if (all == NULL)
		return 0;
	for (const struct dirent *entry; (entry = readdir(all)) != NULL;) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && service_of(pid) == NULL &&
		    parent_of(pid) == getpid())
			count += kill(pid, SIGKILL) == 0;
	}
	closedir(all);
	return count;
}

static void
plan_restart(struct service *s, bool was_killed)
{
	int64_t now = mono_ms();

	s->failures = now - s->started >= STEADY_MS ? 0 : s->failures + 1;
	s->due = now +
	    MIN(FIRST_DELAY_MS << MIN(s->failures, 8),
	        was_killed ? KILLED_DELAY_MS : FAILED_DELAY_MS);
}

/* Returns the next service that has ended, and describes its end; or NULL. */
static struct service *
reap(struct buf *ending)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		struct service *s = service_of(pid);

		if (s == NULL)
			continue;
		s->pid = 0;
		kill_orphans();
		plan_restart(
		    s, WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
		buf_truncate(ending, 0);
		spawn_describe(ending, status);
		return s;
	}
	return NULL;
}

static void
pause_until(int64_t deadline)
{
	int64_t ms = MAX(deadline - mono_ms(), 0);
	struct timespec wait = { ms / 1000, ms % 1000 * 1000000 };
	int number = sigtimedwait(&awaited_signals, NULL, &wait);

	if (number == RESTART_SIGNAL)
		restart_wanted = true;
	else
		stop_wanted |= number != -1 && number != SIGCHLD;
}

static int
start(struct service *s, struct error *e)
{
	pid_t pid = service_start(s, e);

	s->started = mono_ms();
	s->pid = MAX(pid, 0);
	s->due = pid == -1 ? s->started + FAILED_DELAY_MS : 0;
	return pid == -1 ? -1 : 0;
}

static void
stop(struct service *from, const struct service *to, int64_t timeout_ms)
{
	AUTO_BUF struct buf ending = { 0 };
	int64_t deadline = mono_ms() + timeout_ms;

	for (const struct service *s = from; s < to; s++)
		if (s->pid != 0)
			kill(s->pid, s->stop_signal);
	for (const struct service *s = from; s < to;) {
		if (reap(&ending) != NULL)
			continue;
		if (s->pid == 0) {
			s++;
			continue;
		}
		if (mono_ms() >= deadline) {
			log_warn("%s does not stop; killing it", s->name);
			kill(s->pid, SIGKILL);
		}
		pause_until(MAX(deadline, mono_ms() + 1000));
	}
}

static struct service *
first_daemon(void)
{
	return services +
	    (end > services && services->process == PROCESS_COUNT);
}

void
supervisor_stop(void)
{
	stop(first_daemon(), end, DAEMON_STOP_MS);
	stop(services, first_daemon(), STORE_STOP_MS);
	while (kill_orphans() > 0)
		wait(NULL);
}

static int
start_and_await(struct service *from, const struct service *to, struct error *e)
{
	AUTO_BUF struct buf ending = { 0 };
	int64_t deadline = mono_ms() + START_TIMEOUT_MS;

	for (struct service *s = from; s < to; s++) {
		if (service_answers(s))
			return fail(e,
			    "%s is running already, without this supervisor; if systemd runs it, use systemctl",
			    s->name);
		if (start(s, e) == -1)
			return -1;
	}
	for (const struct service *s = from, *dead; s < to;) {
		if ((dead = reap(&ending)) != NULL) {
			spawn_last_lines(&ending, dead->spawn.output);
			return fail(e, "%s %s", dead->name, ending.data);
		}
		if (stop_wanted)
			return fail(e, "stopped before it was up");
		if (mono_ms() > deadline)
			return fail(e, "%s does not answer; see %s/log/%s.log",
			    s->name, state_directory(), s->name);
		if (service_answers(s))
			s++;
		else
			pause_until(mono_ms() + START_POLL_MS);
	}
	return 0;
}

static int
start_store(struct error *e)
{
	/* A restore starts the old store and then the new, with one command. */
	int count =
	    end > services ? (int)(end - services) : services_load(services, e);

	if (count == -1)
		return -1;
	end = services + count;
	sigemptyset(&awaited_signals);
	sigaddset(&awaited_signals, SIGCHLD);
	sigaddset(&awaited_signals, SIGHUP);
	sigaddset(&awaited_signals, SIGINT);
	sigaddset(&awaited_signals, SIGTERM);
	sigaddset(&awaited_signals, RESTART_SIGNAL);
	sigprocmask(SIG_BLOCK, &awaited_signals, NULL);
	signal(SIGPIPE, SIG_IGN);
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) == -1)
		return fail(e, "prctl: %m");
	return start_and_await(services, first_daemon(), e);
}

int
supervisor_start(bool with_daemons, struct error *e)
{
	if (start_store(e) == 0 &&
	    (!with_daemons ||
	        (migrate_store(e) != -1 &&
	            start_and_await(first_daemon(), end, e) == 0 &&
	            mark_ready(true, e) == 0)))
		return 0;
	supervisor_stop();
	return -1;
}

bool
supervisor_run(void)
{
	AUTO_BUF struct buf ending = { 0 };
	struct error e;

	while (!stop_wanted && !restart_wanted) {
		int64_t wake = mono_ms() + SWEEP_MS;

		for (const struct service *s; (s = reap(&ending)) != NULL;)
			log_warn(
			    "%s %s; starting it again", s->name, ending.data);
		for (struct service *s = services; s < end; s++) {
			if (s->pid == 0 && s->due <= mono_ms() &&
			    start(s, &e) == -1)
				log_warn("%s: %s", s->name, e.text);
			if (s->pid == 0)
				wake = MIN(wake, s->due);
			log_rotate(s->name, s->spawn.output);
		}
		log_rotate(SUPERVISOR_LOG, STDERR_FILENO);
		pause_until(wake);
	}
	log_info("%s", stop_wanted ? "stopping" : "restarting");
	supervisor_stop();
	return !stop_wanted;
}
