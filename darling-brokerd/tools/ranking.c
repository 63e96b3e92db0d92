#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/json/pg/rows.h"
#include "common/util/value.h"
#include "darling-brokerd/tools/own_statements.h"
#include "darling-brokerd/tools/ranking.h"
#include "sql/store/tools.h"

#define COMPARED_ROWS_MAX 5000
#define SPAN_MAX_MS (3650 * 24 * HOUR_US / 1000)

struct ranking
ranking_of_statements(const char *order_by, bool sampled)
{
	static const char *const measures[][2] = { { "cpu", "cpu_ms" },
		{ "calls", "calls" }, { "average", "average_ms" },
		{ "reads", "logical_reads" }, { "writes", "writes" },
		{ "temp", "temp_bytes" }, { "log", "log_bytes" } };
	const char *measure = "duration_ms";

	if (sampled)
		return (struct ranking){ &sql_store_tools_load, "activity",
			{ "query_id database login host program",
			    text_equal(order_by, "cpu") ? "cpu_seconds" :
			                                  "active_seconds",
			    false, "active_seconds wait_type" },
			order_by, .is_sampled = true };
	for (size_t i = 0; i < COUNT(measures); i++)
		if (text_equal(order_by, measures[i][0]))
			measure = measures[i][1];
	return (struct ranking){ &sql_store_tools_statements, "statements",
		{ "query_id database object", measure,
		    text_equal(order_by, "average"),
		    "calls average_ms plan_hash" },
		order_by };
}

struct ranking
ranking_of_waits(enum engine engine)
{
	return (struct ranking){ &sql_store_tools_waits, "waits",
		{ "wait_type", "average_sessions", true,
		    "wait_seconds average_wait_ms" },
		.is_sampled = engine == ENGINE_POSTGRES };
}

void
window_rows_free(struct window_rows *w)
{
	json_decref(w->rows);
}

static int
read_rows(struct call *call, const struct ranking *r, struct window_rows *w,
    int limit, struct error *e)
{
	AUTO_BUF struct buf own = { 0 };
	AUTO_RESULT PGresult *found = NULL;

	if (r->sql == &sql_store_tools_statements && r->query_id == NULL &&
	    own_statements_find(call, &own, e) == -1)
		return -1;
	found = call_query(call, r->sql, e, ARG_TIME("window_start", w->since),
	    ARG_TIME("window_end", w->until), ARG_INT("limit", limit + 1),
	    ARG_TEXT("order_by", r->order_by),
	    ARG_TEXT("database", r->database),
	    ARG_TEXT("query_id", r->query_id),
	    ARG_TEXT("wait_type", r->wait_type), ARG_TEXT("own_ids", own.data));
	if (found == NULL)
		return -1;
	w->rows = json_of_rows(found);
	w->is_cut = json_array_remove(w->rows, limit) == 0;
	return 0;
}

int
ranking_read(struct call *call, const struct ranking *r, struct window_rows *w,
    struct error *e)
{
	AUTO_RESULT PGresult *covered = call_query(call,
	    &sql_store_tools_covered, e, ARG_TIME("window_start", w->since),
	    ARG_TIME("window_end", w->until), ARG_TEXT("source", r->source));

	if (covered == NULL ||
	    read_rows(call, r, w, COMPARED_ROWS_MAX, e) == -1)
		return -1;
	w->seconds = strtod(row_text(covered, 0, "seconds"), NULL);
	w->is_cut |= row_bool(covered, 0, "is_cut");
	return 0;
}

/* A span is counted back from until.  It needs a unit, since 2026 could be either. */
static int
parse_compared_to(const char *text, int64_t until, int64_t *us, struct error *e)
{
	int64_t ms;

	if (time_parse(text, us, e) == 0)
		return 0;
	if (text[strspn(text, "0123456789. ")] == '\0' ||
	    parse_duration(text, &ms, e) == -1 || ms <= 0 || ms > SPAN_MAX_MS)
		return fail(e,
		    "\"%.100s\" is neither an ISO 8601 time nor a span of at most 3650d, such as 30m or 7d",
		    text);
	*us = until - ms * 1000;
	return 0;
}

void
check_compared_to(const json_t *args, json_t *problems)
{
	const char *text = json_get_text(args, "compared_to");
	struct error e;
	int64_t us;

	if (text != NULL && parse_compared_to(text, 0, &us, &e) == -1)
		problem_add(problems, "compared_to", "%s", e.text);
}

static void
answer_first_rows(struct call *call, json_t *rows, bool is_cut)
{
	while (json_array_size(rows) > (size_t)call->limit)
		is_cut |=
		    json_array_remove(rows, json_array_size(rows) - 1) == 0;
	answer_set(call, "rows", json_incref(rows));
	answer_set(call, "truncated", json_boolean(is_cut));
	if (json_array_size(rows) == 0)
		answer_status(call, "empty");
}

static int
answer_compared(
    struct call *call, const struct ranking *r, int64_t until, struct error *e)
{
	AUTO_WINDOW_ROWS struct window_rows earlier = {
		until - (call->window_end - call->window_start), until
	};
	AUTO_WINDOW_ROWS struct window_rows later = {
		MAX(call->window_start, until + 1), call->window_end
	};
	json_auto_t *rows = NULL;

	if (until >= call->window_end)
		return fail_as(e, ERROR_CALL_INVALID,
		    "compared_to is the end of the earlier window, so it must be before as_of, or before now.");
	call->window_start = later.since;
	if (ranking_read(call, r, &later, e) == -1 ||
	    ranking_read(call, r, &earlier, e) == -1)
		return -1;
	answer_set(call, "covered_seconds", json_measure(round(later.seconds)));
	answer_set(call, "compared_window",
	    json_pack("{so so so}", "from", json_time(earlier.since), "to",
	        json_time(until), "covered_seconds",
	        json_measure(round(earlier.seconds))));
	if (later.seconds <= 0 || earlier.seconds <= 0) {
		answer_first_rows(call, later.rows, later.is_cut);
		return answer_say(call, "not_collected",
		    "Darling has no data for the %s window, so nothing is compared, and no row is known to be new or gone. Choose another compared_to; get_collection_health shows what was collected.",
		    later.seconds > 0 ? "earlier" : "later");
	}
	answer_words(call, "ranked_by",
	    json_textf("difference in %s%s", r->comparison.measure,
	        r->comparison.is_mean ? "" : " a minute"));
	rows = rows_compare(&r->comparison, &later, &earlier);
	answer_first_rows(call, rows, false);
	return 0;
}

int
answer_ranking(struct call *call, const struct ranking *r, struct error *e)
{
	const char *compared_to = json_get_text(call->args, "compared_to");
	AUTO_WINDOW_ROWS struct window_rows w = { call->window_start,
		call->window_end };
	int64_t until = 0;

	answer_set(call, "sampled", json_boolean(r->is_sampled));
	if (compared_to != NULL)
		return parse_compared_to(compared_to, w.until, &until, e) ==
		        -1 ?
		    -1 :
		    answer_compared(call, r, until, e);
	if (read_rows(call, r, &w, call->limit, e) == -1)
		return -1;
	answer_first_rows(call, w.rows, w.is_cut);
	if (r->is_sampled)
		return 0;
	return answer_members(call, &sql_store_tools_counted_from,
	    ARGS(ARG_TEXT("source", r->source)), e);
}
