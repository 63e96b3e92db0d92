/* The private store: a PostgreSQL cluster that only a Unix socket reaches. */
#pragma once

#include "darlingctl/instance/spawn.h"

#define CLUSTER_SUPERUSER "postgres"
#define CLUSTER_MONITOR "darling_monitor"

bool cluster_is_private(void);

/* The full path of one of PostgreSQL's programs, which the caller frees. */
char *cluster_program(const char *name, struct error *) MUST_CHECK;

/* Creates it unless it exists, and writes down who may sign in as whom. */
int cluster_prepare(struct error *) MUST_CHECK;

/* Comes before each start, since PostgreSQL refuses a lock that it cannot read. */
int cluster_remove_stale_locks(struct error *) MUST_CHECK;

/* How to run it.  What this points to lasts as long as the process. */
int cluster_command(struct spawn *, struct error *) MUST_CHECK;
