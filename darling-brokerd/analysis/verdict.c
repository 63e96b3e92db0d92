#include <math.h>

#include "common/base/text.h"
#include "darling-brokerd/analysis/verdict.h"

/* A baseline needs any one of these. */
#define BASELINE_READINGS 3
#define BASELINE_CALLS 25
#define BASELINE_SECONDS 15

#define EPISODE_CALLS 3
#define CHANCE_SESSION_SECONDS 4
#define CHANCE_CLUMP_SECONDS 90
#define CLIMB_RISES 4
#define DRIFT_READINGS 3
/* A slowdown matters from a thousandth of one session's time. */
#define COST_MS_A_SECOND 1
/* Events are one episode until they pause this long, or for three gaps. */
#define PAUSE_SECONDS 20
#define SILENCE_SECONDS 120
/* The log-likelihood ratio at which more events are no longer chance. */
#define UNLIKELY 4

static const struct verdict unjudged = { 0, NAN, NAN, NAN };

static double
sum_of(const double *values, size_t from, size_t to)
{
	double sum = 0;

	for (size_t i = from; values != NULL && i < to; i++)
		sum += values[i];
	return sum;
}

/* The sum of each rate times its length. */
static double
area_of(const struct history *h, size_t from, size_t to)
{
	double area = 0;

	for (size_t i = from; i < to; i++)
		area += h->series.values[i] * h->lengths[i];
	return area;
}

static double
mean_of(const struct history *h, size_t from, size_t to)
{
	return area_of(h, from, to) / sum_of(h->lengths, from, to);
}

/* An episode's first reading may be partly from before it. */
static size_t
first_whole(size_t from, size_t to)
{
	return to - from > 1 ? from + 1 : from;
}

static struct verdict
timed(const struct history *h, size_t from, size_t to)
{
	struct verdict v = unjudged;

	v.first_seen = h->ends[from];
	v.began = v.first_seen - h->lengths[from];
	v.last_usual = from > 0 ? fmin(h->ends[from - 1], v.began) : v.began;
	v.ended = h->ends[to - 1];
	v.held = v.ended - v.first_seen;
	v.watched = sum_of(h->lengths, 0, from);
	return v;
}

/* What comes at this hour of every day or week is usual too. */
static struct baseline
choose_baseline(
    const struct history *h, struct baseline before, const char **basis)
{
	bool has_weeks = h->same_hour_of_week.count >= BASELINE_READINGS;
	struct baseline hour =
	    has_weeks ? h->same_hour_of_week : h->same_hour_of_day;

	if (hour.count < BASELINE_READINGS || before.median > hour.median) {
		*basis = before.count > 0 ? "before" : NULL;
		return before;
	}
	*basis = has_weeks ? "hour_of_week" : "hour_of_day";
	return hour;
}

static double
amount_of(const struct fact_kind *k, const struct history *h,
    const struct episode *e, const struct verdict *v)
{
	double excess = v->value - v->usual;

	if (excess < k->floor)
		return 0;
	if (k->measure == BY_TOTAL)
		return excess *
		    sum_of(h->calls, MAX(e->from, h->series.window), e->to);
	if (k->measure != BY_RATIO)
		return excess;
	if (v->count < EPISODE_CALLS ||
	    (text_equal(k->unit, "milliseconds") &&
	        excess * v->count < COST_MS_A_SECOND * v->held))
		return 0;
	return v->value / fmax(v->usual, k->floor / 1000);
}

/* One low reading does not end an episode. */
static bool
is_ongoing(const struct fact_kind *k, const struct series *s,
    const struct baseline *usual, double level)
{
	double last = s->values[s->count - 1];

	if (s->count > 1)
		last = fmax(last, s->values[s->count - 2]);
	return (k->bar != 0 && last >= k->bar) ||
	    (baseline_is_exceeded(usual, last, k->ratio) &&
	        last - usual->median >=
	            fmax(k->floor, (level - usual->median) / 10));
}

/*
 * A sample or two may catch any statement at work.  One whose runs come in
 * clumps is missed by most readings, and the next few catch all of a clump.
 */
static bool
is_chance(
    const struct history *h, const struct episode *e, const struct verdict *v)
{
	double in_clumps =
	    e->from > 0 ? fmax(0, mean_of(h, 0, e->from) - v->usual) : 0;

	return v->value * (v->ended - v->began) <
	    CHANCE_SESSION_SECONDS + in_clumps * CHANCE_CLUMP_SECONDS;
}

static struct verdict
judge_episode(
    const struct fact_kind *k, const struct history *h, const struct episode *e)
{
	const struct series *s = &h->series;
	size_t whole = first_whole(e->from, e->to);
	struct verdict v = timed(h, e->from, e->to);
	struct baseline usual = choose_baseline(h, e->before, &v.basis);
	bool is_known = usual.count >= BASELINE_READINGS ||
	    k->measure == BY_CLIMB || v.watched >= BASELINE_SECONDS ||
	    sum_of(h->calls, 0, e->from) >= BASELINE_CALLS;

	v.value = k->measure == BY_CLIMB ?
	    e->level :
	    baseline_of(s->values + whole, e->to - whole).median;
	v.low = quantile_of(s->values + whole, e->to - whole, 0.25);
	v.count = h->calls != NULL ? sum_of(h->calls, e->from, e->to) :
	                             area_of(h, e->from, e->to);
	if (e->from > 0)
		v.jump = s->values[whole] /
		    fmax(s->values[e->from - MIN(e->from, 2)], usual.median);
	/* A statement that is new has never spilled. */
	if (k->measure == BY_TOTAL && !is_known && s->window == 0) {
		usual = (struct baseline){ 0 };
		is_known = true;
	}
	v.usual = usual.median;
	v.spread = usual.mad;
	v.ongoing = is_ongoing(k, s, &usual, v.value);
	if (is_known && baseline_is_exceeded(&usual, v.value, k->ratio))
		v.score = fact_score(k, amount_of(k, h, e, &v));
	if (k->measure == BY_EXCESS && text_equal(k->unit, "sessions") &&
	    is_chance(h, e, &v))
		v.score /= 4;
	if (k->bar != 0 && v.value >= k->bar)
		v.score = fmax(v.score, SCORE_NOTABLE);
	return v;
}

/*
 * The first that is notable of: a shift that lasts, one that has ended, and
 * the window as a whole.
 */
static struct verdict
judge_level(const struct fact_kind *k, const struct history *h)
{
	const struct series *s = &h->series;
	struct episode e, window = { s->window, s->count };
	struct verdict v;

	for (int ongoing = 1; ongoing >= 0; ongoing--)
		if (episode_of_shift(
		        s, (k->floor ?: k->notable) / 10, ongoing, &e) &&
		    (v = judge_episode(k, h, &e)).score >= SCORE_NOTABLE)
			return v;
	window.before = baseline_of(s->values, s->window);
	return judge_episode(k, h, &window);
}

/* How unlikely that many events are, as a Poisson log-likelihood ratio. */
static double
surprise_of(const struct history *h, size_t from, size_t to)
{
	double events = area_of(h, from, to) / 60;
	double expected = (area_of(h, 0, from) / 60 + 0.5) *
	    sum_of(h->lengths, first_whole(from, to), to) /
	    sum_of(h->lengths, 0, from);

	return events > expected ?
	    events * log(events / expected) - (events - expected) :
	    0;
}

/* Events may be few and far between, so they are counted, and not levelled. */
static struct verdict
judge_events(const struct fact_kind *k, const struct history *h)
{
	const struct series *s = &h->series;
	size_t to = s->count, from = 0;
	double best = 0, silence = 0;
	struct baseline before = { 0 };
	struct verdict v;

	while (to > s->window && !(s->values[to - 1] > 0))
		to--;
	if (to == s->window)
		return unjudged;
	for (size_t i = to - 1; i > 0 && silence < SILENCE_SECONDS; i--) {
		double surprise = s->values[i] > 0 ? surprise_of(h, i, to) : 0;

		silence = s->values[i] > 0 ? 0 : silence + h->lengths[i];
		if (surprise > best) {
			best = surprise;
			from = i;
		}
	}
	v = timed(h, from, to);
	v.value = v.low = mean_of(h, first_whole(from, to), to);
	v.count = area_of(h, from, to) / 60;
	v.ongoing = h->ends[s->count - 1] - v.ended <=
	    fmax(PAUSE_SECONDS, 3 * v.held / v.count);
	if (from == 0)
		return v;
	/* The reading just before may hold the first of them. */
	before.median = mean_of(h, 0, from > 1 ? from - 1 : from);
	before.count = from;
	v.usual = choose_baseline(h, before, &v.basis).median;
	if ((best >= UNLIKELY || k->ratio == 0) &&
	    v.value >= k->ratio * v.usual)
		v.score = fact_score(k, v.count - v.usual * v.held / 60);
	return v;
}

/* A rate that was steady, and has all but ceased. */
static struct verdict
judge_fall(const struct fact_kind *k, const struct history *h)
{
	const struct series *s = &h->series;
	double bar = quantile_of(s->values, s->count, 0.9) / k->ratio;
	size_t from = s->count;
	struct verdict v;

	while (from > 0 && s->values[from - 1] < bar)
		from--;
	if (from == s->count || from < MAX(s->window, 2))
		return unjudged;
	v = timed(h, from, s->count);
	v.last_usual = h->ends[from - 2];
	v.held = sum_of(h->lengths, from, s->count);
	v.value = v.low = mean_of(h, first_whole(from, s->count), s->count);
	v.usual = baseline_of(s->values, from).median;
	v.basis = "before";
	v.count = (v.usual - v.value) * v.held;
	v.ongoing = true;
	if (v.value * k->ratio <= v.usual &&
	    quantile_of(s->values, from, 0.25) >= bar)
		v.score = fact_score(k, v.count);
	return v;
}

static double
drift_of(const struct series *s)
{
	size_t earlier = s->count - MIN(DRIFT_READINGS, s->count / 2);

	return baseline_of(s->values + earlier, s->count - earlier).median /
	    quantile_of(s->values, earlier, 0.25);
}

struct verdict
fact_judge(const struct fact_kind *k, const struct history *h)
{
	const struct series *s = &h->series;
	struct verdict v = unjudged;
	struct episode climb;

	if (s->window >= s->count)
		return v;
	if (k->measure == BY_COUNT)
		v = judge_events(k, h);
	else if (k->measure == BY_FALL)
		v = judge_fall(k, h);
	else if (k->measure != BY_CLIMB)
		v = judge_level(k, h);
	else if (episode_of_climb(s, CLIMB_RISES, &climb))
		v = judge_episode(k, h, &climb);
	v.drift = drift_of(s);
	return v;
}
