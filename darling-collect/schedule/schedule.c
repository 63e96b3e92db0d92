#include <stdlib.h>

#include "common/base/clock.h"
#include "common/config/config.h"
#include "common/util/error_codes.h"
#include "common/util/error_copy.h"
#include "darling-collect/loop.h"
#include "darling-collect/schedule/burst.h"
#include "darling-collect/schedule/pass.h"
#include "darling-collect/schedule/schedule.h"
#include "darling-collect/store/writer.h"

#define WAITERS_MAX 64

#define FOREACH_COLLECTION(c, set) \
	for (struct collection * (c) = (set)->list; \
	     (c) < (set)->list + (set)->count; (c)++)

struct schedule {
	struct collection_set *set;
	struct burst burst;
	uint64_t server_start; /* as it was when the last pass ended */
	struct interval_timer {
		struct schedule *schedule;
		struct event *event;
		int64_t due_ms;
	} timers[INTERVAL_COUNT];
};

/* Signing in takes milliseconds of CPU, so a fleet does not do it at once. */
static const int stagger_ms[INTERVAL_COUNT] = { 20, 113, 587, 1009 };

/*
 * When a sample fails for one of these causes, every collector would.  A single
 * statement can meet the last three, so there the pass's report decides.
 */
static const struct {
	const char *cause;
	bool needs_person; /* so it is retried only every retry_interval */
	bool may_be_own;
} server_failures[] = {
	{ ERROR_UNREACHABLE },
	{ ERROR_NO_FREE_CONNECTION },
	{ ERROR_SIGN_IN, true },
	{ ERROR_TLS, true },
	{ ERROR_SECRET, true },
	{ ERROR_TIMEOUT, false, true },
	{ ERROR_PERMISSION, true, true },
	{ ERROR_NOT_SUPPORTED, true, true },
};

/* Starts a pass if one can start, and otherwise leaves the collection due. */
static void
run(struct collection *c)
{
	const struct server *s = c->set->server;
	bool is_activity = c->collector->interval == INTERVAL_ACTIVITY;
	const struct collector *row;

	c->is_due = !is_activity;
	if (c->is_running)
		return;
	if (s->unusable != NULL || (s->down != NULL && !is_activity)) {
		if (is_activity || c->has_run)
			collection_fail(c, s->unusable ?: s->down);
		waiters_wake(&c->waiters, s->unusable ?: s->down);
		return;
	}
	if (collection_is_resting(c))
		return;
	if (!s->is_identified) {
		if (is_activity)
			collection_start(c, NULL);
		return;
	}
	row = collector_for(s, c->collector->name);
	if (row != NULL && row->per_database &&
	    c->set->history.databases == NULL)
		return;
	c->is_due = false;
	if (row != NULL)
		collection_start(c, row);
	else
		collection_skip(c);
}

static void
run_due(const struct collection_set *set)
{
	FOREACH_COLLECTION(c, set)
	if (c->is_due && writer_keeps_up())
		run(c);
}

static void
set_due(struct interval_timer *t, int64_t due_ms)
{
	t->due_ms = due_ms;
	timer_set(t->event, due_ms - mono_ms());
}

static void
activity_failed(
    struct schedule *sch, const struct results *r, const struct error *e)
{
	struct server *s = sch->set->server;

	for (size_t i = 0; i < COUNT(server_failures); i++) {
		if (!error_is(e, server_failures[i].cause))
			continue;
		if (!server_failures[i].may_be_own ||
		    r->report.is_server_failure) {
			s->down = error_copy(e);
			s->is_identified = false;
			server_drain(s, e);
		}
		if (server_failures[i].needs_person)
			set_due(&sch->timers[INTERVAL_ACTIVITY],
			    mono_ms() +
			        MAX(s->activity_ms,
			            config_number("collect.retry_interval")));
	}
}

static void
activity_ended(
    struct schedule *sch, const struct results *r, const struct error *e)
{
	struct interval_timer *t = &sch->timers[INTERVAL_ACTIVITY];
	struct server *s = sch->set->server;

	free(s->down);
	s->down = NULL;
	s->is_in_doubt = e != NULL;
	s->is_silent = e != NULL && error_is(e, ERROR_TIMEOUT);
	if (r->has_new_identity)
		FOREACH_COLLECTION(c, sch->set)
	c->is_due |= c->collector->interval == INTERVAL_MINUTE;
	if (e != NULL) {
		activity_failed(sch, r, e);
		if (s->down != NULL || !s->is_identified)
			return;
	}
	if (r->resample_ms != 0 && mono_ms() + r->resample_ms < t->due_ms)
		set_due(t, mono_ms() + r->resample_ms);
	FOREACH_COLLECTION(c, sch->set)
	c->is_due |= c->repeat_at_ms != 0 && c->repeat_at_ms <= mono_ms();
	run_due(sch->set);
}

/* A restart may have changed anything, so every collector becomes due. */
static void
note_restart(struct schedule *sch, const struct collection *ended)
{
	uint64_t start = sch->set->server->start;

	if (sch->server_start != 0 && sch->server_start != start)
		FOREACH_COLLECTION(c, sch->set)
	c->is_due |= c != ended && !c->is_running &&
	    c->collector->interval != INTERVAL_ACTIVITY;
	sch->server_start = start;
}

static void
on_ended(struct collection *c, const struct results *r, const struct error *e)
{
	struct collection_set *set = c->set;

	/* A moment's trouble must not cost an hour, so there is one retry. */
	c->wants_retry = e != NULL && !c->is_retry &&
	    c->collector->interval > INTERVAL_MINUTE &&
	    (error_is(e, ERROR_TIMEOUT) || error_is(e, ERROR_UNREACHABLE));
	c->is_retry = false;
	note_restart(set->owner, c);
	for (const char *const *name = r->run_after; name && *name; name++) {
		struct collection *other = collection_named(set, *name);

		if (other != NULL && !other->is_running)
			run(other);
	}
	if (c == &set->list[COLLECTION_ACTIVITY])
		activity_ended(set->owner, r, e);
	else if (c == &set->list[COLLECTION_DATABASES] && e == NULL)
		run_due(set);
	if (c->waiters != NULL || (c->is_due && set->server->down == NULL))
		run(c);
	burst_advance(&((struct schedule *)set->owner)->burst);
}

static void
on_interval(UNUSED int fd, UNUSED short events, void *arg)
{
	struct interval_timer *t = arg;
	const struct collection_set *set = t->schedule->set;
	enum interval interval = t - t->schedule->timers;
	int64_t ms = interval_ms(set->server, interval), now = mono_ms();

	set_due(t, t->due_ms + ms > now ? t->due_ms + ms : now + ms);
	FOREACH_COLLECTION(c, set)
	{
		bool is_retry = c->wants_retry && interval == INTERVAL_MINUTE;

		if ((c->is_running && !c->is_peeking) ||
		    (c->collector->interval != interval && !is_retry))
			continue;
		c->is_retry = is_retry;
		c->wants_retry = false;
		run(c);
	}
}

struct schedule *
schedule_start(struct server *s, json_t *watermarks)
{
	static const struct collection_events events = { on_ended, run };
	static int64_t free_at[INTERVAL_COUNT];
	struct schedule *sch = xcalloc(1, sizeof(*sch));
	int64_t now = mono_ms();

	sch->set = collection_set_new(s, watermarks, &events, sch);
	burst_start(&sch->burst, sch->set, run);
	for (size_t interval = 0; interval < INTERVAL_COUNT; interval++) {
		struct interval_timer *t = &sch->timers[interval];
		int64_t delay = MAX(free_at[interval] - now, 0);

		free_at[interval] = now + delay + stagger_ms[interval];
		*t = (struct interval_timer){ sch, timer_new(on_interval, t) };
		set_due(t, now + delay % interval_ms(s, interval));
	}
	return sch;
}

void
schedule_stop(struct schedule *sch, const struct error *e)
{
	FOREACH_COLLECTION(c, sch->set)
	waiters_wake(&c->waiters, e);
	for (size_t interval = 0; interval < INTERVAL_COUNT; interval++)
		event_free(sch->timers[interval].event);
	burst_stop(&sch->burst);
	collection_set_release(sch->set);
	free(sch);
}

/* A server that is new to a fleet may still await its staggered first passes. */
void
schedule_for_request(struct schedule *sch, json_t *databases)
{
	bool has_many = collection_set_has_many_databases(sch->set);

	FOREACH_COLLECTION(c, sch->set)
	{
		if (!c->collector->on_request && c->has_run)
			continue;
		if (has_many && c->has_run && c->collector->per_database) {
			c->only = c->only ?: json_object();
			json_object_update(c->only, databases);
		}
		run(c);
	}
}

int
schedule_now(
    struct schedule *sch, const char *name, struct waiter *w, struct error *e)
{
	struct collection *c = collection_named(sch->set, name);
	size_t waiting = 0;

	if (c == NULL)
		return fail_as(e, ERROR_NOT_FOUND,
		    "this engine has no collector named \"%.64s\"", name);
	for (struct waiter *other = c->waiters; other; other = other->next)
		waiting++;
	if (waiting >= WAITERS_MAX)
		return fail_as(e, ERROR_BUSY,
		    "too many callers wait for this collector; try again");
	w->next = c->waiters;
	c->waiters = w;
	run(c);
	return 0;
}
