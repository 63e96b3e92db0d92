/* A server's statements or waits, ranked in one window or by their change. */
#pragma once

#include "darling-brokerd/call/tool.h"
#include "darling-brokerd/tools/compare.h"

struct ranking {
	const struct sql *sql;
	const char *source; /* for sql/store/tools/covered.sql */
	struct comparison comparison;
	const char *order_by, *database, *query_id, *wait_type; /* or NULL */
	bool is_sampled; /* and not from the server's own counters */
};

struct ranking ranking_of_statements(const char *order_by, bool sampled);
struct ranking ranking_of_waits(enum engine);

#define AUTO_WINDOW_ROWS AUTO(window_rows_free)
void window_rows_free(struct window_rows *);

/* Fills in a window that has its since and until, with at most 5,000 rows. */
int ranking_read(struct call *, const struct ranking *, struct window_rows *,
    struct error *) MUST_CHECK;

/* The rows of the call's window; with compared_to, the most changed first. */
int answer_ranking(
    struct call *, const struct ranking *, struct error *) MUST_CHECK;

/* A tool's check of compared_to. */
void check_compared_to(const json_t *args, json_t *problems);
