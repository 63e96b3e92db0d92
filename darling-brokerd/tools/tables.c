/* get_table_health: many tables ranked, or one described. */

#include "common/base/text.h"
#include "common/json/pg/rows.h"
#include "darling-brokerd/call/schema_shapes.h"
#include "darling-brokerd/call/tool.h"
#include "sql/store/tools.h"

static json_t *
member_with(const json_t *list, const json_t *wanted, const char *key,
    const char *other_key)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *item = json_array_get(list, i);

		if (text_equal(
		        json_get_text(item, key), json_get_text(wanted, key)) &&
		    text_equal(json_get_text(item, other_key),
		        json_get_text(wanted, other_key)))
			return item;
	}
	return NULL;
}

/* The row of a table that the ranking lacks.  Without the server, it is bare. */
static json_t *
add_row(struct call *call, const json_t *found)
{
	json_t *row =
	    json_pack("{sO sO}", "database", json_object_get(found, "database"),
	        "table", json_object_get(found, "table"));
	json_auto_t *live = NULL;

	if (call->as_of == 0)
		live = call_try_live_read(call, call->server.id, "table_upkeep",
		    json_get_text(found, "database"), row);
	json_object_update(row, json_array_get(live, 0));
	json_array_append_new(json_object_get(call->answer, "rows"), row);
	answer_status(call, "ok");
	return row;
}

static void
describe(struct call *call, const json_t *found)
{
	json_t *description = json_object_get(found, "description"), *index;
	json_t *row =
	    member_with(json_object_get(call->answer, "rows"), found, "database", "table") ?:
	    add_row(call, found);
	size_t i;

	if (json_get_bool(found, "has_changed")) {
		answer_words(call, "message",
		    json_string(
		        "A table that has changed since as_of is not described. get_server_events has its changes until then."));
		return;
	}
	/* The indexes collector adds their sizes and scans. */
	json_array_foreach(json_object_get(description, "indexes"), i, index)
		json_object_update_missing(index,
		    member_with(json_object_get(row, "indexes"), index, "index",
		        "index"));
	json_object_update(row, description);
	json_object_set_new(row, "index_count",
	    json_integer(
	        (json_int_t)json_array_size(json_object_get(row, "indexes"))));
}

static int
get_table_health(struct call *call, struct error *e)
{
	AUTO_RESULT PGresult *found = NULL;

	if (json_get_bool(call->args, "growth") &&
	    answer_members(call, &sql_store_tools_growth, NULL, e) == -1)
		return -1;
	if (call->server.engine != ENGINE_POSTGRES ||
	    json_get_text(call->args, "table") == NULL)
		return answer_from_row(call, e);
	call->rests_on = "tables schema_change";
	if (answer_from_row(call, e) == -1)
		return -1;
	found = call_query(call, &sql_store_tools_table_description, e);
	if (found == NULL)
		return -1;
	for (int i = 0; i < PQntuples(found); i++) {
		json_auto_t *table = json_of_row(found, i);

		describe(call, table);
	}
	if (text_equal(json_get_text(call->answer, "status"), "empty") &&
	    json_is_array(json_object_get(call->answer, "cut_databases")))
		return answer_say(call, "not_collected",
		    "No such table is among those kept, but cut_databases have more. Ask fan_out_query for table_sizes, with its name.");
	return 0;
}

static const struct param table_params[] = {
	{ "database", PARAM_TEXT },
	{ "table", PARAM_TEXT, "Describes it." },
	{ "growth", PARAM_BOOL,
	    "Adds the databases that grew, and when each volume fills." },
	{ "order_by", PARAM_CHOICE, .dflt = "size",
	    .choices = (const char *const[]){ "size", "dead_rows",
	        "scanned_rows", "xid_age", NULL } },
	{ 0 },
};

static const struct tool tools[] = {
	{
	    .name = "get_table_health",
	    .class = TOOL_READ,
	    .summary = "Tables: size," POSTGRES_ONLY
	               " dead rows, vacuum," ANY_ENGINE " scans and indexes.",
	    .guide =
	        "Of cut_databases, only the 500 largest tables and the first by each other measure are ranked. "
	        "A row with partition_count has its partitions' totals. " POSTGRES_ONLY
	        "Scans and written rows are those of the window, and PostgreSQL's alone. " ANY_ENGINE
	        "Sizes, row counts and times are as of measured_at. " POSTGRES_ONLY
	        "On PostgreSQL, growing has the ten tables and indexes that grew most on disk, from hourly readings. "
	        "There, table describes any table or view: its columns, indexes, constraints, triggers, foreign keys in and out, partitions and grants, the week's changes, and its size on each day. "
	        "A foreign key without has_index makes a delete in the table that it refers to read this one whole. " SQLSERVER_ONLY
	        "SQL Server adds the indexes that it misses and how full each identity column is.",
	    .takes = NEEDS_SERVER | TAKES_WINDOW | TAKES_LIMIT,
	    .params = table_params,
	    .query = &sql_store_tools_tables,
	    .members = &sql_store_tools_tables_read,
	    .rests_on = "tables",
	    .units = "bytes, rows; xid_age in transactions",
	    .run = get_table_health,
	    .fields = SCHEMA_PART_FIELDS
	    "@id day first_day @name partitions views volume @plain type phase outlook @name table index name columns *_columns",
	},
};
SET_ADD(tool, tools);
