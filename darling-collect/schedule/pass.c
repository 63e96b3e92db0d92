#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/json/json.h"
#include "common/util/error_codes.h"
#include "darling-collect/results/save.h"
#include "darling-collect/schedule/backoff.h"
#include "darling-collect/schedule/pass.h"

#define ROWS_DEFAULT 20000
#define BYTES_DEFAULT (8U << 20)
#define RECORD_BYTES (1U << 20)
#define PARAMETERS_MAX 16
#define AFTER_DEADLOCK_MS 600000
#define SAMPLE_EXTRA_MS 2000 /* for a statement that a sample can do without */
#define RESAMPLE_MS 200
#define UNREAD_MAX 100

SET_DECLARE(collector);

struct pass {
	struct results *results;
	const struct collector *collector;
	struct conn_queue *queue;
	int64_t deadline;      /* a live read's, or 0 */
	struct visit *visit;   /* whose step is running */
	size_t visits;         /* that have not ended */
	struct error *failure; /* the first */
	struct error
	    *database_refusal;       /* the first; it need not fail the pass */
	const struct error *refusal; /* see pass_refusal() */
	bool has_answer;             /* to any statement */
	bool has_read_database;
	char *wanted; /* see pass_wanted() */
	pass_done *done;
	void *arg;
};

/* A pass's work in one database, or in the server as a whole. */
struct visit {
	struct pass *pass;
	char *database;
	struct rows *kept;
	size_t holds; /* one for each statement that has not ended */
	bool was_asked, has_failed, has_timed_out, is_slow;
};

/* What a statement's failure costs. */
enum need {
	NEED_FOR_SERVER, /* every collector */
	NEED_FOR_PASS,
	NEED_FIRST_CHOICE, /* nothing: there is a fallback */
	NEED_EXTRA,        /* only its own rows */
};

struct pending_step {
	struct visit *visit;
	pass_step *step;
	const struct sql *sql;
	enum need need;
	int timeout_ms;
	int64_t ran_us;
};

struct live_pass {
	struct results results;
	pass_answer *answer;
	void *arg;
};

static const struct {
	enum queue_use queue;
	int timeout_ms;
} by_interval[INTERVAL_COUNT] = {
	[INTERVAL_ACTIVITY] = { QUEUE_ACTIVITY, 5000 },
	[INTERVAL_MINUTE] = { QUEUE_MINUTE, 10000 },
	[INTERVAL_FIVE_MINUTES] = { QUEUE_SLOW, 60000 },
	[INTERVAL_HOUR] = { QUEUE_SLOW, 60000 },
};

static bool
fits(const struct collector *c, const struct server *s)
{
	return s->version >= c->since &&
	    (c->before == 0 || s->version < c->before) &&
	    (s->traits & c->needs) == c->needs && (s->traits & c->unless) == 0;
}

const struct collector *
collector_for(const struct server *s, const char *name)
{
	SET_FOREACH(collector, c)
		if (c->engine == s->driver->engine &&
		    strcmp(c->name, name) == 0 && fits(c, s))
			return c;
	return NULL;
}

const char *
collector_absence(enum engine engine, const char *name)
{
	SET_FOREACH(collector, c)
		if (c->engine == engine && strcmp(c->name, name) == 0 &&
		    c->absent != NULL)
			return c->absent;
	return NULL;
}

int
server_check_version(struct server *s, const struct rows *rows, struct error *e)
{
	if (identity_read(s, rows, e) == -1)
		return -1;
	if (collector_for(s, "activity") == NULL)
		return fail_as(e, ERROR_NOT_SUPPORTED,
		    "version %.40s is too old for Darling",
		    rows_text(rows, 0, "version") ?: "unknown");
	return 0;
}

static void
keep_first(struct error **first, const struct visit *v, const struct error *e)
{
	struct error placed = *e;

	if (*first != NULL)
		return;
	if (v->database != NULL)
		error_prefix(&placed, "in database %s", v->database);
	*first = xcalloc(1, sizeof(**first));
	error_clean(*first, &placed);
}

bool
error_is_refusal(const struct error *e)
{
	return error_is(e, ERROR_PERMISSION) || error_is(e, ERROR_QUERY) ||
	    error_is(e, ERROR_NOT_SUPPORTED);
}

/* A refused sign-in quotes its database, so those messages all differ. */
static bool
is_alike(const struct error *first, const struct error *e)
{
	return error_is(first, e->code) &&
	    (error_is(e, ERROR_SIGN_IN) ||
	        strstr(first->text, e->text) != NULL);
}

static void
add_unread(json_t **list, const char *database)
{
	*list = *list ?: json_array();
	if (json_array_size(*list) < UNREAD_MAX)
		json_array_append_new(*list, json_text(database));
}

static void
note_failure(struct visit *v, const struct error *e)
{
	struct pass *p = v->pass;
	struct pass_report *report = &p->results->report;

	if (v->database == NULL ||
	    !(error_is_refusal(e) || error_is(e, ERROR_SIGN_IN))) {
		keep_first(&p->failure, v, e);
	} else if (!v->has_failed) {
		if (p->database_refusal == NULL ||
		    is_alike(p->database_refusal, e))
			add_unread(&report->unread_alike, v->database);
		keep_first(&p->database_refusal, v, e);
		add_unread(&report->unread, v->database);
	}
	v->has_failed = true;
}

static bool
is_sample(const struct pass *p)
{
	return p->queue == &p->results->server->queues[QUEUE_ACTIVITY];
}

static void
run_step(struct visit *v, pass_step *step, struct rows *rows)
{
	struct pass *p = v->pass;
	struct results *r = p->results;
	struct visit *outer = p->visit;
	struct error e;

	if (r->sampled_at == 0)
		results_set_time(r);
	p->visit = v;
	r->database = v->database;
	if (step(p, rows, &e) == -1) {
		note_failure(v, &e);
		r->report.is_server_failure = true;
	}
	p->visit = outer;
	r->database = outer != NULL ? outer->database : NULL;
	if (rows != v->kept)
		rows_free(&rows);
	if (outer == NULL && r->record != NULL &&
	    record_size(r->record) > RECORD_BYTES)
		results_submit(r);
}

static struct visit *
visit_new(struct pass *p, const char *database)
{
	struct visit *v = xcalloc(1, sizeof(*v));

	*v = (struct visit){ p, database ? xstrdup(database) : NULL, NULL, 1 };
	p->visits++;
	return v;
}

/* A database that refuses a collector costs it no other database. */
static void
pass_end(struct pass *p)
{
	struct pass_report *report = &p->results->report;

	if (p->database_refusal != NULL && p->has_read_database) {
		free(report->left_out);
		report->left_out = p->database_refusal;
	} else if (p->failure == NULL) {
		p->failure = p->database_refusal;
	} else {
		free(p->database_refusal);
	}
	/* The server answers, so it is only the sample that is too slow. */
	if (p->failure != NULL && is_sample(p) && p->has_answer &&
	    error_is(p->failure, ERROR_TIMEOUT))
		text_copy(p->failure->code, ERROR_SLOW, ERROR_CODE_MAX);
	p->done(p->arg, p->failure);
	free(p->failure);
	free(p->wanted);
	free(p);
}

static void
visit_release(struct visit *v)
{
	struct pass *p = v->pass;
	struct backoff *backoff = p->results->backoff;

	if (--v->holds > 0)
		return;
	p->has_read_database |= v->database != NULL && !v->has_failed;
	if (backoff != NULL && v->has_timed_out)
		backoff_note_timeout(backoff, v->database);
	else if (backoff != NULL && !v->has_failed)
		backoff_note_pass(backoff, v->database, !v->is_slow);
	rows_free(&v->kept);
	free(v->database);
	free(v);
	if (--p->visits == 0)
		pass_end(p);
}

static void
run_step_without(struct visit *v, const struct sql *sql, pass_step *step,
    const struct error *why)
{
	struct pass *p = v->pass;
	struct error named = *why;

	error_prefix(&named, "without %s", sql->name);
	keep_first(&p->results->report.left_out, v, &named);
	p->refusal = why;
	run_step(v, step, NULL);
	p->refusal = NULL;
}

static void
take_rows(const struct pending_step *pending, struct rows *rows)
{
	struct visit *v = pending->visit;
	struct results *r = v->pass->results;

	v->pass->has_answer = true;
	/* With twice the rows it should still end well within its time. */
	v->is_slow |= pending->ran_us / 1000 > pending->timeout_ms / 4;
	r->report.busy_us += rows->busy_us;
	for (const struct rows *set = rows; set != NULL; set = set->next)
		r->report.rows += set->count;
	if (r->backoff != NULL && pending->need >= NEED_FIRST_CHOICE)
		backoff_end_rest(r->backoff, pending->sql, v->database);
	run_step(v, pending->step, rows);
}

/* A server that answers nothing at all is not at work on the statement. */
static bool
was_too_slow(const struct pass *p, const struct error *e)
{
	return error_is(e, ERROR_TIMEOUT) &&
	    (p->has_answer ||
	        (!is_sample(p) && !p->results->server->is_silent));
}

static void
take_failure(const struct pending_step *pending, const struct error *e)
{
	struct visit *v = pending->visit;
	struct pass *p = v->pass;
	struct results *r = p->results;
	bool is_slow = was_too_slow(p, e);

	r->report.failed = r->report.failed ?: pending->sql;
	if (is_slow) {
		v->has_timed_out = true;
		r->report.busy_us += pending->ran_us;
		p->queue->busy_us += pending->ran_us;
	}
	if (pending->need < NEED_FIRST_CHOICE ||
	    (pending->need == NEED_FIRST_CHOICE && !is_slow &&
	        !error_is_refusal(e))) {
		note_failure(v, e);
		/* A login that sees so little would find a busy server idle. */
		r->report.is_server_failure |=
		    pending->need == NEED_FOR_SERVER ||
		    (error_is(e, ERROR_PERMISSION) && r->server->hides_start);
		return;
	}
	if (r->backoff != NULL && (is_slow || error_is_refusal(e)))
		backoff_rest(r->backoff, pending->sql, v->database, e,
		    mono_ms(), config_number("collect.minute_interval") / 4);
	run_step_without(v, pending->sql, pending->step, e);
}

static void
on_rows(void *arg, struct rows *rows, const struct error *e)
{
	AUTO_FREE struct pending_step *pending = arg;

	/*
	 * A database that was just dropped, or that a pooler does not offer, is
	 * left unread, as one that the login may not connect to is.
	 */
	if (rows != NULL)
		take_rows(pending, rows);
	else if (pending->visit->database == NULL ||
	    !error_is(e, ERROR_NOT_FOUND))
		take_failure(pending, e);
	visit_release(pending->visit);
}

const char *
pass_watermark(const struct pass *p, const char *database)
{
	const struct results *r = p->results;

	if (r->history == NULL)
		return NULL;
	return json_get_text(
	    json_object_get(r->history->watermarks, r->collector),
	    database ?: "");
}

/*
 * The minute's connection stays in the URL's database, where it keeps no other
 * from being dropped.  The slow one may be busy for longer than a minute.
 */
static struct conn_queue *
queue_of(const struct visit *v)
{
	struct server *s = v->pass->results->server;

	if (v->pass->queue == &s->queues[QUEUE_MINUTE] && v->database != NULL &&
	    s->driver->engine == ENGINE_POSTGRES &&
	    !text_equal(v->database, s->login->endpoint.database))
		return &s->queues[QUEUE_LIVE_SPARE];
	return v->pass->queue;
}

static int
share_of(const struct visit *v, bool is_used)
{
	struct results *r = v->pass->results;
	int share = r->backoff != NULL ?
	    backoff_share(r->backoff, v->database) :
	    SHARE_FULL;

	if (is_used && share < (r->report.share ?: SHARE_FULL))
		r->report.share = share;
	return share;
}

static bool
takes_share(const struct sql *sql)
{
	for (const char *const *name = sql->parameters; *name != NULL; name++)
		if (strcmp(*name, "share") == 0)
			return true;
	return strstr(sql->text, "@share") != NULL;
}

static int
timeout_of(const struct pass *p, enum need need)
{
	const struct collector *c = p->collector;

	if (is_sample(p) && need == NEED_EXTRA)
		return SAMPLE_EXTRA_MS;
	/* Identifying a server must not delay its samples. */
	if (is_sample(p) && c->interval != INTERVAL_ACTIVITY)
		return by_interval[INTERVAL_ACTIVITY].timeout_ms;
	return c->timeout_ms ?: by_interval[c->interval].timeout_ms;
}

static void
visit_query(struct visit *v, const struct sql *sql,
    const struct parameter *more, pass_step *step, enum need need)
{
	const struct pass *p = v->pass;
	const struct server *s = p->results->server;
	const struct collector *c = p->collector;
	struct pending_step *pending = xcalloc(1, sizeof(*pending));
	AUTO_FREE char *share = xasprintf("%d", share_of(v, takes_share(sql)));
	struct parameter list[PARAMETERS_MAX + 1] = {
		{ "watermark", pass_watermark(p, v->database) },
		{ "include_idle", p->results->include_idle ? "1" : "0", true },
		{ "databases", s->filter_text },
		{ "share", share, true },
	};
	struct query query = { sql, NULL, v->database, list,
		timeout_of(p, need), c->max_rows ?: ROWS_DEFAULT,
		c->max_bytes ?: BYTES_DEFAULT, &pending->ran_us,
		need == NEED_EXTRA };

	for (; more != NULL && more->name != NULL; more++) {
		size_t i = 0;

		while (list[i].name && strcmp(list[i].name, more->name) != 0)
			i++;
		if (i == PARAMETERS_MAX)
			fatal("%s has too many parameters", sql->path);
		list[i] = *more;
	}
	*pending =
	    (struct pending_step){ v, step, sql, need, query.timeout_ms };
	v->holds++;
	p->results->visited += v->database != NULL && !v->was_asked;
	v->was_asked = true;
	conn_queue_add(queue_of(v), &query, p->deadline, on_rows, pending);
}

/* Someone who waits for the pass may have just mended the statement's cause. */
static void
visit_try(struct visit *v, const struct sql *sql, const struct parameter *list,
    pass_step *step, enum need need)
{
	const struct results *r = v->pass->results;
	const struct error *why = r->backoff == NULL || r->is_urgent ?
	    NULL :
	    backoff_resting(r->backoff, sql, v->database, mono_ms());

	if (why != NULL)
		run_step_without(v, sql, step, why);
	else
		visit_query(v, sql, list, step, need);
}

static int
on_first_choice(struct pass *p, struct rows *rows, struct error *e)
{
	pass_step *step = p->collector->step ?: pass_save_all;

	if (rows != NULL)
		return step(p, rows, e);
	if (!p->collector->per_database)
		p->results->sampled_at = 0;
	pass_query(p, p->collector->fallback, NULL, step);
	return 0;
}

/* If it only asks, the pass has the time of the answer. */
static void
run_first_step(struct visit *v)
{
	struct results *r = v->pass->results;

	run_step(v, v->pass->collector->step, NULL);
	if (v->was_asked && v->database == NULL && r->record == NULL)
		r->sampled_at = 0;
}

static void
visit_collect(struct visit *v)
{
	const struct collector *c = v->pass->collector;

	if (c->fallback != NULL)
		visit_try(v, c->sql, NULL, on_first_choice, NEED_FIRST_CHOICE);
	else if (c->sql != NULL)
		visit_query(
		    v, c->sql, NULL, c->step ?: pass_save_all, NEED_FOR_PASS);
	else
		run_first_step(v);
}

static int
save_no_rows(struct pass *p, UNUSED struct rows *none, struct error *e)
{
	AUTO_ROWS struct rows *empty = rows_new();

	return pass_save_all(p, empty, e);
}

/* with_rows has the only databases that need asking as its keys, or is NULL. */
static void
visit_databases(struct pass *p, const json_t *with_rows)
{
	const char *needs = p->collector->database_needs, *name;
	const json_t *only = p->results->only;
	json_t *fact;

	json_object_foreach(p->results->history->databases, name, fact) {
		struct visit *v;

		if (!fact_is_true(fact, "is_readable") ||
		    (needs != NULL && !fact_is_true(fact, needs)) ||
		    (only != NULL && json_object_get(only, name) == NULL))
			continue;
		v = visit_new(p, name);
		if (with_rows != NULL &&
		    json_object_get(with_rows, name) == NULL)
			run_step(v, save_no_rows, NULL);
		else
			visit_collect(v);
		visit_release(v);
	}
}

static int
on_databases_with_rows(
    struct pass *p, struct rows *rows, UNUSED struct error *e)
{
	json_auto_t *names = json_object();

	for (size_t i = 0; i < rows->count; i++)
		json_object_set_new(
		    names, rows_text(rows, i, "database") ?: "", json_true());
	visit_databases(p, names);
	return 0;
}

static void
visit_each_database(struct visit *whole)
{
	const struct sql *where = whole->pass->collector->where;

	if (where != NULL)
		visit_query(
		    whole, where, NULL, on_databases_with_rows, NEED_FOR_PASS);
	else
		visit_databases(whole->pass, NULL);
}

static int
on_identity(struct pass *p, struct rows *rows, struct error *e)
{
	if (server_check_version(pass_server(p), rows, e) == -1)
		return -1;
	p->collector = collector_for(pass_server(p), "activity");
	p->results->sampled_at = 0;
	visit_collect(p->visit);
	return 0;
}

static int
on_ping(struct pass *p, UNUSED struct rows *rows, UNUSED struct error *e)
{
	p->results->sampled_at = 0;
	if (p->collector->interval == INTERVAL_ACTIVITY)
		visit_collect(p->visit);
	else
		visit_query(p->visit, p->collector->sql, NULL, on_identity,
		    NEED_FOR_SERVER);
	return 0;
}

static void
start(struct pass fields)
{
	struct pass *p = xcalloc(1, sizeof(*p));
	const struct server *s = fields.results->server;
	struct visit *whole;

	*p = fields;
	if (p->collector == NULL &&
	    (p->collector = collector_for(s, "server")) == NULL)
		fatal("no collector identifies the server");
	whole = visit_new(p, NULL);
	if (is_sample(p) && s->is_in_doubt) {
		visit_query(
		    whole, s->driver->ping, NULL, on_ping, NEED_FOR_SERVER);
	} else if (fields.collector == NULL) {
		visit_query(whole, p->collector->sql, NULL, on_identity,
		    NEED_FOR_SERVER);
	} else if (p->collector->per_database && p->results->history != NULL) {
		visit_each_database(whole);
	} else {
		visit_collect(whole);
	}
	visit_release(whole); /* NOLINT(clang-analyzer-unix.Malloc): held */
}

void
pass_start_on(struct conn_queue *queue, struct results *r,
    const struct collector *c, pass_done *done, void *arg)
{
	start((struct pass){ r, c, queue, .done = done, .arg = arg });
}

void
pass_start(
    struct results *r, const struct collector *c, pass_done *done, void *arg)
{
	enum queue_use use =
	    c != NULL ? by_interval[c->interval].queue : QUEUE_ACTIVITY;

	pass_start_on(&r->server->queues[use], r, c, done, arg);
}

static void
on_live_done(void *arg, const struct error *e)
{
	AUTO_FREE struct live_pass *live = arg;
	struct results *r = &live->results;

	live->answer(live->arg, e == NULL ? json_incref(r->sessions) : NULL, e);
	server_release(r->server);
	results_free(r);
}

void
pass_live(struct server *s, struct conn_queue *queue, bool include_idle,
    int64_t deadline, pass_answer *answer, void *arg)
{
	struct live_pass *live = xcalloc(1, sizeof(*live));

	*live = (struct live_pass){
		{ server_hold(s), .include_idle = include_idle }, answer, arg
	};
	start((struct pass){ &live->results,
	    s->is_identified ? collector_for(s, "activity") : NULL, queue,
	    deadline, .done = on_live_done, .arg = live });
}

/* The rest is what collector.h offers to a step. */

void
pass_query(struct pass *p, const struct sql *sql, const struct parameter *list,
    pass_step *step)
{
	visit_query(p->visit, sql, list, step, NEED_FOR_PASS);
}

void
pass_try(struct pass *p, const struct sql *sql, const struct parameter *list,
    pass_step *step)
{
	visit_try(p->visit, sql, list, step, NEED_EXTRA);
}

void
pass_try_in(struct pass *p, const char *database, const struct sql *sql,
    const struct parameter *list, pass_step *step)
{
	struct visit *v = visit_new(p, database);

	visit_try(v, sql, list, step, NEED_EXTRA);
	visit_release(v);
}

void
pass_make_whole(struct pass *p)
{
	free(p->results->report.left_out);
	p->results->report.left_out = NULL;
}

json_t *
pass_databases(const struct pass *p)
{
	return p->results->history->databases;
}

const struct error *
pass_refusal(const struct pass *p)
{
	return p->refusal;
}

size_t
pass_limit(struct pass *p, size_t usual)
{
	size_t limit = usual * share_of(p->visit, true) / SHARE_FULL;

	return MAX(limit, 1);
}

bool
pass_can_visit(const struct pass *p, const char *database)
{
	return fact_is_true(
	    json_object_get(p->results->history->databases, database),
	    "is_readable");
}

void
pass_visit(struct pass *p, const char *database, const struct sql *sql,
    const struct parameter *list, pass_step *step)
{
	struct visit *v = visit_new(p, database);

	visit_query(v, sql, list, step, NEED_FOR_PASS);
	visit_release(v);
}

bool
pass_is_awaited(const struct pass *p)
{
	return p->results->is_urgent;
}

const char *
pass_wanted(const struct pass *p)
{
	return p->wanted;
}

void
pass_save_texts(struct pass *p, const struct rows *rows)
{
	save_query_texts(p->results, rows);
}

static int
on_query_texts(struct pass *p, struct rows *rows, struct error *e)
{
	if (rows != NULL)
		pass_save_texts(p, rows);
	else if (p->collector->without_texts != NULL &&
	    error_is(p->refusal, ERROR_QUERY))
		return p->collector->without_texts(p, NULL, e);
	return 0;
}

int
pass_save(struct pass *p, const struct result_spec *spec, struct rows *rows,
    struct error *e)
{
	struct buf *wanted = &p->results->wanted;

	if (results_save(p->results, spec, rows, e) == -1)
		return -1;
	if (wanted->len > 0 && p->collector->texts != NULL) {
		free(p->wanted);
		p->wanted = buf_take(wanted);
		pass_try(p, p->collector->texts,
		    (struct parameter[]){ { "wanted", p->wanted }, { 0 } },
		    on_query_texts);
	}
	buf_free(wanted);
	return 0;
}

int
pass_save_all(struct pass *p, struct rows *rows, struct error *e)
{
	for (size_t i = 0; rows && i < RESULTS_MAX; i++, rows = rows->next)
		if (pass_save(p, &p->collector->results[i], rows, e) == -1)
			return -1;
	return 0;
}

int
save_sampled_load(
    struct pass *p, UNUSED struct rows *none, UNUSED struct error *e)
{
	save_load(p->results);
	return 0;
}

void
pass_keep(struct pass *p, struct rows *rows)
{
	if (p->visit->kept != rows)
		rows_free(&p->visit->kept);
	p->visit->kept = rows;
}

struct rows *
pass_kept(const struct pass *p)
{
	return p->visit->kept;
}

void *
pass_state(struct pass *p, size_t size, void (*clear)(void *))
{
	struct step_state *state = p->results->state;

	if (state->memory == NULL)
		*state = (struct step_state){ xcalloc(1, size), clear };
	return state->memory;
}

bool
pass_is_optional(const struct pass *p)
{
	return p->results->is_optional;
}

void
pass_make_peek(struct pass *p)
{
	p->results->is_peek = true;
}

bool
pass_can_rely_on(const struct pass *p, const char *collector)
{
	const struct history *h = p->results->history;

	return h != NULL && history_works(h, collector);
}

void
pass_run_after(struct pass *p, const char *const *collectors)
{
	p->results->run_after = collectors;
}

const char *
pass_database(const struct pass *p)
{
	return p->visit->database;
}

struct server *
pass_server(const struct pass *p)
{
	return p->results->server;
}

int64_t
pass_version(const struct pass *p)
{
	return pass_server(p)->version;
}

unsigned
pass_traits(const struct pass *p)
{
	return pass_server(p)->traits;
}

bool
pass_has_plan(const struct pass *p, const char *plan_hash)
{
	return plan_was_sent(p->results->history, plan_hash);
}

bool
pass_is_first_today(struct pass *p, uint64_t hash)
{
	return history_send(p->results->history, hash);
}

void
pass_note_change(struct pass *p)
{
	p->results->history->screen.has_departed = true;
}

void
pass_note_identity(struct pass *p, const char *identity)
{
	struct history *h = p->results->history;
	uint64_t hash = hash_text(0, identity);

	if (h == NULL)
		return;
	p->results->has_new_identity |= h->identity != 0 && h->identity != hash;
	h->identity = hash;
}

bool
pass_follows_deadlock(const struct pass *p)
{
	const struct history *h = p->results->history;

	return h != NULL && h->deadlock_ms != 0 &&
	    mono_ms() - h->deadlock_ms < AFTER_DEADLOCK_MS;
}

bool
pass_follows_crowd(const struct pass *p)
{
	const struct history *h = p->results->history;

	return h != NULL && h->screen.crowded_samples > 0;
}

void
pass_resample_soon(struct pass *p)
{
	p->results->resample_ms = RESAMPLE_MS;
}
