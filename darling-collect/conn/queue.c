#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "darling-collect/conn/queue.h"
#include "darling-collect/loop.h"

#define USEFUL_MS 1000
/* DROP DATABASE waits five seconds for other sessions to leave. */
#define VISIT_IDLE_MS 2000
/* Each refused sign-in costs a full server a process and a line in its log. */
#define FULL_RETRY_MS 5000
/* A query on a borrowed connection must not keep its owner waiting long. */
#define BORROWED_MS 5000
/* A batch's rows all arrive at its end, so a slow one would misdate counters. */
#define QUICK_US 50000
#define BATCH_US 500000

struct queued_query {
	struct query query; /* first, for then_of() */
	TAILQ_ENTRY(queued_query) link;
	int64_t deadline;
	link_done *done;
	void *arg;
	int64_t started_us;
	bool is_borrowing;
};

/* The next of its batch, or NULL. */
static struct queued_query *
then_of(const struct queued_query *item)
{
	return (struct queued_query *)item->query.then;
}

static const struct link_methods *
methods_of(const struct conn_queue *queue)
{
	return driver_of(queue->login->endpoint.engine)->link;
}

static void
disconnect(struct conn_queue *queue)
{
	if (queue->link != NULL)
		methods_of(queue)->close(queue->link);
	queue->link = NULL;
	queue->is_connected = false;
}

static void
on_idle(UNUSED int fd, UNUSED short events, void *arg)
{
	struct conn_queue *queue = arg;

	if (queue->running == NULL)
		disconnect(queue);
}

static void
enqueue(struct conn_queue *queue, struct queued_query *item)
{
	if (item->query.is_next)
		TAILQ_INSERT_HEAD(&queue->waiting, item, link);
	else
		TAILQ_INSERT_TAIL(&queue->waiting, item, link);
	queue->length++;
	event_active(queue->start, EV_TIMEOUT, 0);
}

static void
move_on(struct conn_queue *queue)
{
	if (--queue->length > 0)
		event_active(queue->start, EV_TIMEOUT, 0);
	else if (queue->idle_ms != 0)
		timer_set(queue->idle,
		    queue->database ? VISIT_IDLE_MS : queue->idle_ms);
}

/*
 * Hands a query to a queue that has a connection.  Not an agent's statement, nor
 * one for another database: either would close the lender's connection.
 */
static bool
borrow(struct conn_queue *queue, struct queued_query *item)
{
	struct query *q = &item->query;

	if (item->is_borrowing || q->adhoc != NULL ||
	    (q->database != NULL &&
	        !text_equal(q->database, queue->login->database)))
		return false;
	for (size_t i = 0; i < COUNT(queue->lenders); i++) {
		struct conn_queue *lender = queue->lenders[i];

		if (lender == queue || !lender->is_connected)
			continue;
		item->is_borrowing = true;
		q->timeout_ms = MIN(q->timeout_ms, BORROWED_MS);
		enqueue(lender, item);
		move_on(queue);
		return true;
	}
	return false;
}

/* The callback may free the queue. */
static void
finish(struct conn_queue *queue, struct queued_query *item, struct rows *rows,
    const struct error *e)
{
	move_on(queue);
	item->done(item->arg, rows, e);
	query_free(&item->query);
	free(item);
}

static bool *
quickness_of(struct conn_queue *queue, const struct queued_query *item)
{
	return map_put(&queue->quick, hash_int(0, (intptr_t)item->query.sql),
	    sizeof(bool));
}

/* Alone, each query has the outcome that it deserves. */
static void
split_batch(struct conn_queue *queue, struct queued_query *first)
{
	struct queued_query *before = NULL;

	for (struct queued_query *item = first; item; item = then_of(before)) {
		*quickness_of(queue, item) = false;
		if (before == NULL)
			TAILQ_INSERT_HEAD(&queue->waiting, item, link);
		else
			TAILQ_INSERT_AFTER(&queue->waiting, before, item, link);
		before = item;
	}
	event_active(queue->start, EV_TIMEOUT, 0);
}

static void
on_batch_done(void *arg, struct rows *rows, UNUSED const struct error *e)
{
	struct conn_queue *queue = arg;
	struct queued_query *item = queue->running, *then;
	int64_t busy_us = 0;

	queue->running = NULL;
	for (const struct rows *set = rows; set != NULL; set = set->next)
		busy_us += set->busy_us;
	queue->busy_us += busy_us;
	if (rows == NULL || busy_us > BATCH_US) {
		rows_free(&rows);
		split_batch(queue, item);
		return;
	}
	for (; item != NULL && rows != NULL; item = then) {
		struct rows *own = rows;

		then = then_of(item);
		rows = own->next;
		own->next = NULL;
		if (item->query.ran_us != NULL)
			*item->query.ran_us = own->busy_us;
		*quickness_of(queue, item) = own->busy_us < QUICK_US;
		finish(queue, item, own, NULL);
	}
}

static void
on_done(void *arg, struct rows *rows, const struct error *e)
{
	struct conn_queue *queue = arg;
	struct queued_query *item = queue->running;
	bool is_full = rows == NULL && error_is(e, ERROR_NO_FREE_CONNECTION);

	queue->running = NULL;
	queue->has_timed_out = rows == NULL && error_is(e, ERROR_TIMEOUT);
	turn_end(&queue->turn);
	if (item->query.ran_us != NULL)
		*item->query.ran_us = mono_us() - item->started_us;
	if (rows != NULL) {
		queue->busy_us += rows->busy_us;
		queue->is_connected = true;
	} else if (is_full || error_is(e, ERROR_UNREACHABLE)) {
		queue->is_connected = false;
	}
	queue->full_until_ms = is_full ? mono_ms() + FULL_RETRY_MS : 0;
	if (item->query.adhoc != NULL)
		disconnect(queue);
	else if (methods_of(queue)->takes_batches)
		*quickness_of(queue, item) =
		    rows != NULL && rows->busy_us < QUICK_US;
	if (!is_full || !borrow(queue, item))
		finish(queue, item, rows, e);
}

/* Queries for the connection's database come first, to save signing in. */
static struct queued_query *
next_of(const struct conn_queue *queue)
{
	struct queued_query *item = TAILQ_FIRST(&queue->waiting), *other;

	if (item->deadline == 0)
		TAILQ_FOREACH(other, &queue->waiting, link)
			if (text_equal(
			        other->query.database, queue->database)) {
				item = other;
				break;
			}
	return item;
}

/* Someone waits for a query that has a deadline, so that takes no turn. */
static bool
needs_turn(const struct conn_queue *queue, const struct queued_query *item)
{
	return item->deadline == 0 &&
	    (!queue->is_connected || queue->has_timed_out ||
	        !text_equal(item->query.database, queue->database));
}

/* One that failed or was slow last time goes alone, and so delays no other. */
static bool
can_batch(struct conn_queue *queue, const struct queued_query *item)
{
	return methods_of(queue)->takes_batches && item->query.adhoc == NULL &&
	    item->deadline == 0 && !item->is_borrowing &&
	    text_equal(item->query.database, queue->database) &&
	    *quickness_of(queue, item);
}

/* Chains to the first the waiting queries that can share its round trip. */
static void
gather_batch(struct conn_queue *queue, struct queued_query *first)
{
	struct queued_query *last = first, *item, *after;
	size_t room =
	    queue->turn.state == TURN_NONE && can_batch(queue, first) ?
	    BATCH_MAX - 1 :
	    0;

	for (item = TAILQ_FIRST(&queue->waiting); item != NULL && room > 0;
	     item = after) {
		after = TAILQ_NEXT(item, link);
		if (!can_batch(queue, item) ||
		    item->query.timeout_ms != first->query.timeout_ms)
			continue;
		TAILQ_REMOVE(&queue->waiting, item, link);
		last->query.then = &item->query;
		last = item;
		room--;
	}
	last->query.then = NULL;
}

static void
on_start(UNUSED int fd, UNUSED short events, void *arg)
{
	struct conn_queue *queue = arg;
	struct error e;
	struct queued_query *item;

	if (queue->running != NULL)
		return;
	if (TAILQ_EMPTY(&queue->waiting)) {
		turn_end(&queue->turn);
		return;
	}
	item = next_of(queue);
	if (!needs_turn(queue, item))
		turn_end(&queue->turn);
	else if (!turn_take(&queue->turn))
		return;
	TAILQ_REMOVE(&queue->waiting, item, link);
	if (item->deadline != 0) {
		item->query.timeout_ms = (int)MIN(
		    item->query.timeout_ms, item->deadline - mono_ms());
		if (item->query.timeout_ms < USEFUL_MS) {
			error_set(&e, ERROR_BUSY,
			    "earlier reads of this server are still running; try again");
			finish(queue, item, NULL, &e);
			return;
		}
	}
	if (mono_ms() < queue->full_until_ms && borrow(queue, item))
		return;
	if (!text_equal(item->query.database, queue->database)) {
		free(queue->database);
		queue->database =
		    item->query.database ? xstrdup(item->query.database) : NULL;
	}
	if (queue->link == NULL)
		queue->link = methods_of(queue)->open(queue->login);
	queue->running = item;
	item->started_us = mono_us();
	gather_batch(queue, item);
	methods_of(queue)->run(queue->link, &item->query,
	    then_of(item) != NULL ? on_batch_done : on_done, queue);
}

void
conn_queue_init(struct conn_queue *queue, struct login *login, int idle_ms)
{
	*queue = (struct conn_queue){ login, idle_ms };
	TAILQ_INIT(&queue->waiting);
	queue->start = timer_new(on_start, queue);
	queue->idle = timer_new(on_idle, queue);
	turn_init(&queue->turn, queue->start);
}

void
conn_queue_free(struct conn_queue *queue)
{
	disconnect(queue);
	turn_free(&queue->turn);
	event_free(queue->start);
	event_free(queue->idle);
	free(queue->database);
	map_free(&queue->quick);
}

void
conn_queue_add(struct conn_queue *queue, const struct query *q,
    int64_t deadline, link_done *done, void *arg)
{
	struct queued_query *item = xcalloc(1, sizeof(*item));

	*item =
	    (struct queued_query){ query_copy(q), { 0 }, deadline, done, arg };
	enqueue(queue, item);
}

void
conn_queue_drain(struct conn_queue *queue, const struct error *e)
{
	struct queued_query *item;

	while ((item = TAILQ_FIRST(&queue->waiting)) != NULL) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it is unlinked */
		TAILQ_REMOVE(&queue->waiting, item, link);
		finish(queue, item, NULL, e);
	}
}
