#include <string.h>

#include "common/db/array/array.h"
#include "common/ipc/call/call.h"
#include "common/proto/collect.h"
#include "common/util/error_codes.h"
#include "darling-brokerd/call/tool.h"
#include "darling-brokerd/core/server_wait.h"
#include "sql/store/call/profile.h"

int
call_count_read(struct call *call, int64_t server_id, struct error *e)
{
	AUTO_RESULT PGresult *verdict = NULL;

	array_add_int(&call->servers_read, server_id);
	if (call->claim.practice)
		return refuse(call, e, "practice",
		    "A practice claim sees only the past, so it cannot read a server live. "
		    "Use the stored history.");
	if (!call->caller->has_profiles)
		return 0;
	verdict = store_query(call->store, &sql_store_call_profile_take_read, e,
	    ARG_ID("server_id", server_id));
	if (verdict == NULL)
		return -1;
	if (row_text(verdict, 0, "refusal") == NULL)
		return 0;
	return refuse(call, e, row_text(verdict, 0, "refusal"), "%s",
	    row_text(verdict, 0, "message"));
}

static int
ask_collector(int64_t server_id, enum frame_type type,
    const struct buf *request, struct buf *reply, int64_t timeout_ms,
    struct error *e)
{
	AUTO_SERVER_WAIT struct server_wait wait = { 0 };

	if (server_wait_begin(&wait, server_id, e) == -1)
		return -1;
	return frame_call(PROCESS_COLLECT, type, request, reply, timeout_ms, e);
}

int
collect_now(int64_t server_id, const char *collector, int64_t timeout_ms,
    struct error *e)
{
	AUTO_BUF struct buf request = { 0 }, reply = { 0 };

	wire_put_int(&request, server_id);
	wire_put_text(&request, collector);
	return ask_collector(
	    server_id, FRAME_COLLECT_NOW, &request, &reply, timeout_ms, e);
}

json_t *
call_live_read(struct call *call, int64_t server_id, const char *read,
    const char *database, const json_t *parameters, struct error *e)
{
	AUTO_FREE char *line =
	    parameters != NULL ? json_line(parameters) : NULL;
	AUTO_BUF struct buf request = { 0 }, reply = { 0 };
	const char *rows;
	struct wire w;

	if (call_count_read(call, server_id, e) == -1)
		return NULL;
	wire_put_int(&request, server_id);
	wire_put_text(&request, read);
	wire_put_text(&request, database);
	wire_put_text(&request, line ?: "{}");
	if (ask_collector(server_id, FRAME_LIVE_READ, &request, &reply,
	        LIVE_READ_TIMEOUT_MS, e) == -1) {
		answer_words(call, "cause", json_text(e->code));
		answer_set(call, "server_message", json_text(e->text));
		error_set(e, ERROR_CALL_NOT_COLLECTED,
		    "The server could not be read just now. "
		    "Stored history may still answer; get_collection_health has more.");
		return NULL;
	}
	w = wire_start(&reply);
	rows = wire_text(&w, FRAME_MAX);
	return wire_end(&w, e) == -1 ? NULL : json_read(rows, strlen(rows), e);
}

json_t *
call_try_live_read(struct call *call, int64_t server_id, const char *read,
    const char *database, const json_t *parameters)
{
	json_auto_t *aside = json_object();
	struct call quiet = *call;
	struct error e;
	json_t *rows;

	quiet.answer = aside;
	rows =
	    call_live_read(&quiet, server_id, read, database, parameters, &e);
	if (rows == NULL && error_is(&e, ERROR_CALL_REFUSED))
		call_journal_refusal(&quiet, quiet.refusal);
	call->servers_read = quiet.servers_read;
	return rows;
}
