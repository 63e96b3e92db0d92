#include <math.h>

#include "common/base/clock.h"
#include "common/config/config.h"
#include "darling-collect/schedule/burst.h"
#include "darling-collect/store/writer.h"
#include "sql/store/collect.h"

/* Times are in seconds, and stretch and shrink with collect.minute_interval. */
#define ROUND 5
#define CROWDED_ROUND 15
#define ROUND_WITHOUT_CREDIT 20
#define ROUND_WITHOUT_PLACE 40
#define SLOW_ROUND 30
#define BURST 45 /* after the last departure */
#define EARLY 15 /* so long, it is also analysed between its rounds */
#define PEEK 10
#define LEARNING 120 /* a new server's peeks are stored, for a baseline */
#define CREDIT 600
#define CREDIT_EARNED 0.25 /* for each second that passes */

#define LEAST_ROUND_MS 1000
/* A fleet's peeks are spread this far apart, and cease in a large one. */
#define PEEK_SPACING_MS 200
#define LARGE_FLEET 150

/* How soon a collector may run again. */
struct pace {
	int interval; /* at least half of it passes between stored readings */
	int rest;     /* so many times as long as its last pass took */
	double cost;  /* the most of a server's core that it may take */
	double telling_cost; /* the same, for those that tell most */
};

static const struct pace slow_round_pace = { 2 * SLOW_ROUND, 25, 1, 1 };
static const struct pace round_pace = { ROUND, 5, 0.0006, 0.0018 };
static const struct pace peek_pace = { PEEK, 50, 0.0003, 0.0009 };
static const struct pace learning_pace = { PEEK, 5, 0.0018, 0.0018 };

enum use {
	IN_SLOW_ROUND, /* a cause, which is dear to read */
	IN_ROUND,
	IN_PEEK, /* on PostgreSQL, and in a round too */
};

/* Of both engines, in the order in which they run. */
static const struct {
	const char *name;
	enum use use;
	bool is_telling;
} members[] = {
	{ "statements", IN_PEEK, true },
	{ "database_stats", IN_PEEK },
	{ "connections", IN_PEEK },
	{ "replication", IN_PEEK },
	{ "slots", IN_PEEK },
	{ "archiver", IN_PEEK },
	{ "subscriptions", IN_PEEK },
	{ "setting_changes", IN_PEEK },
	{ "schema", IN_ROUND, true },
	{ "wal", IN_ROUND },
	{ "checkpoints", IN_ROUND },
	{ "horizon", IN_ROUND },
	{ "temp_files", IN_ROUND },
	{ "counters", IN_ROUND },
	{ "memory", IN_ROUND },
	{ "tempdb", IN_ROUND },
	{ "settings", IN_SLOW_ROUND },
	{ "indexes", IN_SLOW_ROUND },
	{ "tables", IN_SLOW_ROUND },
	{ "wraparound", IN_SLOW_ROUND },
	{ "plans", IN_SLOW_ROUND },
	{ "query_store", IN_SLOW_ROUND },
	{ "default_trace", IN_SLOW_ROUND },
};

static int64_t servers, places_taken;

static int64_t
scaled_ms(const struct burst *b, int seconds)
{
	return MAX(LEAST_ROUND_MS,
	    seconds * interval_ms(b->set->server, INTERVAL_MINUTE) / 60);
}

void
burst_start(struct burst *b, struct collection_set *set,
    void (*run)(struct collection *))
{
	int64_t now = mono_ms();

	*b = (struct burst){ set, run, now, now, .peek_ms = now };
	b->credit_ms = (double)scaled_ms(b, CREDIT);
	servers++;
}

static void
set_place(struct burst *b, bool has_place)
{
	places_taken += has_place - b->has_place;
	b->has_place = has_place;
}

void
burst_stop(struct burst *b)
{
	set_place(b, false);
	servers--;
}

/* One that fails waits for its own interval, and a slow or dear one rests longer. */
static bool
is_ready(const struct burst *b, const struct collection *c, bool is_telling,
    const struct pace *pace)
{
	double scale = (double)scaled_ms(b, 60) / 60000;
	/* A SQL Server's time for a statement holds some of the network's. */
	double cost =
	    is_telling || b->set->server->driver->engine != ENGINE_POSTGRES ?
	    pace->telling_cost :
	    pace->cost;

	return c != NULL && c->has_run && !c->is_running && !c->is_failing &&
	    !collection_is_resting(c) &&
	    mono_ms() - c->recorded_ms >= scaled_ms(b, pace->interval) / 2 &&
	    (double)(mono_ms() - c->ended_ms) >=
	    fmax((double)(pace->rest * c->took_ms),
	        c->cost.least_ms / cost * scale);
}

static void
run_round(struct burst *b)
{
	for (size_t i = 0; i < COUNT(members); i++) {
		struct collection *c =
		    collection_named(b->set, members[i].name);
		bool is_slow = members[i].use == IN_SLOW_ROUND;

		/* One that repeats by itself may be running just now. */
		if (c != NULL)
			c->wants_record = true;
		if (is_ready(b, c, members[i].is_telling,
		        is_slow ? &slow_round_pace : &round_pace))
			b->run(c);
	}
}

static void
run_peek(struct burst *b, bool is_learning)
{
	if (!is_learning && b->set->server->driver->engine != ENGINE_POSTGRES)
		return;
	for (size_t i = 0; i < COUNT(members); i++) {
		struct collection *c =
		    collection_named(b->set, members[i].name);

		if (members[i].use != IN_PEEK ||
		    !is_ready(b, c, members[i].is_telling,
		        is_learning ? &learning_pace : &peek_pace))
			continue;
		c->wants_peek = !is_learning;
		c->wants_record = is_learning;
		b->run(c);
		c->wants_peek = false;
	}
}

static bool
round_is_running(const struct burst *b)
{
	for (size_t i = 0; i < COUNT(members); i++) {
		const struct collection *c =
		    collection_named(b->set, members[i].name);

		if (members[i].use != IN_SLOW_ROUND && c != NULL &&
		    c->is_running)
			return true;
	}
	return false;
}

static void
ignore_outcome(UNUSED void *arg, UNUSED const struct error *e)
{
}

/* The store takes it after the round's passes, which were submitted first. */
static void
notify_broker(struct burst *b)
{
	struct results r = { b->set->server, .on_stored = ignore_outcome };

	buf_putc(results_row(&r, &sql_store_collect_departure), '}');
	results_submit(&r);
	b->owes_notice = false;
	b->noticed_ms = mono_ms();
}

static void
spend_credit(struct burst *b, int64_t now)
{
	double elapsed = (double)(now - b->ticked_ms);

	b->credit_ms += elapsed * (CREDIT_EARNED - b->has_place);
	b->credit_ms =
	    fmax(0, fmin(b->credit_ms, (double)scaled_ms(b, CREDIT)));
	b->ticked_ms = now;
}

/* Such a node has its ordinary passes to keep up with as well. */
static bool
is_crowded(void)
{
	return servers > LARGE_FLEET &&
	    places_taken > config_number("collect.burst_servers") / 2;
}

/* Without a place, a server is analysed on its ordinary passes. */
static int64_t
round_interval_ms(const struct burst *b)
{
	if (!b->has_place)
		return scaled_ms(b, ROUND_WITHOUT_PLACE);
	if (b->credit_ms < (double)scaled_ms(b, ROUND))
		return scaled_ms(b, ROUND_WITHOUT_CREDIT);
	return scaled_ms(b, is_crowded() ? CROWDED_ROUND : ROUND);
}

void
burst_advance(struct burst *b)
{
	struct screen *screen = &b->set->history.screen;
	int64_t now = mono_ms(),
	        places = config_number("collect.burst_servers");
	int64_t peek_ms = MAX(scaled_ms(b, PEEK), servers * PEEK_SPACING_MS);
	/* A sample that comes a moment early must not put a round off. */
	int64_t soon = now + LEAST_ROUND_MS / 4;

	if (b->set->server->down != NULL || !b->set->server->is_identified ||
	    !writer_keeps_up()) {
		set_place(b, false);
		return;
	}
	spend_credit(b, now);
	/* Without peeks, a new server's baseline is one reading or none. */
	if (is_crowded() && now - b->started_ms < scaled_ms(b, LEARNING))
		screen->has_departed = false;
	if (screen->has_departed && now >= b->until_ms)
		b->began_ms = now;
	if (screen->has_departed)
		b->until_ms = now + scaled_ms(b, BURST);
	screen->has_departed = false;
	set_place(
	    b, now < b->until_ms && (b->has_place || places_taken < places));

	if (now < b->until_ms &&
	    (b->round_ms == 0 || soon - b->round_ms >= round_interval_ms(b))) {
		b->round_ms = b->peek_ms = now;
		/* A server that cannot finish a round is worth analysing too. */
		if (b->owes_notice)
			notify_broker(b);
		if (b->has_place)
			run_round(b);
		b->owes_notice = true;
	} else if (b->has_place && places_taken < places && !is_crowded() &&
	    now - b->began_ms < scaled_ms(b, EARLY)) {
		/* Samples and the log show pile-ups and errors without a round. */
		b->owes_notice |=
		    soon - b->noticed_ms >= scaled_ms(b, ROUND) / 2;
	} else if (!b->has_place && places > 0 &&
	    soon - b->peek_ms >= peek_ms && peek_ms <= scaled_ms(b, 30) &&
	    peek_ms < scaled_ms(b, 60)) {
		b->peek_ms = now;
		run_peek(b, now - b->started_ms < scaled_ms(b, LEARNING));
	}
	if (b->owes_notice && !round_is_running(b))
		notify_broker(b);
}
