/* What one pass has read, as it becomes records for the store. */
#pragma once

#include "darling-collect/conn/server.h"
#include "darling-collect/results/history.h"
#include "darling-collect/store/record.h"

/* One collector's running totals, as a pass read them. */
struct counters {
	struct map metrics, statements;
	int64_t read_ms;       /* 0 before the first reading */
	int readings;          /* so far, counted up to 3 */
	bool is_cut;           /* some statements were left out */
	uint64_t server_start; /* they mean nothing after a restart */
};

/* What a collector's steps keep between passes: see pass_state(). */
struct step_state {
	void *memory;
	void (*clear)(void *);
};

/* How a pass went, besides whether it failed. */
struct pass_report {
	int64_t busy_us; /* the server's time on its statements */
	size_t rows;
	int share; /* the least that it asked for, if under 100; or else 0 */
	struct error *left_out;   /* the first failure that it did without */
	json_t *unread;           /* the databases that refused it */
	json_t *unread_alike;     /* those that did so for the first's reason */
	const struct sql *failed; /* the first statement that failed */
	bool is_server_failure;   /* other collectors would fail likewise */
};

/* Zero it, and set the first group of fields. */
struct results {
	struct server *server;
	struct history *history; /* NULL for a live read: nothing is stored */
	struct counters *previous;
	const char *collector;
	bool include_idle;
	bool is_urgent; /* someone waits for the store to have them */
	void (*on_stored)(
	    void *arg, const struct error *); /* for each record */
	void *arg;
	struct step_state *state;
	struct backoff *backoff; /* NULL to try everything in full */
	bool is_optional;        /* not recorded, unless something is saved */
	bool is_peek;            /* optional, and its rows are only screened */

	json_t *only;   /* as keys, the databases to visit; NULL for all */
	size_t visited; /* how many databases were asked */

	const char *database; /* whose rows are being saved; NULL for all */
	int64_t sampled_at, sampled_ms;
	double seconds; /* since the previous counters were read, or NaN */

	struct record *record;
	size_t submitted;     /* how many records the writer has been given */
	double reading_bytes; /* in them; see ACCOUNT_READINGS */

	struct pass_report report;
	bool is_cut; /* a result set was cut, and is not continued */
	bool has_counters, has_metrics;
	struct counters counters;
	struct buf series, readings;

	json_t *watermarks; /* by database; they count once they are stored */
	bool has_more;      /* a result with a watermark was cut */
	struct buf wanted;  /* ids of statements whose text the store lacks */
	json_t *sessions;   /* a live read's answer */

	/* What an activity sample asks of the schedule. */
	bool has_new_identity;
	int64_t resample_ms; /* the next comes by then; 0 for its interval */
	const char *const *run_after; /* collectors that any pass asks for */
};

void counters_free(struct counters *);
void results_free(struct results *);

/* Called when the first rows have come: they are sampled now. */
void results_set_time(struct results *);

/* The record that is being filled. */
struct record *results_record(struct results *);

/* Starts a row for that statement in the record, with its server_id. */
struct buf *results_row(struct results *, const struct sql *);

/* Gives the record to the writer.  The next row starts another. */
void results_submit(struct results *);

/* Whether the statement, or a limit, left rows out. */
bool rows_are_cut(const struct rows *);

/* A row's database, or else the visited one; NULL for none. */
const char *row_database(
    const struct results *, const struct rows *, size_t row);

/* Adds a row that counts what the account did not pay for. */
void results_note_drops(struct results *, enum account_name, int64_t count);
