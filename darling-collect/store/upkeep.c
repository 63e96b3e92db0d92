#include <stdlib.h>
#include <unistd.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/config/config.h"
#include "common/db/store.h"
#include "darling-collect/loop.h"
#include "darling-collect/results/budget.h"
#include "darling-collect/store/upkeep.h"
#include "sql/store/collect.h"

#define TIMEOUT_MS 600000
#define RETRY_SECONDS 5
#define CLOCK_STEP_MS 60000

/* Each step is a short transaction, which says whether more is left. */
static int
repeat(struct store *st, const struct sql *sql, struct error *e)
{
	for (;;) {
		AUTO_RESULT PGresult *r = store_query(st, sql, e,
		    ARG_INT("detail_ms", config_number("collect.keep_detail")),
		    ARG_INT(
		        "history_ms", config_number("collect.keep_history")),
		    ARG_INT("events_bytes",
		        config_number("collect.daily_budget") *
		            BUDGET_EVENTS_PERCENT / 100));

		if (r == NULL)
			return -1;
		if (!row_bool(r, 0, "has_more"))
			return 0;
	}
}

static int64_t
clock_offset_ms(void)
{
	return wall_us() / 1000 - mono_ms();
}

/* Ends early if the clock steps, since the new day may have no partition. */
static void
rest(int64_t seconds, int64_t offset_ms)
{
	while (seconds-- > 0 &&
	    llabs(clock_offset_ms() - offset_ms) < CLOCK_STEP_MS)
		sleep(1);
}

static void *
keep_up_forever(UNUSED void *arg)
{
	static const struct sql *const steps[] = { &sql_store_collect_partition,
		&sql_store_collect_roll_up, &sql_store_collect_drop_partition,
		&sql_store_collect_pack, &sql_store_collect_expire,
		&sql_store_collect_trim };
	struct store *st = store_new();
	struct error e;

	store_set_timeout(st, TIMEOUT_MS);
	for (;;) {
		int64_t pause = config_number("collect.upkeep_interval") / 1000;
		int64_t offset_ms = clock_offset_ms();

		for (size_t i = 0; i < COUNT(steps); i++) {
			if (repeat(st, steps[i], &e) == 0)
				continue;
			if (text_starts(e.code, "store_")) {
				pause = MIN(pause, RETRY_SECONDS);
				break;
			}
			log_warn("%s: %s", steps[i]->path, e.text);
		}
		store_disconnect(st);
		rest(pause, offset_ms);
	}
	return NULL;
}

void
upkeep_start(void)
{
	struct error e;

	if (thread_start(keep_up_forever, NULL, &e) == -1)
		fatal("%s", e.text);
}
