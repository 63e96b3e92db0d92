/* The start of a question's brief: what changed lately, and what costs most now. */

#include <string.h>

#include "common/json/pg/rows.h"
#include "common/sqltext/lexer.h"
#include "darling-brokerd/brief/brief.h"
#include "darling-brokerd/tools/ranking.h"
#include "sql/store/brief.h"
#include "sql/store/brief/question.h"

#define STATEMENTS_MAX 6
#define WAITS_MAX 3
#define PLANS_SUGGESTED 2
#define STATEMENT_BYTES 400
#define BEFORE_US (24 * HOUR_US)
/* The least share of the time that puts a statement in the brief. */
#define NOTABLE_PERCENT 5
#define NOTABLE_NEW_PERCENT 1

#define KEPT_FIELDS \
	"query_id database login host program statement plan_hash calls average_ms duration_percent " \
	"active_seconds active_percent wait_type average_sessions percent change before"

static bool
is_question(const struct brief *b)
{
	return text_equal(json_get_text(b->request, "kind"), "question") &&
	    b->call->server.id != 0;
}

static json_t *
shortened(json_t *row)
{
	json_t *kept = json_object(), *value;
	const char *name;

	json_object_foreach(row, name, value)
		if (!json_is_null(value) &&
		    word_in(name, strlen(name), KEPT_FIELDS))
			json_object_set_new(kept, name,
			    json_is_object(value) ? shortened(value) :
			                            json_incref(value));
	json_shorten(kept, STATEMENT_BYTES, STATEMENTS_MAX);
	return kept;
}

/* The last hour's rows, or those since the split, compared where both sides have data. */
static json_t *
read_lately(
    struct brief *b, const struct ranking *r, int64_t split, struct error *e)
{
	int64_t now = b->call->window_end;
	AUTO_WINDOW_ROWS struct window_rows later = {
		MAX(split + 1, now - HOUR_US), now
	};
	AUTO_WINDOW_ROWS struct window_rows earlier = { split - BEFORE_US,
		split };

	if (ranking_read(b->call, r, &later, e) == -1 ||
	    ranking_read(b->call, r, &earlier, e) == -1)
		return NULL;
	if (later.seconds <= 0 || earlier.seconds <= 0)
		return json_incref(later.rows);
	return rows_compare(&r->comparison, &later, &earlier);
}

static double
share_of(const json_t *row)
{
	return json_number_value(json_object_get(row, "duration_percent") ?:
	        json_object_get(row, "active_percent")                    ?:
	        json_object_get(row, "percent"));
}

/* Whether the question names it comes before its share of the time. */
static double
weight_of(const json_t *row)
{
	return share_of(row) + (json_get_bool(row, "is_asked_about") ? 100 : 0);
}

static json_t *
most_notable(json_t *rows, const json_t *asked, size_t most)
{
	json_t *chosen = json_array(), *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		bool is_new = text_equal(json_get_text(row, "change"), "new");
		size_t place = 0;

		if (share_of(row) > 0 &&
		    json_object_get(
		        asked, json_get_text(row, "query_id") ?: "") != NULL)
			json_object_set_new(row, "is_asked_about", json_true());
		if (weight_of(row) <
		    (is_new ? NOTABLE_NEW_PERCENT : NOTABLE_PERCENT))
			continue;
		while (place < json_array_size(chosen) &&
		    weight_of(json_array_get(chosen, place)) >= weight_of(row))
			place++;
		json_array_insert_new(chosen, place, shortened(row));
		json_object_set(json_array_get(chosen, place), "is_asked_about",
		    json_object_get(row, "is_asked_about"));
		json_array_remove(chosen, most);
	}
	return chosen;
}

static void
suggest(json_t *calls, const char *tool, const char *why, json_t *arguments)
{
	json_array_append_new(calls,
	    json_pack("{ss ss so}", "tool", tool, "why", why, "arguments",
	        arguments));
}

static int
suggest_plans(
    struct brief *b, json_t *calls, const json_t *statements, struct error *e)
{
	for (size_t i = 0;
	     i < MIN(json_array_size(statements), (size_t)PLANS_SUGGESTED);
	     i++) {
		const json_t *row = json_array_get(statements, i);
		const char *database = json_get_text(row, "database");
		const char *name = b->call->server.engine == ENGINE_POSTGRES ?
		    "query_id" :
		    "plan_hash";
		AUTO_RESULT PGresult *tables = NULL;

		if (json_get_text(row, name) == NULL ||
		    (i > 0 && share_of(row) < 4 * NOTABLE_PERCENT))
			continue;
		suggest(calls, "get_plan",
		    POSTGRES_ONLY
		    "Its plan. If it scans a table to filter it, call again with try_index on those columns." SQLSERVER_ONLY
		    "Its plan, with the indexes that it misses.",
		    json_pack("{ss ss*}", name, json_get_text(row, name),
		        "database", database));
		tables = call_query(b->call, &sql_store_brief_question_table, e,
		    ARG_TEXT("database", database),
		    ARG_TEXT("query_id", json_get_text(row, "query_id")));
		if (tables == NULL)
			return -1;
		if (PQntuples(tables) > 0 && i == 0)
			suggest(calls, "get_table_health",
			    "Its table's columns, indexes and dead rows.",
			    json_of_row(tables, 0));
	}
	return 0;
}

static void
suggest_the_rest(struct brief *b, json_t *calls, const json_t *waits,
    bool sampled, const json_t *compared_to)
{
	const json_t *wait;
	size_t i;

	json_array_foreach(waits, i, wait)
		if (text_equal(json_get_text(wait, "class"), "lock") &&
		    share_of(wait) >= NOTABLE_PERCENT) {
			suggest(calls, "get_blocking",
			    "Who holds the locks that others wait for.",
			    json_object());
			break;
		}
	suggest(calls, "get_top_queries",
	    compared_to ? "The statements, by how much each has changed." :
	                  "The costliest statements.",
	    json_pack("{sO* so* si}", "compared_to", compared_to, "sampled",
	        sampled ? json_true() : NULL, "limit", 10));
	if (json_object_get(b->body, "errors") != NULL)
		suggest(calls, "get_server_events",
		    "The errors in full, and who gets them.",
		    json_pack("{ss si si}", "kind", "error_log", "hours_back",
		        1, "limit", 10));
	suggest(calls, "get_active_queries",
	    "What runs now, and has not been counted yet.",
	    json_pack("{si}", "limit", 20));
	suggest(calls, "run_health_check",
	    "Each standing failure, with its fix.", json_object());
}

static void
extend_headline(struct brief *b, const json_t *top)
{
	const json_t *change =
	    json_array_get(json_object_get(b->body, "server_changes"), 0);
	const json_t *mean = json_object_get(top, "average_ms");
	const json_t *earlier =
	    json_object_get(json_object_get(top, "before"), "average_ms");
	AUTO_BUF struct buf out = { 0 };

	buf_puts(&out, json_get_text(b->body, "headline") ?: "");
	if (json_get_text(top, "query_id") != NULL) {
		buf_printf(&out,
		    " Query %s%s takes %.0f%% of the statements' time",
		    json_get_text(top, "query_id"),
		    text_equal(json_get_text(top, "change"), "new") ?
		        " is new, and" :
		        "",
		    share_of(top));
		if (mean != NULL)
			buf_printf(&out, ", at %.10g ms a call",
			    json_number_value(mean));
		if (mean != NULL && earlier != NULL)
			buf_printf(&out, " against %.10g ms before",
			    json_number_value(earlier));
		buf_putc(&out, '.');
	}
	if (change != NULL)
		buf_printf(&out, " The latest change, at %.16sZ: %s",
		    json_get_text(change, "changed_at"),
		    json_get_text(change, "headline"));
	json_object_set_new(b->body, "headline", json_text(buf_text(&out)));
}

static int
fill_lately(struct brief *b, struct error *e)
{
	json_auto_t *statements = NULL, *waits = NULL, *frame = NULL;
	struct ranking by_time, by_wait;
	AUTO_RESULT PGresult *found = NULL;
	json_t *top, *calls, *compared_to;
	int64_t split;
	bool sampled;

	if (!is_question(b))
		return 0;
	if ((found = call_query(b->call, &sql_store_brief_question_frame, e)) ==
	    NULL)
		return -1;
	frame = json_of_row(found, 0);
	split = row_time(found, 0, "split");
	sampled = row_bool(found, 0, "is_sampled");
	by_time = ranking_of_statements("duration", sampled);
	by_wait = ranking_of_waits(b->call->server.engine);
	if ((statements = read_lately(b, &by_time, split, e)) == NULL ||
	    (waits = read_lately(b, &by_wait, split, e)) == NULL)
		return -1;
	compared_to = row_bool(found, 0, "has_earlier") ?
	    json_object_get(frame, "split") :
	    NULL;
	json_object_set(b->body, "compared_to", compared_to);
	json_object_set_new(b->body, "top_statements",
	    top = most_notable(
	        statements, json_object_get(frame, "asked"), STATEMENTS_MAX));
	json_object_set_new(
	    b->body, "top_waits", most_notable(waits, NULL, WAITS_MAX));
	extend_headline(b, json_array_get(top, 0));
	json_object_set_new(json_object_get(b->request, "subject"),
	    "next_calls", calls = json_array());
	if (brief_add_members(b, &sql_store_brief_question_lately,
	        ARGS(ARG_TIME("split", split)), e) == -1 ||
	    suggest_plans(b, calls, top, e) == -1)
		return -1;
	suggest_the_rest(b, calls, waits, sampled, compared_to);
	return 0;
}

static int
fill_changes(struct brief *b, struct error *e)
{
	return is_question(b) ?
	    brief_add_members(b, &sql_store_brief_changes, NULL, e) :
	    0;
}

static const struct brief_part parts[] = {
	{ 12, "server_changes", .fill = fill_changes, .fields = "@plain kind" },
	{ 13, "top_statements", .fill = fill_lately,
	    .also_fills =
	        "compared_to top_waits new_callers errors not_collected",
	    .fields =
	        "@plain change wait_type category source message @name sqlstate @id compared_to" },
};
SET_ADD(brief_part, parts);
