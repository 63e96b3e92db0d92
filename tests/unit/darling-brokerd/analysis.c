/* Readings five seconds apart, of which the last few follow an onset. */

#include <criterion/criterion.h>
#include <math.h>

#include "darling-brokerd/analysis/causes.h"
#include "darling-brokerd/analysis/harm.h"
#include "darling-brokerd/analysis/story.h"
#include "darling-brokerd/analysis/verdict.h"

#define BEFORE 12
#define ONSET (5.0 * BEFORE)

static struct fact all[32];
static struct facts facts = { all };

static struct fact *
add(const char *kind, const char *key)
{
	struct fact *f = &all[facts.count++];

	*f = (struct fact){ fact_kind_named(kind), key, "shop" };
	cr_assert_not_null(f->kind, "%s", kind);
	return f;
}

static struct fact *
shifted(const char *kind, const char *query_id, double from, double to,
    size_t readings)
{
	double values[64], ends[64], lengths[64], calls[64];
	struct history h = { { values, BEFORE + readings }, ends, lengths };
	struct fact *f = add(kind, query_id);

	for (size_t i = 0; i < h.series.count; i++) {
		values[i] = i < BEFORE ? from : to;
		ends[i] = 5 * (double)(i + 1);
		lengths[i] = 5;
		calls[i] = 50;
	}
	if (f->kind->measure == BY_RATIO)
		h.calls = calls;
	f->verdict = fact_judge(f->kind, &h);
	f->query_id = query_id;
	f->objects = "\npublic.orders\n";
	f->program = "web";
	f->is_old_caller = true;
	return f;
}

static struct fact *
seen(const char *kind, double at, double value)
{
	struct fact *f = add(kind, kind);

	f->verdict = (struct verdict){ fact_score(f->kind, value), value, NAN,
		.last_usual = at, .began = at, .first_seen = at, .ended = 1000,
		.ongoing = true };
	return f;
}

static struct fact *
changed(const char *subject, const char *action, const char *name,
    const char *objects, double at)
{
	struct fact *f = seen("schema_changed", at, NAN);

	f->change = schema_change(subject, action, name);
	f->objects = objects;
	return f;
}

static struct story
story_behind(const struct fact *f)
{
	causes_rank(&facts);
	harm_find(&facts, 1);
	return story_of(&facts, cause_root(f));
}

Test(analysis, the_change_that_fits_wins_and_the_next_is_kept)
{
	struct fact *slower = shifted("statement_slower", "1", 0.1, 2, 3);
	struct fact *trigger, *index;
	struct story s;

	slower->is_write = true;
	shifted("statement_reads", "1", 4, 400, 3)->is_write = true;
	changed("trigger", "created", "other", "\npublic.stock\n", ONSET);
	changed("trigger", "created", "old", "\npublic.orders\n", ONSET - 600);
	index = changed("index", "created", "i", "\npublic.orders\n", ONSET);
	trigger =
	    changed("trigger", "created", "t", "\npublic.orders\n", ONSET);
	s = story_behind(slower);
	cr_expect_eq(s.root, trigger);
	cr_expect_eq(s.runner_up, index);
	cr_expect_eq(s.certainty, CAUSE_SURE);
	cr_expect_geq(s.score, SCORE_SEVERE);
	cr_expect_str_eq(s.alert, ALERT_SLOW_STATEMENT);
}

Test(analysis, only_writes_that_were_seen_make_stale_statistics_a_sure_cause)
{
	struct fact *slower = shifted("statement_slower", "1", 1, 200, 6);
	struct fact *stale = seen("stale_statistics", 0, 150000);

	shifted("statement_reads", "1", 4, 4000, 6);
	stale->objects = slower->objects;
	cr_expect_eq(story_behind(slower).certainty, CAUSE_LIKELY);
	stale->share = 1;
	cr_expect_eq(story_behind(slower).certainty, CAUSE_SURE);
}

Test(analysis, the_versions_of_a_hot_row_do_not_explain_its_holder)
{
	struct fact *holder = seen("blocker", ONSET, 30);

	holder->query_id = "1";
	shifted("statement_reads", "1", 5, 20, 6);
	cr_expect_eq(story_behind(holder).root, holder);
}

Test(analysis, a_trigger_does_not_slow_a_reader)
{
	struct fact *slower = shifted("statement_slower", "1", 1, 200, 6);
	struct story s;

	changed("trigger", "created", "t", "\npublic.orders\n", ONSET);
	s = story_behind(slower);
	cr_expect_eq(s.root, slower);
	cr_expect_eq(s.certainty, CAUSE_UNKNOWN);
	cr_expect_geq(s.score, SCORE_SEVERE);
}

Test(analysis, a_busy_machine_is_no_harm_even_beside_a_change)
{
	struct fact *slower = shifted("statement_slower", "1", 5, 40, 10);

	shifted("statement_slower", "2", 0.1, 0.7, 10);
	shifted("statement_slower", "3", 2, 12, 10);
	changed("function", "altered", "f", "\npublic.orders\n", ONSET);
	cr_expect_lt(story_behind(slower).score, SCORE_SEVERE);
}

Test(analysis, one_slow_reading_is_no_harm)
{
	cr_expect_lt(
	    story_behind(shifted("statement_slower", "1", 1, 900, 1)).score,
	    SCORE_SEVERE);
}

/* Two sessions run it in the last two readings, and so after every so many. */
static double
score_of_clump(size_t every)
{
	double values[31], ends[31], lengths[31];
	struct history h = { { values, COUNT(values) }, ends, lengths };

	for (size_t i = 0; i < COUNT(values); i++) {
		values[i] = (COUNT(values) - 1 - i) % every < 2 ? 2 : 0;
		ends[i] = 2 * (double)(i + 1);
		lengths[i] = 2;
	}
	return fact_judge(fact_kind_named("statement_load"), &h).score;
}

Test(analysis, a_statement_that_always_runs_in_clumps_is_not_new)
{
	cr_assert_lt(score_of_clump(10), SCORE_NOTABLE);
	cr_assert_geq(score_of_clump(1000), SCORE_NOTABLE);
}

Test(analysis, one_statement_that_multiplies_is_harm)
{
	struct fact *calls = shifted("statement_calls", "1", 10, 400, 5);

	shifted("statement_calls", "2", 10, 10, 5);
	cr_expect_geq(story_behind(calls).score, SCORE_SEVERE);
}

Test(analysis, a_ramp_is_no_harm_though_its_errors_rise_with_it)
{
	struct fact *calls = shifted("statement_calls", "1", 10, 400, 5);
	struct fact *errors = shifted("errors", "1", 30, 1200, 5);

	shifted("statement_calls", "2", 10, 400, 5);
	shifted("statement_calls", "3", 20, 800, 5);
	shifted("statement_calls", "4", 5, 200, 5);
	shifted("commits", NULL, 45, 1800, 5);
	cr_expect_lt(story_behind(calls).score, SCORE_SEVERE);
	cr_expect(fact_is_notable(errors) && !errors->is_harm);
}

Test(analysis, an_error_is_tied_to_the_change_that_it_names)
{
	struct fact *errors = shifted("errors", "1", 0, 120, 3), *named;

	errors->sqlstate = "42703";
	errors->message = "column \"note\" does not exist";
	changed("column", "dropped", "no", "\npublic.orders\n", ONSET);
	named =
	    changed("column", "renamed", "note", "\npublic.orders\n", ONSET);
	cr_expect_eq(story_behind(errors).root, named);
	cr_expect(errors->is_harm);
}

Test(analysis, a_setting_explains_only_the_errors_that_it_can_raise)
{
	struct fact *missing = shifted("errors", "1", 0, 120, 3);
	struct fact *cancelled = shifted("errors", "2", 0, 120, 3);
	struct fact *setting = seen("setting_changed", ONSET, NAN);

	setting->change = setting_change("statement_timeout", 0, 30000);
	missing->sqlstate = "42P01";
	cancelled->sqlstate = "57014";
	cr_expect_eq(story_behind(cancelled).root, setting);
	cr_expect_null(missing->cause);
	cr_expect_null(missing->runner_up);
}

Test(analysis, a_lock_holder_that_waits_for_a_replica_is_a_victim)
{
	struct fact *pile = shifted("pile_up", "1", 0, 9, 3);
	struct fact *holder = seen("blocker", ONSET, 40);
	struct fact *replica = seen("synchronous_replica", ONSET, 1);

	pile->wait_class = "lock";
	holder->wait_class = replica->wait_class = "replication";
	cr_expect_eq(story_behind(pile).root, replica);
	cr_expect_eq(pile->cause, holder);
}

Test(analysis, harm_that_has_ended_is_not_severe)
{
	struct fact *slower = shifted("statement_slower", "1", 1, 200, 6);

	slower->verdict.ongoing = false;
	cr_expect_lt(story_behind(slower).score, SCORE_SEVERE);
}
