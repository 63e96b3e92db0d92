#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/json/pg/rows.h"
#include "common/sqltext/lexer.h"
#include "darling-brokerd/alert/alert.h"
#include "darling-brokerd/brief/brief.h"
#include "darling-brokerd/call/disclose.h"
#include "darling-brokerd/opaque/handles.h"
#include "sql/store/brief.h"
#include "sql/store/brief/practice.h"

#define LEAD_IN_US (15 * 60 * 1000000LL)

SET_DECLARE(brief_part);

static const struct brief_part **ordered;

static int
compare(const void *a, const void *b)
{
	return (*(const struct brief_part *const *)a)->place -
	    (*(const struct brief_part *const *)b)->place;
}

static void
put_in_order(void)
{
	size_t count = 0;

	SET_FOREACH(brief_part, part) {
		ordered = xreallocarray(ordered, count + 2, sizeof(void *));
		ordered[count++] = part;
		ordered[count] = NULL;
	}
	if (count > 0)
		qsort(ordered, count, sizeof(void *), compare);
}

const struct brief_part *const *
brief_parts(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, put_in_order);
	return ordered;
}

static PGresult *
brief_query(struct brief *b, const struct sql *sql, struct error *e)
{
	return call_query(b->call, sql, e,
	    ARG_ID("alert_id", json_get_int(b->request, "alert_id")));
}

int
brief_add_members(struct brief *b, const struct sql *sql,
    const struct arg *more, struct error *e)
{
	AUTO_RESULT PGresult *result = call_run(b->call, sql, more, e);

	for (int column = 0;
	     PQntuples(result) > 0 && column < PQnfields(result); column++)
		if (!PQgetisnull(result, 0, column))
			json_object_set_new(b->body, PQfname(result, column),
			    json_of_cell(result, 0, column));
	return result != NULL ? 0 : -1;
}

static int
add_part(struct brief *b, const struct brief_part *part, struct error *e)
{
	AUTO_RESULT PGresult *result = NULL;

	if (b->call->claim.practice && !part->per_claim)
		return 0;
	if (part->per_claim)
		json_object_del(b->body, part->name);
	else if (json_object_get(b->body, part->name) != NULL)
		return 0;
	if (part->needs != NULL && !json_get_bool(b->request, part->needs))
		return 0;
	if (part->fill != NULL)
		return part->fill(b, e);
	if (part->members != NULL)
		return brief_add_members(b, part->members,
		    ARGS(ARG_ID(
		        "alert_id", json_get_int(b->request, "alert_id"))),
		    e);
	if ((result = brief_query(b, part->rows, e)) == NULL)
		return -1;
	if (PQntuples(result) == 0)
		return 0;
	return json_object_set_new(b->body, part->name, json_of_rows(result));
}

static int
read_request(struct brief *b, struct error *e)
{
	struct call *call = b->call;
	AUTO_RESULT PGresult *found =
	    call_query(call, &sql_store_brief_request, e);

	if (found == NULL)
		return -1;
	b->request = json_of_row(found, 0);
	call->server.id = call->claim.server_id;
	call->server.engine = text_equal(row_text(found, 0, "engine"),
	                          engine_names[ENGINE_SQLSERVER]) ?
	    ENGINE_SQLSERVER :
	    ENGINE_POSTGRES;
	text_copy(call->server.name, row_text(found, 0, "server_name") ?: "",
	    sizeof(call->server.name));
	call->as_of = call->claim.pinned_at;
	call->window_end = call->as_of ?: wall_us();
	call->window_start = row_time(found, 0, "began_at") - LEAD_IN_US;
	return 0;
}

/* The brief that the case's own agent got, which cannot know the outcome. */
static int
replay(struct brief *b, struct error *e)
{
	AUTO_RESULT PGresult *found =
	    call_query(b->call, &sql_store_brief_practice_brief, e);
	json_auto_t *kept = NULL;

	if (found == NULL)
		return -1;
	if (PQntuples(found) == 0)
		return fail(e, "the case's brief is no longer kept");
	kept = json_of_row(found, 0);
	if (row_int(found, 0, "handles_of") != 0 &&
	    handles_restore(b->call->store, row_int(found, 0, "handles_of"),
	        json_object_get(kept, "brief"), e) == -1)
		return -1;
	json_object_update_missing(b->body, json_object_get(kept, "brief"));
	return json_object_update(b->body, json_object_get(kept, "changes"));
}

static void
note_unavailable(struct brief *b, const char *part, const struct error *e)
{
	log_warn("the brief's %s: %s", part, e->text);
	if (json_object_get(b->body, "unavailable") == NULL)
		json_object_set_new(b->body, "unavailable", json_array());
	json_array_append_new(json_object_get(b->body, "unavailable"),
	    json_pack("{ss ss}", "part", part, "why",
	        "It could not be read. Claim again with your claim_id to retry."));
}

/* By name, since a practice brief has parts that were not made just now. */
static void
declare_fields(struct brief *b)
{
	json_t *declared = b->call->declared, *member;
	const char *key;
	size_t i;

	json_object_foreach(b->body, key, member)
		SET_FOREACH(brief_part, part)
			if (text_equal(key, part->name) ||
			    word_in(key, strlen(key), part->also_fills ?: ""))
				fields_declare(declared, member, part->fields);
	alert_declare(declared, b->body, json_get_text(b->request, "metric"));
	json_array_foreach(json_object_get(b->body, "alerts"), i, member)
		alert_declare(
		    declared, member, json_get_text(member, "metric_name"));
}

json_t *
brief_make(struct call *call)
{
	struct brief b = { call,
		.body = json_pack("{si ss}", "brief_format", BRIEF_FORMAT,
		    "call_id", call->id) };
	struct error e;

	if (read_request(&b, &e) == -1 ||
	    (call->claim.practice && replay(&b, &e) == -1)) {
		note_unavailable(&b, "request", &e);
		json_decref(b.request);
		return b.body;
	}
	for (const struct brief_part *const *p = brief_parts(); *p != NULL; p++)
		if (add_part(&b, *p, &e) == -1) {
			note_unavailable(&b, (*p)->name, &e);
			if (error_is(&e, ERROR_STORE_DOWN))
				break;
		}
	brief_say_once(b.body, call->server.engine);
	declare_fields(&b);
	json_decref(b.request);
	return b.body;
}
