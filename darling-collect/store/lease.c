#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/db/store.h"
#include "common/sandbox/daemon.h"
#include "darling-collect/loop.h"
#include "darling-collect/store/lease.h"
#include "darling-collect/store/record.h"
#include "sql/store/collect.h"

#define RENEWALS_A_LEASE 5
#define RETRY_US 500000
#define REQUESTS_MAX 4096

struct lease {
	struct store *store;
	int64_t lease_ms, steady_since, due_ms;
	unsigned generation;
	bool has_joined, is_displaced, must_reload;
	int64_t holdings; /* a hash of this node's servers */
	struct buf requests;
};

static int64_t token;
static lease_listener *listener;

int64_t
lease_token(void)
{
	return token;
}

static void
on_update(UNUSED int fd, UNUSED short events, void *arg)
{
	AUTO_FREE struct lease_update *u = arg;

	listener(u);
	PQclear(u->servers);
	PQclear(u->hosts);
	PQclear(u->metrics);
	PQclear(u->requested);
}

static void
post(struct lease_update update)
{
	struct lease_update *copy = xcalloc(1, sizeof(*copy));

	*copy = update;
	loop_post(on_update, copy);
}

static int
renew(struct lease *l, struct error *e)
{
	/* After an outage, every node gets the time to renew. */
	bool may_evict = l->steady_since != 0 &&
	    mono_ms() - l->steady_since >= l->lease_ms / 2;
	AUTO_RESULT PGresult *r = store_query(l->store,
	    &sql_store_collect_renew, e, ARG_TEXT("node", node_name()),
	    ARG_INT("token", token), ARG_BOOL("is_starting", !l->has_joined),
	    ARG_BOOL("may_evict", may_evict), ARG_INT("lease_ms", l->lease_ms));
	bool is_displaced;

	if (r == NULL)
		return -1;
	is_displaced = row_text(r, 0, "holdings") == NULL;
	if (is_displaced && !l->is_displaced)
		log_warn(
		    "another collector runs as node %s, so this one waits; give each its own node setting",
		    node_name());
	l->has_joined = true;
	l->due_ms = mono_ms() + l->lease_ms / RENEWALS_A_LEASE;
	l->must_reload |= row_int(r, 0, "holdings") != l->holdings ||
	    is_displaced != l->is_displaced;
	l->is_displaced = is_displaced;
	l->holdings = row_int(r, 0, "holdings");
	if (l->generation != store_generation(l->store)) {
		l->generation = store_generation(l->store);
		l->steady_since = mono_ms();
		l->must_reload = true;
	}
	return 0;
}

static int
reload(struct lease *l, struct error *e)
{
	struct store *st = l->store;
	struct lease_update u = { 0 };

	if ((u.metrics = store_query(st, &sql_store_collect_catalog, e)) &&
	    (u.servers = store_query(st, &sql_store_collect_servers, e,
	         ARG_TEXT("node", node_name()), ARG_INT("token", token))) &&
	    (u.hosts = store_query(st, &sql_store_collect_secret_hosts, e))) {
		l->must_reload = false;
		post(u);
		return 0;
	}
	PQclear(u.metrics);
	PQclear(u.servers);
	return -1;
}

static int
look_up_requests(struct lease *l, struct error *e)
{
	AUTO_FREE char *ids = buf_take(&l->requests);
	struct lease_update u = { .requested = store_query(l->store,
		                      &sql_store_collect_requested, e,
		                      ARG_TEXT("ids", ids)) };

	if (u.requested == NULL)
		return -1;
	post(u);
	return 0;
}

/* Returns at the deadline, or once something has come and nothing follows. */
static int
listen_until(struct lease *l, int64_t deadline, struct error *e)
{
	PGnotify *n;

	while ((n = store_notification(l->store, deadline, e)) != NULL) {
		if (text_equal(n->relname, "policy"))
			l->must_reload |= text_equal(n->extra, "server") ||
			    text_equal(n->extra, "secret_host");
		else if (text_starts(n->extra, "new "))
			put_int(&l->requests, NULL,
			    strtoll(n->extra + strlen("new "), NULL, 10));
		PQfreemem(n);
		if (l->requests.len > REQUESTS_MAX)
			return 0;
		if (l->must_reload || l->requests.len > 0)
			deadline = MIN(deadline, mono_ms() + 2);
	}
	return *e->text == '\0' ? 0 : -1;
}

static void *
watch_forever(UNUSED void *arg)
{
	struct lease l = { store_new(), config_number("node_lease") };
	bool is_failing = false;
	struct error e;

	store_listen(l.store, "policy");
	store_listen(l.store, "request");
	for (;;) {
		/* A new request changes no lease, and many may come at once. */
		bool is_due = l.must_reload || mono_ms() >= l.due_ms;

		if ((!is_due || renew(&l, &e) == 0) &&
		    (!l.must_reload || reload(&l, &e) == 0) &&
		    (l.requests.len == 0 || look_up_requests(&l, &e) == 0) &&
		    listen_until(&l, l.due_ms, &e) == 0) {
			is_failing = false;
			continue;
		}
		if (!is_failing)
			log_warn("cannot read the list of servers: %s", e.text);
		is_failing = true;
		l.steady_since = l.due_ms = 0;
		l.generation = 0;
		usleep(RETRY_US);
	}
	return NULL;
}

void
lease_start(lease_listener *on_change)
{
	struct error e;

	listener = on_change;
	randombytes_buf(&token, sizeof(token));
	if (thread_start(watch_forever, NULL, &e) == -1)
		fatal("%s", e.text);
}
