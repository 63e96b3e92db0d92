/* Finds what a call names, and reads a plan from wherever it is to be had. */

#include "common/base/text.h"
#include "common/json/pg/rows.h"
#include "common/util/error_codes.h"
#include "darling-brokerd/plans/query.h"
#include "sql/store/plans.h"

struct plan_source
plan_source_of(struct call *call, bool may_be_live)
{
	return (struct plan_source){ call->store, call->server.id, call->as_of,
		may_be_live && !call->claim.practice ? call : NULL };
}

json_t *
source_read_live(const struct plan_source *source, const char *read,
    const char *database, json_t *parameters)
{
	json_auto_t *owned = parameters;

	if (source->live == NULL)
		return NULL;
	return call_try_live_read(
	    source->live, source->server_id, read, database, owned);
}

json_t *
source_plan(const struct plan_source *source, const char *database,
    int64_t plan_id, const char *plan_hash, struct error *e)
{
	AUTO_RESULT PGresult *kept = store_query(source->store,
	    &sql_store_plans_xml, e, ARG_ID("server_id", source->server_id),
	    ARG_TEXT("database", database), ARG_ID("plan_id", plan_id),
	    ARG_TEXT("plan_hash", plan_hash));
	json_auto_t *rows = NULL;

	if (kept == NULL)
		return NULL;
	if (PQntuples(kept) > 0)
		return json_of_row(kept, 0);
	if (plan_id != 0)
		rows = source_read_live(source, "stored_plan", database,
		    json_pack("{so}", "plan_id", json_id(plan_id)));
	return json_incref(json_array_get(rows, 0)) ?: json_object();
}

int
call_find_database(struct call *call, struct error *e)
{
	AUTO_RESULT PGresult *found = NULL;

	if (json_get_text(call->args, "database") == NULL)
		return 0;
	if ((found = call_query(call, &sql_store_plans_database, e)) == NULL)
		return -1;
	if (PQntuples(found) == 0)
		return fail_as(e, ERROR_CALL_NOT_FOUND,
		    "Darling has seen no database of that name on this server. "
		    "Leave database out, or see get_collection_health.");
	json_object_set_new(
	    call->args, "database", json_text(row_text(found, 0, "name")));
	return 0;
}

int
call_find_query(struct call *call, bool *is_known, struct error *e)
{
	AUTO_RESULT PGresult *found = NULL;

	if (call_find_database(call, e) == -1)
		return -1;
	found = call_query(call, &sql_store_plans_find, e,
	    ARG_TEXT("plan_id", json_get_text(call->args, "plan_id")));
	if (found == NULL)
		return -1;
	if (PQntuples(found) > 1) {
		answer_set(call, "candidates", json_of_rows(found));
		return fail_as(e, ERROR_CALL_AMBIGUOUS,
		    "That could be several queries. "
		    "Pass the database and query_id of one of the candidates.");
	}
	if ((*is_known = PQntuples(found) == 1))
		json_object_update_new(call->args, json_of_row(found, 0));
	return 0;
}

int
call_needs_plans(struct call *call, struct error *e)
{
	if (call->server.engine == ENGINE_SQLSERVER)
		return 0;
	return fail_as(e, ERROR_CALL_NOT_COLLECTED,
	    "PostgreSQL forces no plans. get_plan shows them, and get_query_store_regressions and get_query_store_query_history compare a statement with its own past.");
}

int
answer_query_stores(struct call *call, struct error *e)
{
	const json_t *closed;

	if (answer_members(call, &sql_store_plans_stores, NULL, e) == -1)
		return -1;
	closed = json_object_get(call->answer, "not_recording");
	if (json_array_size(closed) == 0 ||
	    !text_equal(json_get_text(call->answer, "status"), "empty"))
		return 0;
	if (json_get_int(call->answer, "databases_recording") > 0)
		return answer_say(call, "empty",
		    "Nothing was found where Query Store records. "
		    "It is off or read-only in the databases under not_recording.");
	return answer_say(call, "not_collected",
	    "%s An empty answer therefore proves nothing; see not_recording, and get_top_queries for the plan cache.",
	    json_array_size(closed) == 1 ?
	        json_get_text(json_array_get(closed, 0), "message") :
	        "Query Store is off or read-only in every database.");
}

int
answer_copy_coverage(struct call *call, struct error *e)
{
	if (answer_members(call, &sql_store_plans_coverage, NULL, e) == -1 ||
	    answer_query_stores(call, e) == -1)
		return -1;
	if (!json_get_bool(call->answer, "window_was_read") &&
	    text_equal(json_get_text(call->answer, "status"), "empty"))
		return answer_say(call, "not_collected",
		    "Query Store has not been read for this time; see get_collection_health.");
	return 0;
}
