/* What a server ran, and what it waited for. */

#include "common/base/text.h"
#include "common/json/pg/rows.h"
#include "darling-brokerd/tools/points.h"
#include "darling-brokerd/tools/ranking.h"
#include "sql/store/tools.h"

#define WAITERS_MAX 10

#define COMPARED_TO_PARAM \
	{ \
		"compared_to", PARAM_TEXT, \
		    "A time, or a span back such as 7d: ranks by the change since.", \
		    .max = 64 \
	}
#define COMPARED_TO_GUIDE \
	"compared_to is the end of an earlier window of hours_back; the later one then starts no sooner. " \
	"Each row gains change (new, gone, up, down, same, or unknown where a list was cut), difference, ratio and before. " \
	"Totals are compared as rates over each window's covered_seconds. "

#define COUNTED_FROM_GUIDE \
	"Counters are read in passes, so where the first began before the window, totals start at counted_from_at. "

static const struct point_shape statement_points = {
	"calls average_ms temp_bytes", "calls temp_bytes", "calls", "plan_hash"
};

static int
get_top_queries(struct call *call, struct error *e)
{
	const char *order_by = json_get_text(call->args, "order_by");
	/* PostgreSQL counts no CPU time, so only the samples can rank by it. */
	bool sampled = json_get_bool(call->args, "sampled") ||
	    (call->server.engine == ENGINE_POSTGRES &&
	        text_equal(order_by, "cpu"));
	struct ranking ranking = ranking_of_statements(order_by, sampled);

	ranking.database = json_get_text(call->args, "database");
	ranking.query_id = json_get_text(call->args, "query_id");
	call->rests_on = ranking.source;
	answer_set(call, "units",
	    json_string(
	        sampled ? "seconds of session time" : call->tool->units));
	if (answer_ranking(call, &ranking, e) == -1)
		return -1;
	if (sampled || ranking.query_id == NULL)
		return 0;
	if (answer_members(call, &sql_store_tools_statement_history, NULL, e) ==
	    -1)
		return -1;
	points_join(json_object_get(call->answer, "history"), &statement_points,
	    json_number_value(json_object_get(call->answer, "step_seconds")));
	return 0;
}

static int
get_wait_stats(struct call *call, struct error *e)
{
	struct ranking ranking = ranking_of_waits(call->server.engine);
	AUTO_RESULT PGresult *waiters = NULL;

	ranking.wait_type = json_get_text(call->args, "wait_type");
	answer_set(call, "units", json_string(call->tool->units));
	if (answer_ranking(call, &ranking, e) == -1)
		return -1;
	if (json_get_text(call->args, "wait_type") == NULL)
		return 0;
	waiters = call_query(call, &sql_store_tools_load, e,
	    ARG_TEXT("database", NULL), ARG_ID("query_id", 0),
	    ARG_TEXT("order_by", NULL), ARG_INT("limit", WAITERS_MAX));
	if (waiters == NULL)
		return -1;
	answer_set(call, "waiters", json_of_rows(waiters));
	return 0;
}

static const struct param query_params[] = {
	{ "order_by", PARAM_CHOICE, .dflt = "duration",
	    .choices = (const char *const[]){ "duration", "cpu", "calls",
	        "average", "reads", "writes", "temp", "log", NULL } },
	{ "database", PARAM_TEXT },
	{ "query_id", PARAM_ID, "Adds its history." },
	{ "sampled", PARAM_BOOL, "By caller, unfinished ones too." },
	COMPARED_TO_PARAM,
	{ 0 },
};

static const struct param wait_params[] = {
	{ "wait_type", PARAM_TEXT, "Adds who waited for it." },
	COMPARED_TO_PARAM,
	{ 0 },
};

static const struct tool tools[] = {
	{
	    .name = "get_top_queries",
	    .class = TOOL_READ,
	    .summary = "The costliest statements of a window.",
	    .guide =
	        "Totals are the server's own, and count a statement once it ends. " COUNTED_FROM_GUIDE
	        "With sampled they come from Darling's activity samples, which need no extension, name the caller and see what still runs or was cancelled. " POSTGRES_ONLY
	        "PostgreSQL's order by cpu is always sampled. " ANY_ENGINE
	        "Past one hour, each hour and day keeps its 500 longest statements and the first 25 by each other order. "
	        "A statement that several logins ran has logins, the ten costliest, in place of login. "
	        "Darling's own statements are left out, unless query_id names one. " COMPARED_TO_GUIDE
	        "In samples, new means only not sampled before. "
	        "A measure that the engine lacks is null.",
	    .takes = NEEDS_SERVER | TAKES_WINDOW | TAKES_LIMIT,
	    .params = query_params,
	    .check = check_compared_to,
	    .rests_on = "statements",
	    .units = "milliseconds, bytes; reads and writes in 8 kB blocks",
	    .run = get_top_queries,
	    .fields = "@plain wait_type change @name object",
	},
	{
	    .name = "get_wait_stats",
	    .class = TOOL_READ,
	    .summary = "Wait types ranked by time waited in a window.",
	    .guide = COMPARED_TO_GUIDE
	    "average_sessions is how many sessions waited at a time, and compares across windows of any length. " SQLSERVER_ONLY
	    "SQL Server's waits are its own counters, without the idle ones. " COUNTED_FROM_GUIDE
	        POSTGRES_ONLY
	    "PostgreSQL's are sampled, and CPU stands for time not waiting.",
	    .takes = NEEDS_SERVER | TAKES_WINDOW | TAKES_LIMIT,
	    .params = wait_params,
	    .check = check_compared_to,
	    .rests_on = "waits",
	    .units = "seconds, unless a name says otherwise",
	    .run = get_wait_stats,
	    .fields = "@plain wait_type class change",
	},
};
SET_ADD(tool, tools);
