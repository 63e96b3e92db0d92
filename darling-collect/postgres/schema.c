/*
 * Schema changes.  Each test is dearer than the last, and runs only if the last
 * found something: which databases were used, whether a database's catalog was
 * written, which buckets of its objects differ, and then those objects.  The
 * store compares them with what it has, and makes the events.
 *
 * A database's watermark holds the digests of what the store has, as
 * {"database_id": ..., "read_at": ..., "digests": {"17": "9f3c", ...}}.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/json/json.h"
#include "common/util/error_codes.h"
#include "common/util/value.h"
#include "darling-collect/collector.h"
#include "darling-collect/map.h"
#include "sql/postgres/schema.h"
#include "sql/store/collect/schema.h"

#define BUCKETS 1021 /* as in sql/postgres/schema */
#define BATCH_OBJECTS 500
#define BATCHES_MAX 5      /* for a database in one pass */
#define RECHECK_MS 3600000 /* whatever the counters say */
#define RETRY_MS 300000    /* for a database that twice gave no answer */
#define AUTHORS_MS 240000
#define COUNTERS_LAG_US 15000000

/* A large catalog is scanned for at most a hundredth of the time. */
#define SCAN_SPACING 100
#define SCAN_SPACING_MAX_MS 45000

#define LOCKED "locked"
#define SHARED "shared"

/* Hashes of what a server says of a database. */
struct signs {
	uint64_t commits, use, last_ddl, ddl_calls, writes, column_updates;
};

struct database {
	struct signs now, checked;
	int64_t checked_ms, scanned_ms, next_scan_ms;
	int64_t checked_at, checking_at;
	uint64_t watermark; /* a hash of the last that was saved */
	bool is_behind;     /* some bucket has yet to be described */
	bool has_unread;    /* and not only because of a lock */
	int unanswered;     /* visits in a row */

	/* Of the visit in progress. */
	json_t *mark;
	char batch[BUCKETS + 1]; /* a 1 for each bucket that was asked for */
	int batches;
	bool with_columns;
};

struct state {
	struct map databases;
	int64_t described_ms, used_visits_ms;
	size_t database_count;
};

static const struct result_spec objects = { SHAPE_OWN,
	.store = &sql_store_collect_schema_objects };

static void
clear_state(void *memory)
{
	struct state *s = memory;
	struct database *d;
	uint64_t hash;

	for (size_t at = 0; (d = map_next(&s->databases, &at, &hash)) != NULL;)
		json_decref(d->mark);
	map_free(&s->databases);
}

static struct state *
state_of(struct pass *p)
{
	return pass_state(p, sizeof(struct state), clear_state);
}

/* The name is NULL for the shared objects. */
static struct database *
database_named(struct pass *p, const char *name)
{
	return map_put(&state_of(p)->databases, hash_text(0, name ?: ""),
	    sizeof(struct database));
}

static uint64_t
hash_cell(const struct rows *rows, size_t row, const char *column)
{
	return hash_text(0, rows_text(rows, row, column));
}

static bool
is_stored(struct pass *p, const char *name, const struct database *d)
{
	return d->watermark == hash_text(0, pass_watermark(p, name));
}

/* Reads the watermark.  That of an earlier database of this name is void. */
static void
load_mark(struct pass *p, struct database *d, const char *database_id)
{
	const char *text = pass_watermark(p, pass_database(p));
	int64_t at;
	struct error e;

	json_decref(d->mark);
	d->mark = json_loads(text ?: "", 0, NULL);
	d->watermark = hash_text(0, text);
	if (!text_equal(json_get_text(d->mark, "database_id"), database_id)) {
		json_decref(d->mark);
		d->mark = json_pack("{so s{}}", "database_id",
		    json_text(database_id), "digests");
	}
	if (d->checked_at == 0 &&
	    time_parse(json_get_text(d->mark, "read_at") ?: "", &at, &e) == 0)
		d->checked_at = at;
}

static void
end_visit(struct database *d)
{
	json_decref(d->mark);
	d->mark = NULL;
	d->checked = d->now;
	if (!d->is_behind)
		d->checked_at = d->checking_at;
}

/* Saves described objects, with the row that record_schema() also needs. */
static int
save_objects(struct pass *p, struct database *d, struct rows *rows,
    json_t *buckets, bool is_whole, struct error *e)
{
	size_t last = rows_add(rows);
	char time[TIME_TEXT_SIZE];
	AUTO_FREE char *mark = NULL;

	json_object_set_new(d->mark, "read_at", json_time(d->checking_at));
	mark = json_line(d->mark);
	d->watermark = hash_text(0, mark);
	rows_set_json(rows, last, "buckets", json_incref(buckets));
	rows_set(rows, last, "database_id", CELL_TEXT,
	    json_get_text(d->mark, "database_id"));
	rows_set(rows, last, "not_before", CELL_TEXT,
	    d->checked_at != 0 ? time_format(time, d->checked_at) : NULL);
	rows_set(rows, last, "is_whole", CELL_BOOLEAN, is_whole ? "t" : "f");
	rows_set(rows, last, "watermark", CELL_TEXT, mark);
	state_of(p)->described_ms = mono_ms();
	if (d->checked_at != 0)
		pass_note_change(p);
	return pass_save(p, &objects, rows, e);
}

/* Who made a change may be stored some passes after the change is. */
static int
save_upkeep(struct pass *p, struct error *e)
{
	AUTO_ROWS struct rows *none = rows_new();

	return pass_save(p,
	    &(struct result_spec){
	        SHAPE_OWN, .store = &sql_store_collect_schema_upkeep },
	    none, e);
}

static const char *
key_of(char key[static 12], int bucket)
{
	snprintf(key, 12, "%d", bucket);
	return key;
}

/* The digests that the visit has read, by bucket; NULL for an empty one. */
struct digests {
	const char *of[2 * BUCKETS];
	int64_t objects[BUCKETS];
};

static struct digests *
digests_read(const struct pass *p)
{
	const struct rows *rows = pass_kept(p);
	struct digests *read = xcalloc(1, sizeof(*read));

	for (size_t i = 0; i < rows->count; i++) {
		uint64_t bucket = (uint64_t)rows_int(rows, i, "bucket");

		if (bucket < COUNT(read->of))
			read->of[bucket] = rows_text(rows, i, "digest");
		if (bucket < BUCKETS)
			read->objects[bucket] = rows_int(rows, i, "objects");
	}
	return read;
}

enum difference {
	SAME,
	CHANGED,
	UNREAD, /* or new */
	WAS_LOCKED,
};

static enum difference
compare_bucket(const struct database *d, const struct digests *read, int bucket)
{
	const json_t *stored = json_object_get(d->mark, "digests");
	char key[12];
	const char *digest = json_get_text(stored, key_of(key, bucket));

	if (text_equal(digest, LOCKED))
		return WAS_LOCKED;
	if (!text_equal(digest, read->of[bucket]))
		return digest != NULL ? CHANGED : UNREAD;
	digest = json_get_text(stored, key_of(key, BUCKETS + bucket));
	return d->with_columns &&
	        !text_equal(digest, read->of[BUCKETS + bucket]) ?
	    CHANGED :
	    SAME;
}

/* Fills d->batch, changes first, and says whether it has any bucket. */
static bool
choose_batch(struct database *d, const struct digests *read)
{
	static const enum difference order[] = { CHANGED, WAS_LOCKED, UNREAD };
	int64_t count = 0;

	memset(d->batch, '0', BUCKETS);
	d->is_behind = d->has_unread = false;
	for (size_t i = 0; i < COUNT(order); i++)
		for (int bucket = 0; bucket < BUCKETS; bucket++) {
			if (compare_bucket(d, read, bucket) != order[i])
				continue;
			d->is_behind = true;
			d->has_unread |= order[i] != WAS_LOCKED;
			if (count >= BATCH_OBJECTS ||
			    (order[i] == WAS_LOCKED && d->batches > 0))
				continue;
			d->batch[bucket] = '1';
			count += MAX(read->objects[bucket], 1);
		}
	return count > 0;
}

static void
mark_bucket(struct database *d, int bucket, const char *digest)
{
	json_t *stored = json_object_get(d->mark, "digests");
	char key[12];

	if (digest != NULL)
		json_object_set_new(
		    stored, key_of(key, bucket), json_text(digest));
	else
		json_object_del(stored, key_of(key, bucket));
}

static pass_step on_objects;

static void
describe_next(struct pass *p, struct database *d, const struct digests *read)
{
	if (choose_batch(d, read) && d->batches++ < BATCHES_MAX)
		pass_query(p, &sql_postgres_schema_objects,
		    (struct parameter[]){ { "wanted", d->batch }, { 0 } },
		    on_objects);
	else
		end_visit(d);
}

static int
on_objects(struct pass *p, struct rows *rows, struct error *e)
{
	struct database *d = database_named(p, pass_database(p));
	AUTO_FREE struct digests *read = digests_read(p);
	json_auto_t *buckets = json_array();
	bool is_whole = true;

	if (rows->cut)
		return fail_as(e, ERROR_QUERY,
		    "the definitions are larger than Darling reads at once; see docs/postgresql.md");
	for (int bucket = 0; bucket < BUCKETS; bucket++) {
		if (d->batch[bucket] != '1') {
			is_whole &= compare_bucket(d, read, bucket) != UNREAD;
			continue;
		}
		json_array_append_new(buckets, json_integer(bucket));
		mark_bucket(d, bucket, read->of[bucket]);
		if (d->with_columns)
			mark_bucket(
			    d, BUCKETS + bucket, read->of[BUCKETS + bucket]);
	}
	for (size_t i = 0; i < rows->count; i++)
		if (rows_text(rows, i, "parts") == NULL)
			mark_bucket(
			    d, (int)rows_int(rows, i, "bucket"), LOCKED);
	if (save_objects(p, d, rows, buckets, is_whole, e) == -1)
		return -1;
	describe_next(p, d, read);
	return d->mark == NULL ? save_upkeep(p, e) : 0;
}

static int
on_digests(struct pass *p, struct rows *rows, UNUSED struct error *e)
{
	struct database *d = database_named(p, pass_database(p));
	AUTO_FREE struct digests *read = NULL;

	if (d->next_scan_ms != 0)
		d->next_scan_ms = mono_ms() +
		    MIN(SCAN_SPACING * rows_int(rows, 0, "scan_ms"),
		        SCAN_SPACING_MAX_MS);
	if (d->with_columns)
		d->scanned_ms = mono_ms();
	d->batches = 0;
	pass_keep(p, rows);
	read = digests_read(p);
	describe_next(p, d, read);
	return 0;
}

static int
on_counters(struct pass *p, struct rows *rows, UNUSED struct error *e)
{
	const char *name = pass_database(p);
	struct database *d = database_named(p, name);
	bool is_small = rows_bool(rows, 0, "is_small");
	bool is_doubtful = is_small || rows_text(rows, 0, "writes") == NULL ||
	    d->now.last_ddl != d->checked.last_ddl || d->scanned_ms == 0 ||
	    mono_ms() - d->scanned_ms > RECHECK_MS || d->is_behind ||
	    !is_stored(p, name, d);

	d->now.writes = hash_cell(rows, 0, "writes");
	d->now.column_updates = hash_cell(rows, 0, "column_updates");
	d->with_columns =
	    is_doubtful || d->now.column_updates != d->checked.column_updates;
	d->checking_at = wall_us();
	d->unanswered = 0;
	if (!is_doubtful && d->now.writes == d->checked.writes) {
		d->checking_at =
		    MAX(d->checked_at, wall_us() - COUNTERS_LAG_US);
		end_visit(d);
		return 0;
	}
	if (!is_small && mono_ms() < d->next_scan_ms &&
	    d->now.last_ddl == d->checked.last_ddl && !d->has_unread)
		return 0;
	d->next_scan_ms = is_small ? 0 : mono_ms();
	d->is_behind = true;
	load_mark(p, d, rows_text(rows, 0, "database_id"));
	pass_query(p, &sql_postgres_schema_digests,
	    (struct parameter[]){
	        { "with_columns", d->with_columns ? "t" : "f" }, { 0 } },
	    on_digests);
	return 0;
}

static int
on_shared(struct pass *p, struct rows *rows, struct error *e)
{
	struct database *d = database_named(p, NULL);
	json_auto_t *buckets = json_pack("[i]", 0);

	if (rows->cut)
		return fail_as(e, ERROR_QUERY,
		    "the server has more roles than Darling reads; see docs/postgresql.md");
	load_mark(p, d, SHARED);
	if (save_objects(p, d, rows, buckets, true, e) == -1)
		return -1;
	end_visit(d);
	return save_upkeep(p, e);
}

/* Why a database is worth a visit, and how many a pass visits for each reason. */
enum reason {
	SHOWS_DDL,
	WAS_USED,
	MAY_BE_USED, /* counters lag, and someone waits for the pass */
	NO_REASON,
};

static const size_t visits_max[NO_REASON + 1] = { 60, 20, 3, 0 };

/* Where pg_stat_statements shows DDL, mere use is worth fewer visits. */
#define USED_VISITS_WITH_DDL_CALLS 1
#define USED_VISITS_PAUSE_MS 55000

struct candidate {
	const char *name;
	enum reason reason;
	int64_t checked_ms;
};

static enum reason
reason_to_visit(struct pass *p, const char *name, struct database *d)
{
	bool has_commits = d->now.commits != d->checked.commits;
	bool is_large = d->next_scan_ms != 0;

	if (d->unanswered >= 2 && mono_ms() - d->checked_ms < RETRY_MS)
		return NO_REASON;
	if (d->is_behind || !is_stored(p, name, d) ||
	    d->now.last_ddl != d->checked.last_ddl ||
	    d->now.ddl_calls != d->checked.ddl_calls)
		return SHOWS_DDL;
	if ((d->now.use != d->checked.use && (has_commits || is_large)) ||
	    mono_ms() - d->checked_ms > RECHECK_MS)
		return WAS_USED;
	d->checked_at = MAX(d->checked_at, wall_us() - COUNTERS_LAG_US);
	return has_commits && pass_is_awaited(p) ? MAY_BE_USED : NO_REASON;
}

static int
longest_wait_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->reason != b->reason)
		return a->reason < b->reason ? -1 : 1;
	return (a->checked_ms > b->checked_ms) -
	    (a->checked_ms < b->checked_ms);
}

static void
visit_databases(struct pass *p, const struct rows *rows, bool sees_ddl)
{
	AUTO_FREE struct candidate *list =
	    xcalloc(rows->count + 1, sizeof(*list));
	struct state *s = state_of(p);
	size_t count = 0, left[NO_REASON + 1] = { 0 };

	for (size_t i = 0; i < rows->count; i++) {
		const char *name = rows_text(rows, i, "database");
		struct database *d = database_named(p, name);

		if (name != NULL && pass_can_visit(p, name))
			list[count++] = (struct candidate){ name,
				reason_to_visit(p, name, d), d->checked_ms };
	}
	memcpy(left, visits_max, sizeof(visits_max));
	if (sees_ddl)
		left[WAS_USED] = left[MAY_BE_USED] = 0;
	if (sees_ddl && mono_ms() - s->used_visits_ms >= USED_VISITS_PAUSE_MS) {
		left[WAS_USED] = USED_VISITS_WITH_DDL_CALLS;
		s->used_visits_ms = mono_ms();
	}
	qsort(list, count, sizeof(*list), longest_wait_first);
	for (const struct candidate *c = list; c < list + count; c++) {
		struct database *d = database_named(p, c->name);

		if (left[c->reason] == 0)
			continue;
		left[c->reason]--;
		d->checked_ms = mono_ms();
		d->unanswered++;
		pass_visit(p, c->name, &sql_postgres_schema_counters, NULL,
		    on_counters);
	}
}

static int
on_ddl_calls(struct pass *p, struct rows *rows, UNUSED struct error *e)
{
	for (size_t i = 0; i < rows->count; i++) {
		const char *name = rows_text(rows, i, "database");

		if (name != NULL && pass_can_visit(p, name))
			database_named(p, name)->now.ddl_calls =
			    hash_cell(rows, i, "calls");
	}
	visit_databases(p, pass_kept(p), true);
	return 0;
}

/* Keeps the state of the listed databases, with their new signs, and no other. */
static void
note_databases(struct pass *p, const struct rows *rows)
{
	struct state *s = state_of(p), old = *s;

	s->databases = (struct map){ 0 };
	for (size_t i = 0; i < rows->count; i++) {
		const char *name = rows_text(rows, i, "database");
		struct database *d = database_named(p, name);
		struct database *was =
		    map_get(&old.databases, hash_text(0, name ?: ""));

		if (was != NULL) {
			*d = *was;
			d->mark = NULL;
		}
		d->now.commits = hash_cell(rows, i, "commits");
		d->now.use = hash_cell(rows, i, "use");
		if (rows_text(rows, i, "last_ddl") != NULL)
			d->now.last_ddl = hash_cell(rows, i, "last_ddl");
	}
	clear_state(&old);
}

static int
on_databases(struct pass *p, struct rows *rows, struct error *e)
{
	struct state *s = state_of(p);
	struct database *shared;
	bool needs_upkeep = s->database_count != rows->count ||
	    mono_ms() - s->described_ms < AUTHORS_MS;

	s->database_count = rows->count;
	note_databases(p, rows);
	shared = database_named(p, NULL);
	shared->checking_at = wall_us();
	if (shared->now.use != shared->checked.use ||
	    !is_stored(p, NULL, shared))
		pass_query(p, &sql_postgres_schema_shared, NULL, on_shared);
	else
		end_visit(shared);
	if (rows->count > visits_max[WAS_USED] &&
	    rows_bool(rows, rows->count - 1, "has_statements")) {
		pass_keep(p, rows);
		pass_query(
		    p, &sql_postgres_schema_ddl_calls, NULL, on_ddl_calls);
	} else {
		visit_databases(p, rows, false);
	}
	return needs_upkeep ? save_upkeep(p, e) : 0;
}

static const struct collector collectors[] = {
	{ "schema", ENGINE_POSTGRES, INTERVAL_MINUTE,
	    &sql_postgres_schema_databases, .step = on_databases,
	    .on_request = true, .max_bytes = 32U << 20 },
	{ "relation_sizes", ENGINE_POSTGRES, INTERVAL_HOUR,
	    &sql_postgres_schema_sizes,
	    { { SHAPE_OWN, .store = &sql_store_collect_schema_sizes } },
	    .per_database = true, .on_request = true },
};
SET_ADD(collector, collectors);
