/*
 * A tool is one row, declared with SET_ADD(tool, rows).  Its MCP schema,
 * argument checks, permission and manual entry all come from that row.
 */
#pragma once

#include "common/base/engine.h"
#include "common/base/text.h"
#include "common/json/json.h"
#include "common/util/error_codes.h"
#include "common/util/set.h"
#include "darling-brokerd/auth/caller.h"
#include "darling-brokerd/call/engines.h"
#include "darling-brokerd/call/shapes.h"

#define CALL_ID_SIZE 17
#define ANSWER_MAX 48000
#define ROWS_DEFAULT 200

enum param_type {
	PARAM_TEXT, /* max is its length in bytes, 1024 unless given */
	PARAM_ID,   /* 64 bits, as a string; a JSON number is taken too */
	PARAM_INT,
	PARAM_NUMBER, /* min and max apply unless both are 0 */
	PARAM_AMOUNT, /* a number; kept as text, for parse_amount() */
	PARAM_BOOL,
	PARAM_TIME,
	PARAM_CHOICE,
	PARAM_SCALAR,  /* a string; a number, boolean or null is taken as it is
	                */
	PARAM_LIST,    /* of strings; max is their count, 100 unless given */
	PARAM_OBJECT,  /* of fields, or without them of anything */
	PARAM_OBJECTS, /* a list of those */
};

/* A list of them ends in a zeroed row. */
struct param {
	const char *name;
	enum param_type type;
	const char *help;
	bool required;
	bool clearable; /* "" is passed on, rather than taken as omitted */
	bool
	    unrecorded; /* it may hold a secret: no journal row or receipt has it */
	bool keeps_handles; /* see opaque/handles.h */
	int64_t min, max;
	const char *dflt;
	const char *const *choices;
	const struct param *fields;
};

/* In the order of tools/list. */
enum tool_class {
	TOOL_LOOP,
	TOOL_READ,
	TOOL_SETTINGS, /* Level 2, or an operator */
	TOOL_ACTION,   /* Level 3 */
	TOOL_OPERATOR,
};

/* Arguments that many tools share, and that the executor acts on. */
enum {
	TAKES_SERVER = 1 << 0, /* server_name */
	NEEDS_SERVER = 1 << 1, /* the same; without it, the claim's server */
	TAKES_WINDOW = 1 << 2, /* hours_back and as_of */
	TAKES_AS_OF = 1 << 3,
	TAKES_LIMIT = 1 << 4,
	TAKES_REASON = 1 << 5, /* reason and evidence; see below */
	LISTED_FIRST = 1 << 6,
};

struct call;

/*
 * A statement is given each argument as :name (NULL if omitted; a list or an
 * object as JSON), and :server_id, :window_start, :window_end, :as_of (NULL
 * for now), :limit (one more than was asked for, to tell a cut), :claim_id,
 * :request_id (unless it is an argument), :identity_id, :caller_level,
 * :is_operator, :actor and :data_mode.  It sees only the rows of the caller's
 * servers: see sql/routines/scope.sql.
 *
 * A TOOL_SETTINGS tool that takes a reason, and any TOOL_ACTION, is refused
 * and journaled without reason and evidence, which an operator's settings
 * may leave out.  One that writes settings does so through tuning/permit.h.  For an
 * action the executor checks nothing else: the remediator does.
 */
struct tool {
	const char *name;
	enum tool_class class;
	/* These two, and a parameter's help, may have parts marked as in engines.h. */
	const char *summary; /* for tools/list, where bytes are scarce */
	const char *guide;   /* more, for get_tool_guide and the manual */
	unsigned takes;
	const struct param *params;
	bool writes, destroys;
	const char *fields; /* of its answer; see policy/fields.h */

	/*
	 * The sources of its answer, from sql/routines/sources.sql.  While one cannot
	 * be seen, the answer lists it and is "not_collected" in place of "empty".
	 */
	const char *rests_on;

	/* Without run, the answer is made from these. */
	const struct sql *query;   /* "rows" */
	const struct sql *members; /* one row, whose columns join the answer */
	const char *units;

	/* Adds to the problems what no single parameter's row can say. */
	void (*check)(const json_t *args, json_t *problems);

	/*
	 * Fills the answer.  A failure with an ERROR_CALL_ code becomes that status,
	 * with the error's text as its message and what the answer already has.
	 * Any other becomes the status "error" alone.
	 */
	int (*run)(struct call *, struct error *);

	/* Brings the answer, once masked, within a budget of its own. */
	void (*fit)(struct call *);
};

struct server_ref {
	int64_t id; /* 0 for none */
	char name[LABEL_SIZE];
	enum engine engine;
};

/* The claim that was named if it is the caller's, else its only live one. */
struct claim {
	int64_t id; /* 0 for none */
	bool live, practice;
	int64_t request_id, server_id;
	int64_t pinned_at; /* no read may see past this; or 0 */

	/* Only in a claim that this call made or renewed. */
	int level; /* the lower of the request's and the caller's */

	/* These are as the call began, and unset in a claim that it made. */
	struct server_ref server; /* unless it was removed */
	bool has_seen_all_alerts;
};

struct call {
	const struct tool *tool;
	const struct caller *caller;
	struct service_call *incoming;
	struct store *store;
	char id[CALL_ID_SIZE];
	json_t *args; /* checked, in their proper types, with defaults */
	json_t *sent, *resolved; /* sets of texts: see opaque/names.h */
	struct server_ref server;
	struct buf servers_read; /* live, as an array of ids */
	struct claim claim;
	int64_t window_start, window_end, as_of;
	int limit;
	const char *rests_on; /* the tool's, unless its run narrows them */
	json_t *answer;
	json_t *declared; /* the parts of the answer with fields of their own */
	char refusal[ERROR_CODE_MAX]; /* the reason that refuse() was given */
	bool has_several_claims;      /* and the call names none */
	bool keep_receipt;            /* whether or not a report cites it */
	bool has_lost_store;          /* so its error cannot be recorded */
	bool settings_locked;         /* see tuning/permit.h */
};

/* table.c */
const struct tool *tool_named(const char *name);
const struct tool *tool_find(const char *name, const struct caller *,
    struct error *); /* or the nearest name that the caller is shown */
const struct tool *const *tools_in_order(void); /* ends in NULL */
bool tool_is_allowed(const struct tool *, const struct caller *);

/* Its own parameters and then the shared, one at a time; NULL at the end. */
const struct param *tool_param(const struct tool *, size_t index);
bool tool_has_param(const struct tool *, const char *name);

/* schema.c */
json_t *tool_describe(const struct tool *, unsigned engines);

/* arguments.c: the checked copy, with a line in problems for each fault. */
json_t *arguments_check(
    const struct tool *, const json_t *sent, json_t *problems);

/* Takes passwords and keys out of what a tool that writes would store. */
void arguments_scrub(const struct tool *, json_t *args);
void arguments_scrub_texts(json_t *); /* whatever the tool */

/* A copy of checked arguments, without those that are unrecorded. */
json_t *arguments_to_record(const struct tool *, const json_t *args);

void problem_add(json_t *problems, const char *field, const char *format, ...)
    PRINTF(3, 4);

/* execute.c: runs a tool, and returns its answer's text for the caller to free. */
char *tool_execute(const struct tool *, const struct caller *,
    struct service_call *, const json_t *arguments, bool *is_error);

/*
 * answer.c.  Those that set the status return 0, for a tool to return.  The
 * status is "ok" unless one of them is called.
 */
void answer_set(struct call *, const char *key, json_t *value); /* takes it */
void answer_words(
    struct call *, const char *key, json_t *value); /* Darling's */
int answer_status(struct call *, const char *status);
int answer_say(struct call *, const char *status, const char *format, ...)
    PRINTF(3, 4);
void answer_candidates(
    struct call *, const PGresult *, const char *column, int most);
bool answer_is_error(const json_t *answer);

/* Rewrites an object of the answer as the caller's data mode allows. */
int answer_disclose(struct call *, json_t *object, struct error *) MUST_CHECK;

/* Fails as ERROR_CALL_REFUSED.  The executor rolls back, and journals why. */
#define refuse(call, e, reason, ...) \
	(text_copy((call)->refusal, reason, sizeof((call)->refusal)), \
	    fail_as(e, ERROR_CALL_REFUSED, __VA_ARGS__))
void call_journal_refusal(struct call *, const char *reason);

int fail_if_problems(
    struct call *, json_t *problems, struct error *) MUST_CHECK;

/* Offers the nearest name, or without one gives the advice. */
int fail_unknown(struct error *, const char *what, const char *name,
    const char *nearest, const char *advice);

/* The status that an ERROR_CALL_ code stands for, or NULL. */
const char *call_error_status(const struct error *);

/* fit.c: cuts each string to bytes and each list to items, marking the cuts. */
bool json_shorten(json_t *, size_t bytes, size_t items);
void answer_fit(struct call *);

/* query.c: a statement with the call's parameters and any more. */
PGresult *call_run(struct call *, const struct sql *, const struct arg *more,
    struct error *) MUST_CHECK;
#define call_query(call, sql, e, ...) call_run(call, sql, ARGS(__VA_ARGS__), e)

/*
 * Its rows under key, with "truncated", and "empty" if there are none.  Where
 * rows differ in their fields, a JSON column named whole_row is the row.
 */
int answer_rows(struct call *, const char *key, const struct sql *,
    const struct arg *more, struct error *) MUST_CHECK;

/* Its one row's columns, each as a member of the answer. */
int answer_members(struct call *, const struct sql *, const struct arg *more,
    struct error *) MUST_CHECK;

/* What a tool without run does. */
int answer_from_row(struct call *, struct error *) MUST_CHECK;

/*
 * coverage.c: adds the window really covered, its gaps and the sources unseen.
 * The executor does so for call->rests_on, unless the tool has called this.
 */
int answer_coverage(
    struct call *, const char *sources, struct error *) MUST_CHECK;

/*
 * If the server, or with 0 every server, yields none of the sources, sets a
 * remedy that the caller frees.  Else that is NULL.
 */
int sources_absent(struct call *, int64_t server_id, const char *sources,
    char **remedy, struct error *) MUST_CHECK;

/* Runs a pass for each source that may have been set up a moment ago. */
int sources_recheck(struct call *, int64_t server_id, const char *sources,
    struct error *) MUST_CHECK;

/* server.c: by name, or without one the claim's server. */
void server_ref_set(
    struct server_ref *, int64_t id, const char *name, const char *engine);
int call_find_server(struct call *, const char *name, struct server_ref *,
    struct error *) MUST_CHECK;

/*
 * live.c: counts one read of a server against its profiles.  A tool that
 * sends the collector a frame of its own must pass this first.
 */
int call_count_read(
    struct call *, int64_t server_id, struct error *) MUST_CHECK;

/*
 * live.c: asks the collector to read a server now; see common/proto/collect.h.  Every
 * live read passes here.  A server that cannot be read is ERROR_CALL_NOT_COLLECTED.
 */
json_t *call_live_read(struct call *, int64_t server_id, const char *read,
    const char *database, const json_t *parameters, struct error *) MUST_CHECK;

/* live.c: the same, for rows that the answer can do without, and so is not told of. */
json_t *call_try_live_read(struct call *, int64_t server_id, const char *read,
    const char *database, const json_t *parameters);

/* live.c: runs one pass of a collector, and returns once it is stored. */
int collect_now(int64_t server_id, const char *collector, int64_t timeout_ms,
    struct error *) MUST_CHECK;
