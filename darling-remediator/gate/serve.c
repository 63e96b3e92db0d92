/* The gate's socket and threads: one for each connection, and each timer. */

#include <sys/signalfd.h>

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/config/state.h"
#include "common/sandbox/daemon.h"
#include "darling-remediator/gate/gate.h"
#include "policy/sandbox/tables.h"

#define BROKER PEER(PROCESS_BROKER)
#define ADMIN PEER(PROCESS_ADMIN)
#define CALLS_MAX 64
#define RETRY_MS 2000
#define FINISH_MS 4000

struct timer {
	const char *failure;
	int (*run)(struct error *);
	int64_t every_ms;
};

/* An administrator sends an ACTION to undo one, and is judged like an agent. */
static const struct frame_rule rules[] = {
	{ FRAME_STATUS, BROKER | ADMIN },
	{ FRAME_ACTION, BROKER | ADMIN, 1, ACTION_FRAME_MAX },
	{ FRAME_CHECKPOINT, ADMIN },
	{ FRAME_CHECK_LOGIN, ADMIN, WIRE_INT_SIZE, WIRE_INT_SIZE },
	{ FRAME_HOLD, ADMIN, 0, WIRE_TEXT_SIZE(ACTOR_MAX) },
	{ 0 },
};

static _Atomic int calls;

static int
dispatch(const struct frame *f, bool busy, struct buf *answer, struct error *e)
{
	/* A status or a hold is never busy, whatever the broker sends. */
	if (f->type == FRAME_STATUS) {
		daemon_put_status(answer);
		wire_put_text(answer, actions_held ? held_by : "");
		return 0;
	}
	if (f->type == FRAME_HOLD)
		return f->payload.len ? hold_set(&f->payload) : hold_apply(e);
	if (busy)
		return fail_as(e, ERROR_BUSY,
		    "%d calls are under way; try again", CALLS_MAX);
	if (f->type == FRAME_CHECKPOINT)
		return sealer_sign(e);
	if (f->type == FRAME_CHECK_LOGIN)
		return check_login(&f->payload, answer, e);
	return act(&f->payload, answer, e);
}

static bool
serve_frame(const struct accepted *a)
{
	int64_t deadline = mono_ms() + STALL_SECONDS * 1000L;
	AUTO_FRAME struct frame f = FRAME_INIT;
	AUTO_BUF struct buf answer = { 0 };
	struct error e;
	int rc = frame_receive(a->fd, rules, a->peer, &f, deadline, &e);

	if (rc == -1 && !error_is(&e, ERROR_CLOSED)) {
		log_warn("dropping user %u: %s", a->user, e.text);
		frame_refuse(a->fd, f.id, &e);
	}
	if (rc == -1)
		return false;
	if (dispatch(&f, ++calls > CALLS_MAX, &answer, &e) == -1) {
		log_warn("%s", e.text);
		frame_refuse(a->fd, f.id, &e);
	} else {
		rc = frame_send(a->fd, FRAME_OK, f.id, &answer, -1,
		    mono_ms() + STALL_SECONDS * 1000L, &e);
	}
	calls--;
	return rc == 0;
}

static void *
serve(void *arg)
{
	AUTO_FREE struct accepted *a = arg;

	while (poll(&(struct pollfd){ a->fd, POLLIN }, 1, -1) && serve_frame(a))
		continue;
	close(a->fd);
	(*a->count)--;
	return NULL;
}

static void *
repeat(void *arg)
{
	const struct timer *t = arg;
	struct error e, logged = { 0 };

	for (;; poll(NULL, 0, (int)t->every_ms)) {
		if (t->run(&e) == 0)
			*e.text = '\0';
		else if (strcmp(e.text, logged.text) != 0)
			log_warn("%s: %s", t->failure, e.text);
		logged = e;
	}
	return NULL;
}

static void
start_thread(void *(*run)(void *), void *arg)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, arg) != 0)
		fatal("cannot start a thread");
	pthread_detach(thread);
}

static void
accept_until_signal(int listening, int signals)
{
	struct pollfd ready[] = { { listening, POLLIN }, { signals, POLLIN },
		{ launcher_socket, POLLIN } };

	for (struct accepted a; ready[1].revents == 0;) {
		daemon_notify("WATCHDOG=1");
		poll(ready, COUNT(ready), WATCHDOG_MS);
		/* It never writes.  A new one could inherit the signing key. */
		if (ready[2].revents != 0)
			fatal(
			    "the launcher has ended; stopping, to be started afresh");
		if (ready[0].revents != 0 && frame_accept(listening, &a))
			start_thread(serve,
			    memcpy(xcalloc(1, sizeof(a)), &a, sizeof(a)));
	}
}

void
gate_main(int launcher)
{
	struct timer timers[] = {
		{ "cannot sign the journal", sealer_sign,
		    config_number("remediator.checkpoint_interval") },
		{ "cannot close actions", close_overdue, RETRY_MS },
		{ "cannot journal a lapsed arming", disarm_lapsed, RETRY_MS },
		{ "cannot turn actions off", hold_apply, RETRY_MS },
	};
	char *path = state_socket(PROCESS_REMEDIATOR);
	struct error e;
	int listening = socket_listen(path, &e), signals;
	sigset_t stop;

	if (listening == -1)
		fatal("%s", e.text);
	free(path);
	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	if (sigprocmask(SIG_BLOCK, &stop, NULL) == -1 ||
	    (signals = signalfd(-1, &stop, 0)) == -1)
		fatal("cannot watch for signals: %m");
	launcher_socket = launcher;
	checkpoint_file_open();
	sandbox_enter(&sandbox_remediator_gate);

	for (size_t i = 0; i < COUNT(timers); i++)
		start_thread(repeat, &timers[i]);
	daemon_ready();
	accept_until_signal(listening, signals);
	log_info("stopping on a signal");
	/* Actions under way get a moment, so that a restart leaves none open. */
	for (int64_t end = mono_ms() + FINISH_MS; calls > 0 && mono_ms() < end;)
		poll(NULL, 0, 10);
	/* exit(3) would tear down libraries that the threads still use. */
	_exit(0);
}
