/* The supervisor's children: the private store, then the daemons. */
#pragma once

#include "common/config/process.h"
#include "darlingctl/instance/spawn.h"

#define STORE_SERVICE "postgres"

struct service {
	const char *name;
	enum process process; /* PROCESS_COUNT for the store */
	struct spawn spawn;   /* its output is its log */
	struct account account;
	const char *argv[4];
	int stop_signal;

	pid_t pid;         /* 0 while it is down */
	int64_t started;   /* mono_ms() */
	int64_t due;       /* when it is to start again, or 0 */
	unsigned failures; /* in a row, each soon after a start */
};

/* Fills DAEMON_COUNT + 1 rows at most, and returns how many. */
int services_load(struct service *, struct error *) MUST_CHECK;

pid_t service_start(const struct service *, struct error *) MUST_CHECK;
bool service_answers(const struct service *);

/* log/NAME.log, for appending. */
int log_open(const char *name, struct error *) MUST_CHECK;

/* Moves what the log holds to NAME.log.1, once it is over the limit. */
void log_rotate(const char *name, int fd);
