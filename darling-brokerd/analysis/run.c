/* When a server is analysed, and with how fresh a reading. */

#include <stdlib.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/ipc/frame.h"
#include "common/ipc/wire.h"
#include "common/proto/collect.h"
#include "darling-brokerd/alert/alert.h"
#include "darling-brokerd/analysis/analysis.h"
#include "darling-brokerd/analysis/causes.h"
#include "darling-brokerd/call/tool.h"
#include "darling-brokerd/core/background_task.h"
#include "darling-brokerd/core/partition.h"
#include "sql/store/analysis.h"

#define TICK_MS 1000
/* The thread's other tasks get their turn this often. */
#define TURN_MS 2000
#define REREAD_MS 4000
/* Other servers wait meanwhile, so rereading gets this part of the thread's time. */
#define REREAD_PART 4

/* A request has all of these read again, and a harm those that show a cause. */
static const struct reread {
	const char *collector;
	bool is_cause;
	/* Among many databases, a request has it read in those that it names. */
	bool visits_databases;
} rereads[] = {
	{ "statements" },
	{ "settings", true },
	{ "schema", true },
	{ "indexes", true, true },
};

/* How long a reread may take now.  Savings are at most two whole ones. */
static int64_t
reread_credit_ms(int64_t spent_ms)
{
	static int64_t paid_ms;
	int64_t now = mono_ms();

	paid_ms = MAX(paid_ms, now - 2LL * REREAD_MS * REREAD_PART) +
	    spent_ms * REREAD_PART;
	return MIN((now - paid_ms) / REREAD_PART, REREAD_MS);
}

/* A reading that does not come in time is done without. */
static void
read_again(struct analysis *a, const PGresult *due)
{
	int64_t began = mono_ms(), credit_ms = reread_credit_ms(0);
	int64_t deadline = began + credit_ms;

	if (credit_ms < REREAD_MS / 4)
		return;
	for (const struct reread *r = rereads;
	     r < rereads + COUNT(rereads) && mono_ms() < deadline; r++) {
		struct error e;

		if ((!r->is_cause && !a->for_request) ||
		    (r->visits_databases &&
		        row_int(due, 0, "databases") > MANY_DATABASES))
			continue;
		if (collect_now(a->server_id, r->collector,
		        deadline - mono_ms(), &e) == -1)
			log_debug("analysis without new %s: %s", r->collector,
			    e.text);
	}
	reread_credit_ms(mono_ms() - began);
	a->window_end = MAX(a->window_end, wall_us());
}

/* Whether some harm may yet be traced to a change that has not been read. */
static bool
wants_a_cause(const struct analysis *a)
{
	FACTS_FOREACH(f, &a->facts)
	if (f->is_harm && f->kind->moved_by != 0 &&
	    cause_root(f)->kind->measure != BY_CHANGE)
		return true;
	return false;
}

static int
analyse(struct store *st, const PGresult *due, struct error *e)
{
	AUTO(analysis_clear)
	struct analysis a = { st, row_int(due, 0, "server_id"),
		row_time(due, 0, "window_start"),
		row_time(due, 0, "window_end"), row_int(due, 0, "step_ms"),
		row_bool(due, 0, "for_request") };
	/* While an alert holds, its first run has looked for the cause. */
	bool may_read =
	    row_bool(due, 0, "answers") && !row_bool(due, 0, "is_alerting");

	if (may_read && a.for_request)
		read_again(&a, due);
	if (analysis_gather(&a, e) == -1)
		return -1;
	if (may_read && !a.for_request && wants_a_cause(&a)) {
		read_again(&a, due);
		if (analysis_gather(&a, e) == -1)
			return -1;
	}
	if (analysis_store(&a, e) == -1)
		return -1;
	return store_do(st, &sql_store_analysis_announce, e,
	    ARG_ID("server_id", a.server_id),
	    ARG_INT("window_end_us", a.window_end));
}

/*
 * Analyses that server, or with 0 the one that is most due.  Returns whether
 * there was one, or -1.  A run that fails is recorded as one, so that it cannot
 * starve the others.
 */
static int
analyse_next(struct store *st, int64_t departed, struct error *e)
{
	AUTO_RESULT PGresult *due = store_query(st, &sql_store_analysis_due, e,
	    ARG_INT("token", partition_token()), ARG_ID("departed", departed),
	    ARG_INT("interval_ms", config_number("broker.analysis_interval")),
	    ARG_INT("cooldown_ms", config_number("broker.alert_cooldown")));

	if (due == NULL || PQntuples(due) == 0)
		return due == NULL ? -1 : 0;
	if (analyse(st, due, e) != -1)
		return 1;
	log_warn("analysis: %s", e->text);
	if (store_do(st, &sql_store_analysis_failed, e,
	        ARG_ID("server_id", row_int(due, 0, "server_id")),
	        ARG_TIME("window_end", row_time(due, 0, "window_end"))) == -1)
		return -1;
	return 1;
}

static int
analyse_due(struct store *st, UNUSED const char *payload, struct error *e)
{
	int64_t deadline = mono_ms() + TURN_MS;
	int found;

	while ((found = analyse_next(st, 0, e)) == 1 && mono_ms() < deadline)
		continue;
	return found == -1 ? -1 : 0;
}

/* The collector names a server after each round of a burst. */
static int
analyse_departed(struct store *st, const char *notice, struct error *e)
{
	int64_t server_id = notice != NULL ? strtoll(notice, NULL, 10) : 0;

	if (server_id == 0 || !partition_has(server_id))
		return 0;
	return analyse_next(st, server_id, e) == -1 ? -1 : 0;
}

/* A notice that is lost is made up for by the next run's. */
static int
judge_findings(struct store *st, const char *notice, struct error *e)
{
	char *rest = NULL;
	int64_t server_id = notice != NULL ? strtoll(notice, &rest, 10) : 0;

	if (server_id == 0 || !partition_has(server_id))
		return 0;
	return alerts_evaluate(
	    st, server_id, ANALYSIS_PASS, strtoll(rest, NULL, 10), e);
}

static const struct background_task tasks[] = {
	{ "analysis alerts", THREAD_ALERTS, 0, "analysis", judge_findings },
	{ "analysis of a burst", THREAD_SLOW, 0, "departure",
	    analyse_departed },
	{ "analysis", THREAD_SLOW, TICK_MS, "request", analyse_due,
	    .gathers = true },
};
SET_ADD(background_task, tasks);
