/* The one way that a tool is run. */

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/util/error_codes.h"
#include "common/util/value.h"
#include "darling-brokerd/call/disclose.h"
#include "darling-brokerd/call/record.h"
#include "darling-brokerd/opaque/handles.h"
#include "darling-brokerd/request/literals.h"
#include "darling-brokerd/request/shown.h"
#include "darling-brokerd/tuning/permit.h"
#include "sql/store/call.h"

#define JOURNAL_ROW_BYTES 1024 /* with its seal and indexes */
#define JOURNAL_TEXT_BYTES 32768
#define ABOUT_SERVERS (TAKES_SERVER | NEEDS_SERVER | TAKES_WINDOW)

/* The live claims that came with the identity, unless the call names another. */
static const PGresult *
known_claims(const struct call *call)
{
	const PGresult *live = call->incoming->live_claims;

	if (live == NULL || json_get_text(call->args, "claim_id") == NULL)
		return live;
	return PQntuples(live) == 1 &&
	        row_int(live, 0, "claim_id") ==
	            json_get_int(call->args, "claim_id") ?
	    live :
	    NULL;
}

static int
find_claim(struct call *call, struct error *e)
{
	const PGresult *found = known_claims(call);
	AUTO_RESULT PGresult *asked = NULL;

	if (found == NULL) {
		asked = store_query(call->store, &sql_store_call_claim, e,
		    ARG_ID("identity_id", call->caller->identity_id),
		    ARG_TEXT(
		        "claim_id", json_get_text(call->args, "claim_id")));
		found = asked;
	}
	if (found == NULL)
		return -1;
	if (row_text(found, 0, "claim_id") == NULL)
		return 0;
	/* A read without claim_id could show how a practice case ended. */
	if (PQntuples(found) > 1 &&
	    (row_bool(found, 0, "practice") ||
	        row_bool(found, 1, "practice")) &&
	    (call->tool->takes & ABOUT_SERVERS) != 0 && !call->tool->writes)
		return refuse(call, e, "practice",
		    "You hold a practice claim and another. "
		    "Say with claim_id which this call is for.");
	call->has_several_claims = PQntuples(found) > 1;
	if (PQntuples(found) == 1)
		call->claim = (struct claim){
			.id = row_int(found, 0, "claim_id"),
			.live = row_bool(found, 0, "live"),
			.practice = row_bool(found, 0, "practice"),
			.request_id = row_int(found, 0, "request_id"),
			.server_id = row_int(found, 0, "server_id"),
			.pinned_at = row_time(found, 0, "pinned_at"),
			.has_seen_all_alerts =
			    !row_bool(found, 0, "has_unshown_alerts"),
		};
	if (PQntuples(found) == 1 && row_text(found, 0, "server_name") != NULL)
		server_ref_set(&call->claim.server, call->claim.server_id,
		    row_text(found, 0, "server_name"),
		    row_text(found, 0, "engine"));
	return 0;
}

static int
check_permission(struct call *call, struct error *e)
{
	static const char *const lacks[][2] = {
		[TOOL_SETTINGS] = { "not_level_2", "Level 2" },
		[TOOL_ACTION] = { "not_level_3", "Level 3" },
		[TOOL_OPERATOR] = { "not_operator", "an operator" },
	};
	enum tool_class class = call->tool->class;

	if (!tool_is_allowed(call->tool, call->caller))
		return refuse(call, e, lacks[class][0],
		    "This tool is for %s, and your identity is not. "
		    "Say in your report what should be done.",
		    lacks[class][1]);
	/* Today's settings tell how a case ended.  The remediator refuses actions. */
	if (call->claim.practice && call->claim.live &&
	    (class == TOOL_SETTINGS || class == TOOL_OPERATOR) &&
	    (!call->caller->is_operator ||
	        json_get_text(call->args, "claim_id") != NULL))
		return refuse(call, e, "practice",
		    "A practice request is Level 1. "
		    "Say in your report what you would have changed.");
	return 0;
}

static int
check_route_mode(struct call *call, struct error *e)
{
	enum tool_class class = call->tool->class;
	AUTO_RESULT PGresult *barred = NULL;

	if (!call->claim.live ||
	    (class != TOOL_SETTINGS && class != TOOL_ACTION))
		return 0;
	barred = store_query(call->store, &sql_store_call_barred_mode, e,
	    ARG_ID("request_id", call->claim.request_id),
	    ARG_ID("identity_id", call->caller->identity_id));
	if (PQntuples(barred) > 0)
		return refuse(call, e, "data_mode",
		    "A route of this request requires a stricter data mode than yours. "
		    "Say in your report what should be done.");
	return barred != NULL ? 0 : -1;
}

static int
check_reason(struct call *call, struct error *e)
{
	bool action = call->tool->class == TOOL_ACTION;

	if ((!action && (call->tool->takes & TAKES_REASON) == 0) ||
	    (!action && call->caller->is_operator))
		return 0;
	if (json_get_text(call->args, "reason") == NULL)
		return refuse(call, e, "no_reason",
		    "Say why in `reason`, in at most 4096 bytes, and what you measured in `evidence`. "
		    "Both go in the journal.");
	if (json_get_text(call->args, "evidence") == NULL)
		return refuse(call, e, "no_evidence",
		    "Say what you measured in `evidence`, as text of at most 16384 bytes. "
		    "It goes in the journal.");
	return 0;
}

/* What a lapsed claim means for a write is for that tool to say. */
static int
check_claim(struct call *call, struct error *e)
{
	const char *named = json_get_text(call->args, "claim_id");

	if (named != NULL && call->claim.id == 0)
		return refuse(call, e, "claim_not_live",
		    "Claim %s is not yours. "
		    "Pass the claim_id that claim_investigation_request gave you.",
		    named);
	if (named != NULL && !call->claim.live && !call->tool->writes)
		return refuse(call, e, "claim_not_live",
		    "Claim %s has ended. Claim the request again, or read without claim_id.",
		    named);
	return 0;
}

static int
find_server(struct call *call, struct error *e)
{
	const char *name = json_get_text(call->args, "server_name");
	unsigned takes = call->tool->takes;

	if ((takes & NEEDS_SERVER) == 0 &&
	    ((takes & TAKES_SERVER) == 0 || name == NULL))
		return 0;
	return call_find_server(call, name, &call->server, e);
}

static int
set_window(struct call *call, struct error *e)
{
	const char *as_of = json_get_text(call->args, "as_of");
	double hours =
	    json_number_value(json_object_get(call->args, "hours_back"));
	int64_t now = wall_us(), pinned = call->claim.pinned_at;

	if (as_of != NULL && time_parse(as_of, &call->as_of, e) == -1)
		return -1;
	if (pinned != 0 && (call->as_of == 0 || call->as_of > pinned))
		call->as_of = pinned;
	call->window_end = call->as_of != 0 ? MIN(call->as_of, now) : now;
	call->window_start = call->window_end - (int64_t)(hours * HOUR_US);
	call->limit = (int)json_get_int(call->args, "limit") ?: ROWS_DEFAULT;
	return 0;
}

static int
run(struct call *call, const json_t *arguments, struct error *e)
{
	json_auto_t *problems = json_array();
	int wait;

	call->args = arguments_check(call->tool, arguments, problems);
	if (handles_resolve(call, arguments, problems, e) == -1)
		return -1;
	arguments_scrub(call->tool, call->args);
	if (!call->incoming->resumed &&
	    (wait = caller_must_wait(call->caller)) > 0)
		return refuse(call, e, ERROR_RATE_LIMITED,
		    "Your identity may make %d calls a minute. Wait %d s.",
		    call->caller->rate, wait);
	if ((wait = caller_spend_journal(call->caller, 0)) > 0)
		return refuse(call, e, ERROR_RATE_LIMITED,
		    "Your refused calls and your changes have used up your identity's share of the journal. "
		    "Wait %d s, and do not repeat a call that was refused.",
		    wait);
	if (find_claim(call, e) == -1 || check_permission(call, e) == -1 ||
	    check_route_mode(call, e) == -1 || check_reason(call, e) == -1 ||
	    settings_admit(call, e) == -1 ||
	    fail_if_problems(call, problems, e) == -1 ||
	    check_claim(call, e) == -1 || find_server(call, e) == -1 ||
	    set_window(call, e) == -1)
		return -1;

	if (call->server.id != 0)
		answer_set(call, "server_name", json_text(call->server.name));
	call->rests_on = call->tool->rests_on;
	if ((call->tool->run ?: answer_from_row)(call, e) == -1)
		return -1;
	return call->rests_on != NULL && call->server.id != 0 ?
	    answer_coverage(call, call->rests_on, e) :
	    0;
}

static void
answer_early(struct call *call, const struct error *e)
{
	store_rollback(call->store);
	answer_say(call, call_error_status(e), "%s", e->text);
	if (!error_is(e, ERROR_CALL_REFUSED))
		return;
	answer_words(call, "reason", json_string(call->refusal));
	/* A flood of calls must not become a flood of journal rows. */
	if (!text_equal(call->refusal, ERROR_RATE_LIMITED))
		call_journal_refusal(call, call->refusal);
}

/* The journal is kept for good, so no identity may fill it. */
static void
charge_for_journal(const struct call *call)
{
	bool is_journaled = *call->refusal != '\0' ?
	    !text_equal(call->refusal, ERROR_RATE_LIMITED) :
	    call->tool->class == TOOL_ACTION ||
	        (call->tool->takes & TAKES_REASON) != 0;

	if (is_journaled)
		caller_spend_journal(call->caller,
		    JOURNAL_ROW_BYTES +
		        MIN(json_length(call->args), JOURNAL_TEXT_BYTES));
}

/* Drops whatever the tool had gathered. */
static void
answer_error(struct call *call, const struct error *e)
{
	log_warn(
	    "%s for %s: %s", call->tool->name, call->caller->name, e->text);
	store_rollback(call->store);
	call->has_lost_store = error_is(e, ERROR_STORE_DOWN);
	json_object_clear(call->answer);
	answer_status(call, "error");
	answer_set(call, "call_id", json_string(call->id));
	if (error_is(e, ERROR_STORE_DOWN) || call->caller->mode == DATA_FULL)
		answer_say(call, "error",
		    "%s. Try again; if it lasts, tell an administrator.",
		    e->text);
	else
		answer_say(call, "error",
		    "The call failed (%s). Try again; if it lasts, tell an administrator.",
		    e->code);
}

/*
 * A read that cannot be recorded is not answered.  A write has been done and
 * journaled by now, so its caller must still hear of it.
 */
static char *
recorded_answer(struct call *call, const char *literals)
{
	char *text = json_line(call->answer);
	struct error e;

	if (call->incoming->wait_until != 0 || call->has_lost_store ||
	    text_equal(call->refusal, ERROR_RATE_LIMITED) ||
	    call_record(call, text, literals, &e) != -1)
		return text;
	free(text);
	if (call->tool->writes && literals == NULL) {
		log_warn("cannot record %s: %s", call->tool->name, e.text);
		answer_set(call, "citable", json_false());
	} else {
		answer_error(call, &e);
	}
	return json_line(call->answer);
}

char *
tool_execute(const struct tool *tool, const struct caller *caller,
    struct service_call *incoming, const json_t *arguments, bool *is_error)
{
	struct call call = { tool, caller, incoming, incoming->store };
	json_auto_t *declared = json_object();
	json_auto_t *sent = json_object(), *resolved = json_object();
	unsigned char random[CALL_ID_SIZE / 2];
	AUTO_FREE char *literals = NULL;
	struct error e;
	bool failed;
	char *text;

	randombytes_buf(random, sizeof(random));
	sodium_bin2hex(call.id, sizeof(call.id), random, sizeof(random));
	call.answer = json_object();
	call.declared = declared;
	call.sent = sent;
	call.resolved = resolved;
	fields_declare(declared, call.answer, tool->fields);
	answer_status(&call, "ok");
	answer_set(&call, "call_id", json_string(call.id));

	failed = run(&call, arguments, &e) == -1;
	settings_unlock(&call);
	charge_for_journal(&call);
	if (failed && call_error_status(&e) != NULL) {
		answer_early(&call, &e);
		failed = false;
	}
	if (!failed)
		unshown_alerts_announce(&call);
	if (failed || answer_disclose(&call, call.answer, &e) == -1)
		answer_error(&call, &e);
	literals = literals_shown(&call);
	(tool->fit ?: answer_fit)(&call);
	shown_alerts_record(&call);
	text = recorded_answer(&call, literals);
	*is_error = answer_is_error(call.answer);
	json_decref(call.answer);
	json_decref(call.args);
	buf_free(&call.servers_read);
	return text;
}
