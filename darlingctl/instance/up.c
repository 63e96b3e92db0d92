/* Starting and stopping an instance, with the supervisor or under systemd. */

#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/config/config.h"
#include "common/config/state.h"
#include "common/ipc/call/call.h"
#include "common/ipc/wire.h"
#include "darlingctl/cli/print.h"
#include "darlingctl/instance/cluster.h"
#include "darlingctl/instance/layout.h"
#include "darlingctl/instance/migrate.h"
#include "darlingctl/instance/pending.h"
#include "darlingctl/instance/service.h"
#include "darlingctl/instance/state.h"
#include "darlingctl/instance/supervisor.h"

#define BACKLOG_TIMEOUT_MS 2000
#define DOWN_TIMEOUT_MS 90000
#define RESTART_TIMEOUT_MS 330000
#define RETRY_US 50000

static int
check_not_under_systemd(struct error *e)
{
	struct service broker = { .process = PROCESS_BROKER };

	if (supervisor_pid() != 0 || !service_answers(&broker))
		return 0;
	return fail(e,
	    "Darling already runs in %s, but not under `darlingctl up`; start and stop it with systemctl and darling.target",
	    state_directory());
}

static int
bring_up(struct invocation *inv, struct error *e)
{
	/* Its memory holds every daemon's env: secrets. */
	if (prctl(PR_SET_DUMPABLE, 0) == -1 || chdir("/") == -1)
		return fail(e, "cannot start: %m");
	if (layout_prepare(e) == -1 || check_not_under_systemd(e) == -1 ||
	    supervisor_claim(e) == -1 ||
	    (cluster_is_private() && cluster_prepare(e) == -1))
		return -1;
	/* Drop the code, or admin_explain() would say there is no instance. */
	if (supervisor_start(true, e) == -1)
		return fail_as(e, ERROR_OTHER, "%s", e->text);
	pending_flush(inv->store);
	store_disconnect(inv->store);
	if (!users_are_separate())
		log_warn(
		    "without root one user runs everything, so each process could read the others' passwords; use this only to evaluate Darling");
	print_done(inv,
	    json_pack("{s:o, s:i}", "state", json_text(state_directory()),
	        "supervisor_pid", (int)getpid()),
	    "Darling is up in %s.", state_directory());
	fflush(stdout);
	return 0;
}

/* Returns in the child, with the pipe on which it says that it is up. */
static int
detach(struct error *e)
{
	int ready[2], status;
	pid_t child;
	char byte;

	if (close_range(STDERR_FILENO + 1, ~0U, 0) == -1 ||
	    pipe2(ready, O_CLOEXEC) == -1 || (child = fork()) == -1)
		return fail(e, "cannot detach: %m");
	close(ready[child == 0 ? 0 : 1]);
	if (child == 0)
		return ready[1];
	if (read(ready[0], &byte, 1) == 1)
		exit(EXIT_SUCCESS);
	/* The child has said what failed. */
	waitpid(child, &status, 0);
	exit(EXIT_FAILURE);
}

static void
leave_terminal(int ready)
{
	struct error e;
	AUTO_FD int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_FD int log = log_open(SUPERVISOR_LOG, &e);

	setsid();
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(log != -1 ? log : null, STDERR_FILENO);
	if (write(ready, "", 1) != 1)
		log_warn("whoever started this has gone");
	close(ready);
}

/*
 * A restart executes the program anew, by the path that an upgrade replaces.
 * The process keeps its id, its output and its environment with the secrets.
 */
static int
supervise(struct invocation *inv, bool detached, struct error *e)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	int ready = 0;

	if (program == NULL)
		return fail(e, "/proc/self/exe: %m");
	if ((detached && (ready = detach(e)) == -1) || bring_up(inv, e) == -1)
		return -1;
	log_as_daemon("darlingctl", config_number("debug"));
	if (detached)
		leave_terminal(ready);
	if (!supervisor_run())
		return 0;
	execl(program, program, "--state", state_directory(), "up", NULL);
	return fail(e, "cannot start %s again: %m", program);
}

static int
up(struct invocation *inv, struct error *e)
{
	return supervise(inv, arg_is_set(inv, "--detach"), e);
}

static void
warn_of_backlog(void)
{
	AUTO_BUF struct buf answer = { 0 };
	struct error e;
	struct wire w;

	if (frame_call(PROCESS_COLLECT, FRAME_HEALTH, NULL, &answer,
	        BACKLOG_TIMEOUT_MS, &e) == -1)
		return;
	w = wire_start(&answer);
	if (wire_int(&w, 0, 1) == 0 && !w.bad)
		log_warn(
		    "the store does not take samples, so stopping drops %s, unjudged",
		    wire_text(&w, sizeof(e.text)));
}

static int
down(struct invocation *inv, struct error *e)
{
	pid_t pid = supervisor_pid();
	AUTO_FD int process = pid != 0 ? pidfd_open(pid, 0) : -1;

	if (layout_check_owner(e) == -1 || check_not_under_systemd(e) == -1)
		return -1;
	if (pid == 0) {
		print_done(inv, NULL, "Darling is not running in %s.",
		    state_directory());
		return 0;
	}
	warn_of_backlog();
	if (process == -1 || pidfd_send_signal(process, SIGTERM, NULL, 0) == -1)
		return fail(e, "cannot stop process %d: %m", (int)pid);
	if (wait_until(process, POLLIN, mono_ms() + DOWN_TIMEOUT_MS, e) == -1)
		return fail(e, "process %d has not stopped; see %s/log",
		    (int)pid, state_directory());
	print_done(inv, NULL, "Darling is down.");
	return 0;
}

static int
restart(struct invocation *inv, struct error *e)
{
	pid_t pid = supervisor_pid();
	AUTO_FD int process = pid != 0 ? pidfd_open(pid, 0) : -1;
	int64_t deadline = mono_ms() + RESTART_TIMEOUT_MS;
	int64_t before = supervisor_ready_at(), after = before;

	if (layout_check_owner(e) == -1 || check_not_under_systemd(e) == -1)
		return -1;
	if (pid == 0)
		return fail(e,
		    "Darling is not running in %s; start it with `darlingctl up`",
		    state_directory());
	if (before == 0)
		return fail(e,
		    "process %d is still starting, or is of an older release; use `darlingctl down` and `darlingctl up`",
		    (int)pid);
	warn_of_backlog();
	if (process == -1 ||
	    pidfd_send_signal(process, RESTART_SIGNAL, NULL, 0) == -1)
		return fail(e, "cannot restart process %d: %m", (int)pid);
	for (; after == before || after == 0; after = supervisor_ready_at())
		if (poll(&(struct pollfd){ process, POLLIN }, 1,
		        RETRY_US / 1000) > 0 ||
		    mono_ms() > deadline)
			return fail(e,
			    "Darling has not come up again; the cause is in %s/log/" SUPERVISOR_LOG
			    ".log, or in the output of `darlingctl up`",
			    state_directory());
	print_done(inv, NULL, "Darling is up again in %s.", state_directory());
	return 0;
}

static int
migrate(struct invocation *inv, struct error *e)
{
	int64_t deadline = mono_ms() + arg_number(inv, "--wait");
	int count;

	while ((count = migrate_store(e)) == -1 &&
	    error_is(e, ERROR_STORE_DOWN) && mono_ms() < deadline)
		usleep(RETRY_US);
	if (count == -1)
		return -1;
	pending_flush(inv->store);
	print_done(inv, json_pack("{s:i}", "applied", count),
	    "The store is up to date; migrations applied now: %d.", count);
	return 0;
}

static int
store_prepare(struct invocation *inv, struct error *e)
{
	if (layout_prepare(e) == -1 || supervisor_claim(e) == -1 ||
	    (cluster_is_private() && cluster_prepare(e) == -1))
		return -1;
	print_done(inv, NULL, "%s is ready.", state_directory());
	return 0;
}

static int
store_serve(struct invocation *inv, struct error *e)
{
	struct spawn postgres;

	if (!cluster_is_private()) {
		print_done(inv, NULL, "darling.conf names an outside store.");
		return 0;
	}
	if (cluster_remove_stale_locks(e) == -1 ||
	    cluster_command(&postgres, e) == -1)
		return -1;
	spawn_become(&postgres);
}

static int
store_url(struct invocation *inv, struct error *e)
{
	AUTO_BUF struct buf url = { 0 };

	if (!cluster_is_private())
		return fail(e,
		    "darling.conf names an outside store; add it like any other server");
	buf_puts(&url,
	    "postgresql://" CLUSTER_MONITOR "@/" STORE_DATABASE
	    "?sslmode=disable&host=");
	for (const char *c = state_directory(); *c != '\0'; c++)
		if (isalnum((uint8_t)*c) || strchr("/._-", *c) != NULL)
			buf_putc(&url, *c);
		else
			buf_printf(&url, "%%%02X", (uint8_t)*c);
	buf_puts(&url, "/" STORE_SOCKET_DIRECTORY);
	print_done(inv, json_pack("{s:s}", "url", url.data), "%s", url.data);
	return 0;
}

static const struct command commands[] = {
	{ "up", "Run the store and the daemons, and restart any that ends.",
	    "up --detach",
	    PARAMETERS({ "--detach", PARAMETER_FLAG,
	        "Return once everything serves." }),
	    up,
	    .details =
	        "The first run creates the state directory and, as root, a system user for each process." },
	{ "down", "Stop what `up` started.", "down", .run = down },
	{ "restart",
	    "Stop everything and start it again, with darling.conf as it is now.",
	    "restart", .run = restart,
	    .details =
	        "It keeps the environment of `up`, and so its env: secrets." },
	{ "migrate", "Bring the store's tables up to this release.", "migrate",
	    PARAMETERS({ "--wait", PARAMETER_DURATION,
	        "How long to wait for a store that is starting." }),
	    migrate },
	{ "store prepare", "Create the state directory and private store only.",
	    "store prepare", .run = store_prepare,
	    .details =
	        "For a service manager, which then runs `store run`, `migrate` and each daemon." },
	{ "store url",
	    "Print the URL by which Darling can watch its private store.",
	    "store url", .run = store_url },
	{ "store run", "Become the private store's PostgreSQL server.",
	    "store run", .run = store_serve,
	    .details = "SIGINT stops it. With an outside store it exits 0." },
};
SET_ADD(command, commands);
