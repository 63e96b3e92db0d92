#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/config/process.h"
#include "common/db/store.h"
#include "common/util/value.h"
#include "sql/store/db.h"

#define PREPARED_MAX 1024
#define CHANNELS_MAX 8

enum planning {
	PLANNING_USUAL,
	PLANNING_ONCE,
	PLANNING_UNKNOWN, /* a rollback may have undone a change */
};

struct store {
	PGconn *conn;
	const char *role;
	int64_t timeout_ms;
	bool in_transaction;
	enum planning planning; /* as this connection has it */
	unsigned generation;
	const char *channels[CHANNELS_MAX];
	size_t channel_count;
	const struct sql *prepared[PREPARED_MAX];
	size_t prepared_count;
	char *scope;      /* as it should be, or NULL */
	char *scope_sent; /* NULL until this connection has had one */
};

static struct store *
store_as(const char *role)
{
	struct store *st = xcalloc(1, sizeof(*st));

	st->role = role;
	st->timeout_ms = config_number("store_timeout");
	return st;
}

struct store *
store_new(void)
{
	return store_as(processes[process_self()].store_role);
}

struct store *
store_new_owner(void)
{
	return store_as(STORE_OWNER);
}

void
store_disconnect(struct store *st)
{
	PQfinish(st->conn);
	st->conn = NULL;
	st->prepared_count = 0;
	st->planning = PLANNING_USUAL;
	free(st->scope_sent);
	st->scope_sent = NULL;
}

void
store_free(struct store **st)
{
	if (*st == NULL)
		return;
	store_disconnect(*st);
	free((*st)->scope);
	free(*st);
	*st = NULL;
}

void
store_set_timeout(struct store *st, int64_t ms)
{
	st->timeout_ms = ms;
}

unsigned
store_generation(const struct store *st)
{
	return st->generation;
}

static int64_t
deadline_of(const struct store *st)
{
	return mono_ms() + st->timeout_ms + STORE_GRACE_MS;
}

static int
failed(struct store *st, struct error *e)
{
	if (store_is_lost(st->conn, e))
		store_disconnect(st);
	return -1;
}

static PGresult *
finish_sent(struct store *st, int sent, struct error *e)
{
	PGresult *result = NULL;

	if (sent)
		result = pg_wait_result(st->conn, deadline_of(st), e);
	else
		pg_error(e, st->conn, NULL);
	if (result == NULL)
		failed(st, e);
	return result;
}

int
store_check_version(struct store *st, struct error *e)
{
	return store_is_current(st->conn, deadline_of(st), e) ? 0 :
	                                                        failed(st, e);
}

static int
start_listening(struct store *st, struct error *e)
{
	for (size_t i = 0; i < st->channel_count; i++) {
		AUTO_FREE char *listen =
		    xasprintf("LISTEN %s", st->channels[i]);

		if (store_script(st, listen, e) == -1)
			return -1;
	}
	return 0;
}

static int
connect_store(struct store *st, struct error *e)
{
	if ((st->conn = store_connect(st->role, st->timeout_ms, e)) == NULL)
		return -1;
	if (start_listening(st, e) == -1) {
		store_disconnect(st);
		return -1;
	}
	st->generation++;
	return 0;
}

void
store_confine(struct store *st, const char *scope)
{
	free(st->scope);
	st->scope = scope != NULL ? xstrdup(scope) : NULL;
}

/* The plans from before a connection's first scope have no policies in them. */
static int
send_scope(struct store *st, struct error *e)
{
	const char *scope = st->scope ?: "";
	AUTO_RESULT PGresult *discarded = NULL, *set = NULL;

	if (text_equal(scope, st->scope_sent ?: ""))
		return 0;
	set = pg_run(st->conn, &sql_store_db_confine,
	    ARGS(ARG_TEXT("scope", scope)), deadline_of(st), e);
	if (set != NULL && st->scope_sent == NULL)
		discarded =
		    finish_sent(st, PQsendQuery(st->conn, "DISCARD PLANS"), e);
	if (set == NULL || (st->scope_sent == NULL && discarded == NULL)) {
		if (set == NULL)
			store_is_lost(st->conn, e);
		store_disconnect(st);
		return -1;
	}
	free(st->scope_sent);
	st->scope_sent = xstrdup(scope);
	return 0;
}

PGconn *
store_connection(struct store *st, struct error *e)
{
	struct pollfd idle = { PQsocket(st->conn), POLLRDHUP };

	if (st->in_transaction) {
		if (st->conn == NULL)
			error_set(e, ERROR_STORE_DOWN,
			    "the store was lost in a transaction; try again");
		return st->conn;
	}
	/* Notice a restart now, while nothing has been sent. */
	if (st->conn != NULL && poll(&idle, 1, 0) != 0)
		store_disconnect(st);
	if (st->conn == NULL && connect_store(st, e) == -1)
		return NULL;
	return send_scope(st, e) == 0 ? st->conn : NULL;
}

static int
prepare(struct store *st, const struct sql *sql, char name[static 16],
    struct error *e)
{
	AUTO_RESULT PGresult *result = NULL;
	unsigned i = 0;

	while (i < st->prepared_count && st->prepared[i] != sql)
		i++;
	snprintf(name, 16, "s%u", i);
	if (i < st->prepared_count)
		return 0;
	if (i == PREPARED_MAX)
		fatal("more statements than PREPARED_MAX");
	result = finish_sent(
	    st, PQsendPrepare(st->conn, name, sql->text, 0, NULL), e);
	if (result == NULL)
		return error_is(e, ERROR_STORE_DOWN) ?
		    -1 :
		    fail_in(e, "%s", sql->path);
	st->prepared[st->prepared_count++] = sql;
	return 0;
}

static int
set_planning(struct store *st, enum planning wanted, struct error *e)
{
	if (st->planning != wanted &&
	    store_script(st,
	        wanted == PLANNING_ONCE ?
	            "SET plan_cache_mode = force_generic_plan" :
	            "RESET plan_cache_mode",
	        e) == -1)
		return -1;
	st->planning = wanted;
	return 0;
}

static PGresult *
run(struct store *st, enum planning planning, const struct sql *sql,
    const struct arg *args, struct error *e)
{
	struct pg_parameters p;
	char name[16];

	if (pg_bind(&p, sql, args, e) == -1 ||
	    store_connection(st, e) == NULL ||
	    set_planning(st, planning, e) == -1 ||
	    prepare(st, sql, name, e) == -1)
		return NULL;
	return finish_sent(st,
	    PQsendQueryPrepared(
	        st->conn, name, p.count, p.values, p.lengths, p.formats, 0),
	    e);
}

PGresult *
store_run(struct store *st, const struct sql *sql, const struct arg *args,
    struct error *e)
{
	return run(st, PLANNING_USUAL, sql, args, e);
}

PGresult *
store_run_planned(struct store *st, const struct sql *sql,
    const struct arg *args, struct error *e)
{
	return run(st, PLANNING_ONCE, sql, args, e);
}

int
store_apply(struct store *st, const struct sql *sql, const struct arg *args,
    struct error *e)
{
	AUTO_RESULT PGresult *result = store_run(st, sql, args, e);

	return result == NULL ? -1 : (int)strtol(PQcmdTuples(result), NULL, 10);
}

int
store_script(struct store *st, const char *text, struct error *e)
{
	AUTO_RESULT PGresult *result = NULL;

	if (store_connection(st, e) != NULL)
		result = finish_sent(st, PQsendQuery(st->conn, text), e);
	return result == NULL ? -1 : 0;
}

int
store_begin(struct store *st, struct error *e)
{
	if (store_script(st, "BEGIN", e) == -1)
		return -1;
	st->in_transaction = true;
	return 0;
}

int
store_commit(struct store *st, struct error *e)
{
	int rc;

	/* COMMIT would roll back, and call that success. */
	if (PQtransactionStatus(st->conn) == PQTRANS_INERROR) {
		store_rollback(st);
		return fail(e, "a statement failed, so nothing was changed");
	}
	rc = store_script(st, "COMMIT", e);
	st->in_transaction = false;
	return rc;
}

void
store_rollback(struct store *st)
{
	struct error e;

	if (st->in_transaction)
		st->planning = PLANNING_UNKNOWN;
	if (st->in_transaction && store_script(st, "ROLLBACK", &e) == -1)
		store_disconnect(st);
	st->in_transaction = false;
}

int
store_finish(struct store *st, int rc, struct error *e)
{
	if (rc == -1)
		store_rollback(st);
	else if (store_commit(st, e) == -1)
		return -1;
	return rc;
}

void
store_listen(struct store *st, const char *channel)
{
	if (st->channel_count == CHANNELS_MAX)
		fatal("more channels than CHANNELS_MAX");
	st->channels[st->channel_count++] = channel;
	store_disconnect(st);
}

PGnotify *
store_notification(struct store *st, int64_t deadline, struct error *e)
{
	PGnotify *notification;

	if (st->conn == NULL && connect_store(st, e) == -1)
		return NULL;
	while ((notification = PQnotifies(st->conn)) == NULL) {
		if (wait_until(PQsocket(st->conn), POLLIN, deadline, e) == -1) {
			*e->text = '\0';
			return NULL;
		}
		if (!PQconsumeInput(st->conn)) {
			pg_error(e, st->conn, NULL);
			failed(st, e);
			return NULL;
		}
	}
	return notification;
}

int64_t
row_time(const PGresult *result, int row, const char *column)
{
	const char *text = row_text(result, row, column);
	struct error e;
	int64_t us;

	return text != NULL && time_parse(text, &us, &e) == 0 ? us : 0;
}
