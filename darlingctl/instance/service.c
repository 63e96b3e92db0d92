#include <sys/sendfile.h>
#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/config/state.h"
#include "common/db/store.h"
#include "common/ipc/call/call.h"
#include "common/ipc/frame.h"
#include "darlingctl/instance/cluster.h"
#include "darlingctl/instance/layout.h"
#include "darlingctl/instance/service.h"

#define STATUS_TIMEOUT_MS 1000

/* Opened now, since its user may be unable to reach it by name. */
static int
open_program(const char *name, struct error *e)
{
	static const char *const places[] = { ".", "../libexec/darling" };
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	const char *here;

	if (self == NULL)
		return fail(e, "/proc/self/exe: %m");
	here = dirname(self);
	for (size_t i = 0; i < COUNT(places); i++) {
		AUTO_FREE char *path =
		    xasprintf("%s/%s/%s", here, places[i], name);
		int fd = open(path, O_RDONLY | O_CLOEXEC);

		if (fd != -1 || errno != ENOENT)
			return fd != -1 ? fd : fail(e, "%s: %m", path);
	}
	return fail(e,
	    "%s is not in %s, nor in ../libexec/darling; run `make` or install Darling again",
	    name, here);
}

static const char *const *
own_variables(const struct process_info *p)
{
	size_t count = 0;
	const char **own;

	while (environ[count] != NULL)
		count++;
	own = xcalloc(count + 1, sizeof(*own));
	count = 0;
	for (char **entry = environ; *entry != NULL; entry++) {
		if (p->secret_prefix != NULL &&
		    text_starts(*entry, p->secret_prefix))
			own[count++] = *entry;
#ifdef DARLING_SANITIZE
		else if (strstr(*entry, "SAN_OPTIONS=") != NULL)
			own[count++] = *entry;
#endif
	}
	return own;
}

int
log_open(const char *name, struct error *e)
{
	AUTO_FREE char *path = state_path("log/%s.log", name);
	int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0640);

	return fd != -1 ? fd : fail(e, "cannot open %s: %m", path);
}

void
log_rotate(const char *name, int fd)
{
	AUTO_FREE char *path = state_path("log/%s.log.1", name);
	AUTO_FD int older = -1;
	struct stat log;
	off_t from = 0;

	if (fstat(fd, &log) == -1 || log.st_size <= config_number("log_size"))
		return;
	/* Copied, since the writer keeps its descriptor. */
	older = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0640);
	while (older != -1 && sendfile(older, fd, &from, log.st_size) > 0)
		continue;
	if (ftruncate(fd, 0) == -1 || from < log.st_size)
		log_warn("cannot keep the older lines in %s: %m", path);
}

static int
load_daemon(struct service *s, enum process process, struct error *e)
{
	const struct process_info *p = &processes[process];

	*s = (struct service){ p->program, process,
		{ s->argv, .account = &s->account },
		.argv = { p->program, "--state", state_directory() },
		.stop_signal = SIGTERM };
	if ((s->spawn.program = open_program(p->program, e)) == -1)
		return -1;
	s->spawn.environment = own_variables(p);
	return layout_account(p->user, &s->account, e);
}

int
services_load(struct service *all, struct error *e)
{
	struct service *s = all;

	if (cluster_is_private()) {
		*s = (struct service){ STORE_SERVICE, PROCESS_COUNT,
			.stop_signal = SIGINT };
		if (cluster_command(&s++->spawn, e) == -1)
			return -1;
	}
	for (int i = 0; i < DAEMON_COUNT; i++)
		if (load_daemon(s++, i, e) == -1)
			return -1;
	for (struct service *each = all; each < s; each++)
		if ((each->spawn.output = log_open(each->name, e)) == -1)
			return -1;
	return (int)(s - all);
}

pid_t
service_start(const struct service *s, struct error *e)
{
	if (s->process == PROCESS_COUNT && cluster_remove_stale_locks(e) == -1)
		return -1;
	return spawn_start(&s->spawn, e);
}

bool
service_answers(const struct service *s)
{
	AUTO_STORE struct store *st = store_new_owner();
	struct error e;

	if (s->process == PROCESS_COUNT)
		return store_connection(st, &e) != NULL;
	return frame_call(s->process, FRAME_STATUS, NULL, NULL,
	           STATUS_TIMEOUT_MS, &e) == 0;
}
