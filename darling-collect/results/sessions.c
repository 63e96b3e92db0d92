/* The activity sample, packed as sql/schema/activity.sql describes. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/json/json.h"
#include "common/sqltext/mask.h"
#include "common/util/value.h"
#include "darling-collect/results/chain.h"
#include "darling-collect/results/save.h"
#include "darling-collect/results/spending.h"
#include "sql/store/collect.h"

#define NO_TRANSACTION INT32_MIN
#define NO_STATE_AGE UINT32_MAX

/* How many new texts of quick statements keep their literals. */
#define TEXTS_AT_ONCE 300.0
#define TEXTS_A_SECOND (5.0 / 60)

/* The analysis takes an interest in a session soon after these. */
#define LONG_RUNNING_SECONDS 8
#define LONG_IDLE_SECONDS 40

/* Samples that are closer than this see a new wait soon enough. */
#define FOLLOWED_INTERVAL_MS 2000

/* What a session takes in a sample, and with the details of a chain. */
#define SESSION_BYTES 24
#define CHAINED_BYTES 280
#define TEXT_START_BYTES 256

#define FIELDS(X) \
	X(SESSION_ID, "session_id") \
	X(LOGIN_TIME, "login_time") \
	X(LOGIN, "login") \
	X(HOST, "host") \
	X(PROGRAM, "program") \
	X(DATABASE, "database") \
	X(KIND, "kind") \
	X(STATE, "state") \
	X(WAIT_TYPE, "wait_type") \
	X(QUERY_ID, "query_id") \
	X(WAIT_SECONDS, "wait_seconds") \
	X(BLOCKED_BY, "blocked_by") \
	X(HEAD_BLOCKER, "head_blocker") \
	X(TRANSACTION_START, "transaction_start") \
	X(TRANSACTION_SECONDS, "transaction_seconds") \
	X(STATEMENT_SECONDS, "statement_seconds") \
	X(IDLE_SECONDS, "idle_seconds") \
	X(STATEMENT, "statement") \
	X(CLOCK, "clock")

enum field {
#define X(field, name) field,
	FIELDS(X)
#undef X
	FIELD_COUNT,
};

static const char *const names[] = {
#define X(field, name) name,
	FIELDS(X)
#undef X
};

struct chain {
	const char *head_blocker, *login_time, *transaction_start;
	int64_t blocked;
	double longest;
};

struct sample {
	struct results *results;
	const struct rows *rows;
	size_t row;
	int columns[FIELD_COUNT];
	bool *is_field;    /* by column; the others go into extra */
	int64_t clock;     /* the server's, or 0 */
	struct map chains; /* struct chain, by head blocker */
	struct buf sessions, tasks, ages, details;
	bool has_details;
	double bytes; /* of the rows that it adds, but for texts */
	int64_t dropped_texts;
};

static const char *
cell(const struct sample *s, enum field field)
{
	return rows_cell(s->rows, s->row, s->columns[field]);
}

static bool
is_covered(const struct sample *s)
{
	return server_covers(s->results->server, cell(s, DATABASE));
}

/* A chain is kept whole if any of it is within the filter, and else not. */
static void
find_chains(struct sample *s)
{
	for (s->row = 0; s->row < s->rows->count; s->row++)
		if (cell(s, HEAD_BLOCKER) != NULL && is_covered(s))
			*(struct chain *)map_put(&s->chains,
			    hash_text(0, cell(s, HEAD_BLOCKER)),
			    sizeof(struct chain)) =
			    (struct chain){ cell(s, HEAD_BLOCKER),
				    .longest = NAN };
}

static bool
is_wanted(const struct sample *s)
{
	if (cell(s, SESSION_ID) == NULL)
		return false;
	if (cell(s, HEAD_BLOCKER) != NULL)
		return map_get(&s->chains,
		           hash_text(0, cell(s, HEAD_BLOCKER))) != NULL;
	return !text_equal(cell(s, KIND), "darling") && is_covered(s) &&
	    (s->results->include_idle || !text_equal(cell(s, STATE), "idle"));
}

static json_t *
extra_of(const struct sample *s)
{
	json_t *extra = NULL;

	for (int i = 0; i < (int)s->rows->width; i++) {
		const char *name = s->rows->columns[i].name;
		json_t *value;

		if (s->is_field[i] || rows_cell(s->rows, s->row, i) == NULL)
			continue;
		extra = extra ?: json_object();
		value = rows_cell_json(s->rows, s->row, i);
		if (strcmp(name, "extra") == 0)
			json_object_update_new(extra, value);
		else
			json_object_set_new(extra, name, value);
	}
	return extra;
}

static json_t *
live_json(const struct sample *s)
{
	AUTO_BUF struct buf text = { 0 };
	json_t *row =
	    json_pack("{so}", "sampled_at", json_time(s->results->sampled_at));

	for (enum field f = 0; f < STATEMENT; f++)
		json_object_set_new(row, names[f],
		    f <= QUERY_ID || f == BLOCKED_BY || f == HEAD_BLOCKER ?
		        json_text(cell(s, f)) :
		        rows_cell_json(s->rows, s->row, s->columns[f]));
	if (cell(s, STATEMENT) != NULL)
		statement_clean(&text, cell(s, STATEMENT));
	json_object_set_new(row, "statement_hash",
	    json_id(text.len > 0 ? (int64_t)hash_text(0, text.data) : 0));
	json_object_set_new(
	    row, "statement", json_text(text.len > 0 ? text.data : NULL));
	json_object_set_new(row, "extra", extra_of(s) ?: json_object());
	return row;
}

static bool
is_quick(const struct sample *s)
{
	return cell(s, HEAD_BLOCKER) == NULL &&
	    !(cell_real(cell(s, TRANSACTION_SECONDS)) >= 1) &&
	    !(cell_real(cell(s, STATEMENT_SECONDS)) >= 1);
}

/* How much of the texts' account a session must leave for costlier ones. */
static double
text_reserve(const struct sample *s)
{
	if (text_equal(cell(s, HEAD_BLOCKER), cell(s, SESSION_ID)))
		return 0;
	if (cell(s, HEAD_BLOCKER) != NULL ||
	    cell_real(cell(s, STATEMENT_SECONDS)) >= LONG_RUNNING_SECONDS ||
	    cell_real(cell(s, TRANSACTION_SECONDS)) >= LONG_IDLE_SECONDS)
		return 0.25;
	return 0.5;
}

/* Returns 0 unless the store has the text, or the budget pays for it. */
static uint64_t
send_text(struct results *r, const struct buf *text, double reserve)
{
	uint64_t hash = hash_text(0, buf_text(text));
	struct buf *out;

	if (history_was_sent(r->history, hash))
		return hash;
	if (!account_spend(results_account(r, ACCOUNT_SESSION_TEXTS),
	        (double)text->len + ROW_BYTES, reserve))
		return 0;
	history_send(r->history, hash);
	out = results_row(r, &sql_store_collect_statement_texts);
	put_hash(out, "hash", hash);
	put_text(out, "statement", buf_text(text));
	buf_putc(out, '}');
	return hash;
}

/*
 * The hash is of the scrubbed text, or it would give a password away.  Short of
 * budget, only its start is kept, and without literals so that many share it.
 */
static uint64_t
intern_statement(struct sample *s)
{
	struct results *r = s->results;
	AUTO_BUF struct buf text = { 0 }, masked = { 0 };
	enum engine engine = r->server->driver->engine;
	bool keeps_literals =
	    !is_quick(s) || r->history->texts_spent < TEXTS_AT_ONCE;
	uint64_t hash;

	if (text_is_blank(cell(s, STATEMENT)))
		return 0;
	statement_clean(&text, cell(s, STATEMENT));
	if (history_was_sent(r->history, hash = hash_text(0, buf_text(&text))))
		return hash;
	if (!keeps_literals)
		mask_statement(&masked, engine, text.data, text.len);
	else if (is_quick(s))
		r->history->texts_spent++;
	hash = send_text(
	    r, keeps_literals ? &text : &masked, text_reserve(s) + 0.125);
	if (hash != 0)
		return hash;
	s->dropped_texts++;
	if (keeps_literals)
		mask_statement(&masked, engine, text.data, text.len);
	text_keep_start(&masked, TEXT_START_BYTES);
	return send_text(r, &masked, text_reserve(s));
}

static uint64_t
intern(struct sample *s, const struct sql *sql, enum field first,
    enum field last, uint64_t statement)
{
	uint64_t hash = hash_int(statement, first);
	struct buf *out;

	for (enum field f = first; f <= last; f++)
		hash = hash_text(hash, cell(s, f));
	if (!history_send(s->results->history, hash))
		return hash;
	out = results_row(s->results, sql);
	put_hash(out, "hash", hash);
	put_hash(out, "statement_hash", statement);
	s->bytes += ROW_BYTES;
	for (enum field f = first; f <= last; f++) {
		put_text(out, names[f], cell(s, f));
		s->bytes += (double)strlen(cell(s, f) ?: "") + 1;
	}
	buf_putc(out, '}');
	return hash;
}

/* Only where the store can give back the very same token. */
static int64_t
transaction_age(const struct sample *s)
{
	const char *token = cell(s, TRANSACTION_START);
	int64_t start;
	struct error e;

	if (s->clock == 0 || token == NULL ||
	    strlen(token) != strlen("2000-01-01T00:00:00.000000Z") ||
	    time_parse(token, &start, &e) == -1 ||
	    llabs(s->clock - start) > INT32_MAX)
		return NO_TRANSACTION;
	return s->clock - start;
}

static void
pack(struct sample *s)
{
	AUTO_BUF struct buf detail = { 0 };
	enum field in_state = text_equal(cell(s, STATE), "active") ?
	    STATEMENT_SECONDS :
	    IDLE_SECONDS;
	double ms = round(1e3 * cell_real(cell(s, in_state)));
	int64_t transaction = transaction_age(s);
	bool fits = cell(s, STATE) != NULL && ms >= 0 && ms < NO_STATE_AGE;
	json_t *extra = extra_of(s);

	put_hash(&s->sessions, NULL,
	    intern(s, &sql_store_collect_sessions, SESSION_ID, KIND, 0));
	put_hash(&s->tasks, NULL,
	    intern(s, &sql_store_collect_tasks, STATE, QUERY_ID,
	        intern_statement(s)));
	put_int(&s->ages, NULL,
	    transaction * (INT64_C(1) << 32) +
	        (fits ? (int64_t)ms : NO_STATE_AGE));

	for (enum field f = WAIT_SECONDS; f <= IDLE_SECONDS; f++) {
		bool is_packed = f == in_state ?
		    fits :
		    transaction != NO_TRANSACTION &&
		        (f == TRANSACTION_START || f == TRANSACTION_SECONDS);

		if (cell(s, f) == NULL || is_packed)
			continue;
		if (f == TRANSACTION_START)
			put_text(&detail, names[f], cell(s, f));
		else if (isfinite(cell_real(cell(s, f))))
			put_real(&detail, names[f], cell_real(cell(s, f)));
	}
	if (extra != NULL)
		put_json(&detail, "extra", extra);
	if (detail.len == 0) {
		put_text(&s->details, NULL, NULL);
		return;
	}
	put_open(&s->details, NULL, '{');
	buf_printf(&s->details, "%s}", detail.data);
	s->has_details = true;
}

static void
count_for_screen(const struct sample *s, struct screen_sessions *counted)
{
	double running = cell_real(cell(s, STATEMENT_SECONDS));
	double idle = cell_real(cell(s, IDLE_SECONDS));
	const char *wait = cell(s, WAIT_TYPE);

	if (!text_equal(cell(s, KIND), "client"))
		return;
	counted->busy += text_equal(cell(s, STATE), "active") || idle >= 0.2;
	counted->held += running >= 1 &&
	    (cell(s, BLOCKED_BY) != NULL || text_equal(wait, "IPC:SyncRep") ||
	        text_equal(wait, "HADR_SYNC_COMMIT"));
	counted->long_running += running >= LONG_RUNNING_SECONDS;
	counted->long_idle += idle >= LONG_IDLE_SECONDS;
}

static void
add_to_chain(const struct sample *s)
{
	struct chain *c = cell(s, HEAD_BLOCKER) == NULL ?
	    NULL :
	    map_get(&s->chains, hash_text(0, cell(s, HEAD_BLOCKER)));

	if (c == NULL)
		return;
	c->blocked += cell(s, BLOCKED_BY) != NULL;
	c->longest = fmax(c->longest, cell_real(cell(s, WAIT_SECONDS)));
	if (text_equal(cell(s, SESSION_ID), c->head_blocker)) {
		c->login_time = cell(s, LOGIN_TIME);
		c->transaction_start = cell(s, TRANSACTION_START);
	}
}

static void
put_chains(struct buf *out, const struct sample *s)
{
	const struct chain *c;
	uint64_t hash;

	put_open(out, "chains", '[');
	for (size_t at = 0; (c = map_next(&s->chains, &at, &hash)) != NULL;) {
		put_open(out, NULL, '[');
		put_int(out, NULL, strtoll(c->head_blocker, NULL, 10));
		put_text(out, NULL, c->login_time);
		put_text(out, NULL, c->transaction_start);
		put_int(out, NULL, c->blocked);
		put_real(out, NULL, c->longest);
		buf_putc(out, ']');
	}
	buf_putc(out, ']');
}

static void
store_sample(struct sample *s, size_t blocked)
{
	struct results *r = s->results;
	struct buf *out;
	size_t start;

	for (s->row = 0; s->row < s->rows->count; s->row++) {
		if (!is_wanted(s))
			continue;
		pack(s);
		add_to_chain(s);
		s->bytes += SESSION_BYTES;
	}
	out = results_row(r, &sql_store_collect_activity);
	put_time(out, "sampled_at", r->sampled_at);
	put_time(out, "server_clock", s->clock);
	put_real(out, "seconds", r->history->unstored_seconds);
	put_int(out, "blocked", (int64_t)blocked);
	put_list(out, "sessions", &s->sessions);
	put_list(out, "tasks", &s->tasks);
	put_list(out, "ages", &s->ages);
	start = out->len;
	if (s->has_details)
		put_list(out, "details", &s->details);
	if (blocked > 0)
		put_chains(out, s);
	/* jsonb takes up to half as much again as its text. */
	s->bytes += 2 * ROW_BYTES + 1.5 * (double)(out->len - start);
	buf_putc(out, '}');
	results_note_drops(r, ACCOUNT_SESSION_TEXTS, s->dropped_texts);
	r->record->is_urgent |= blocked > 0;
	buf_free(&s->sessions);
	buf_free(&s->tasks);
	buf_free(&s->ages);
	buf_free(&s->details);
}

/* A sample is stored whole or not at all, and then the next stands for both. */
static void
store_within_budget(struct sample *s, size_t blocked, double foreseen)
{
	struct history *h = s->results->history;
	struct account *account = results_account(s->results, ACCOUNT_SAMPLES);

	if (!account_admits_sample(account, foreseen + h->unforeseen_bytes,
	        h->unstored_seconds, blocked > 0)) {
		results_note_drops(s->results, ACCOUNT_SAMPLES, 1);
		return;
	}
	store_sample(s, blocked);
	account->left -= s->bytes;
	h->unforeseen_bytes = fmax(0, s->bytes - foreseen);
	h->unstored_seconds = 0;
}

/* A new wait may cross its threshold long before the next sample is due. */
static void
follow_new_wait(struct results *r, double longest, int64_t interval_ms)
{
	if (r->resample_ms == 0 && interval_ms > FOLLOWED_INTERVAL_MS &&
	    longest * 1e3 < (double)interval_ms)
		r->resample_ms = interval_ms / 2;
}

static void
save_sample(struct sample *s, size_t blocked)
{
	struct results *r = s->results;
	const struct server *server = r->server;
	int64_t since = r->sampled_ms - r->history->sampled_ms;
	int64_t usual = MAX(server->activity_ms, r->history->slowed_ms);
	double seconds = 1e-3 * (double)(since < 2 * usual ? since : usual);
	bool is_first = r->history->sampled_ms == 0;
	struct screen_sessions counted = { 0 };
	double foreseen = 2 * ROW_BYTES, longest = NAN;

	r->history->sampled_ms = r->sampled_ms;
	r->history->texts_spent =
	    fmax(0, r->history->texts_spent - seconds * TEXTS_A_SECOND);
	r->history->load.seconds += seconds;
	r->history->unstored_seconds += seconds;
	for (s->row = 0; s->row < s->rows->count; s->row++) {
		if (!is_wanted(s))
			continue;
		foreseen += cell(s, HEAD_BLOCKER) != NULL ? CHAINED_BYTES :
		                                            SESSION_BYTES;
		count_for_screen(s, &counted);
		if (cell(s, BLOCKED_BY) != NULL)
			longest =
			    fmax(longest, cell_real(cell(s, WAIT_SECONDS)));
		if (text_equal(cell(s, STATE), "active"))
			load_add(&r->history->load, cell(s, KIND),
			    cell(s, WAIT_TYPE), cell(s, BLOCKED_BY) != NULL,
			    seconds);
	}
	screen_sample(&r->history->screen, &counted, seconds, is_first);
	follow_new_wait(r, longest, usual);
	store_within_budget(s, blocked, foreseen);
}

static void
answer_live(struct sample *s)
{
	struct results *r = s->results;

	r->sessions = r->sessions ?: json_array();
	for (s->row = 0; s->row < s->rows->count; s->row++)
		if (is_wanted(s))
			json_array_append_new(r->sessions, live_json(s));
}

int
save_sessions(struct results *r, UNUSED const struct result_spec *spec,
    struct rows *rows, struct error *e)
{
	size_t blocked = chains_trace(rows);
	AUTO_FREE bool *is_field = xcalloc(rows->width + 1, sizeof(*is_field));
	struct sample s = { r, rows, .is_field = is_field };

	for (enum field f = 0; f < FIELD_COUNT; f++)
		if ((s.columns[f] = rows_column(rows, names[f])) != -1)
			is_field[s.columns[f]] = true;
	for (; s.row < rows->count && s.clock == 0; s.row++)
		if (cell(&s, CLOCK) != NULL &&
		    time_parse(cell(&s, CLOCK), &s.clock, e) == -1)
			return -1;
	find_chains(&s);
	if (r->history != NULL)
		save_sample(&s, blocked);
	else
		answer_live(&s);
	map_free(&s.chains);
	return 0;
}
