/* What a server is and what its login may do, asked before it is added. */

#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/db/array/array.h"
#include "common/ipc/wire.h"
#include "common/json/json.h"
#include "common/proto/collect.h"
#include "common/util/error_codes.h"
#include "darling-collect/schedule/registry.h"
#include "darling-collect/serve/serve.h"
#include "darling-collect/serve/trial.h"

#define PROBES_MAX 64
#define FINDINGS_MS 8000
#define TIME_TO_ANSWER_MS 3000
#define ROWS_MAX 1000
#define BYTES_MAX (1U << 20)
#define REFERENCE_MAX 1024

static size_t running;

static json_t *
findings_json(const struct rows *findings, const char *kind, const char *also)
{
	json_t *list = json_array();

	for (size_t i = 0; i < findings->count; i++) {
		const char *finding = rows_text(findings, i, "finding");

		if (text_equal(finding, kind) || text_equal(finding, also))
			json_array_append_new(list,
			    json_pack("{so so so}", "name",
			        json_text(rows_text(findings, i, "name")),
			        "message",
			        json_text(rows_text(findings, i, "message")),
			        "fix",
			        json_text(rows_text(findings, i, "fix"))));
	}
	return list;
}

static bool
has_fix(const struct rows *findings, const char *fix)
{
	for (size_t i = 0; fix != NULL && i < findings->count; i++)
		if (text_equal(rows_text(findings, i, "fix"), fix))
			return true;
	return false;
}

/* The kind of finding that a collector's outcome is, or NULL for none. */
static const char *
finding_of(const json_t *outcome)
{
	const char *word = json_get_text(outcome, "outcome");
	const char *error = json_get_text(outcome, "error");

	if (text_equal(word, "ok") ||
	    !text_equal(json_get_text(outcome, "kind"), "collector"))
		return NULL;
	if (text_equal(word, ERROR_NOT_SUPPORTED))
		return error != NULL ? "optional" : NULL;
	if (text_equal(word, "partial"))
		return text_equal(error, "0A000") ? "optional" : "warning";
	return json_get_text(outcome, "fix") != NULL ||
	        text_equal(json_get_text(outcome, "name"), "activity") ?
	    "missing" :
	    "warning";
}

static bool
is_same_trouble(const json_t *a, const json_t *b)
{
	return finding_of(b) != NULL &&
	    text_equal(
	        json_get_text(a, "message"), json_get_text(b, "message"));
}

static const char *
heading_of(const char *outcome)
{
	if (text_equal(outcome, "partial"))
		return "Collected in part:";
	if (text_equal(outcome, "unfinished"))
		return "Not checked:";
	return "Not collected:";
}

/* One finding for all the collectors that met the same trouble as the first. */
static void
add_finding(struct rows *findings, const json_t *outcomes, size_t first)
{
	const json_t *outcome = json_array_get(outcomes, first), *other;
	const char *fix = json_get_text(outcome, "fix");
	AUTO_BUF struct buf message = { 0 };
	size_t i, row;

	if (finding_of(outcome) == NULL || has_fix(findings, fix))
		return;
	buf_puts(&message, heading_of(json_get_text(outcome, "outcome")));
	json_array_foreach(outcomes, i, other) {
		if (!is_same_trouble(outcome, other))
			continue;
		if (i < first)
			return;
		buf_printf(&message, "%s %s", i > first ? "," : "",
		    json_get_text(other, "name"));
	}
	buf_printf(&message, ": %s", json_get_text(outcome, "message"));
	row = rows_add(findings);
	rows_set(findings, row, "finding", CELL_TEXT, finding_of(outcome));
	rows_set(
	    findings, row, "name", CELL_TEXT, json_get_text(outcome, "name"));
	rows_set(findings, row, "message", CELL_TEXT, buf_text(&message));
	rows_set(findings, row, "fix", CELL_TEXT, fix);
}

static void
probe_fail(struct call *c, const struct error *e)
{
	running--;
	call_refuse(c, e);
}

static void
on_outcomes(void *arg, const json_t *outcomes, const struct error *e)
{
	static const char *const copied[] = { "version", "edition", "role",
		"group_name", "fingerprint" };
	struct call *c = arg;
	struct rows *findings = c->findings;
	const struct server *s = c->server;
	json_t *answer;

	if (outcomes == NULL) {
		probe_fail(c, e);
		return;
	}
	for (size_t i = 0; i < json_array_size(outcomes); i++)
		add_finding(findings, outcomes, i);
	answer = json_pack("{ss sI sb so so so so}", "engine",
	    engine_names[s->driver->engine], "version_number",
	    (json_int_t)s->version, "can_write", findings_can_write(findings),
	    "missing", findings_json(findings, "missing", "missing"),
	    "optional", findings_json(findings, "optional", "optional"),
	    "warnings", findings_json(findings, "warning", "can_write"),
	    "collectors", json_deep_copy(outcomes));
	for (size_t i = 0; i < COUNT(copied); i++)
		json_object_set_new(answer, copied[i],
		    json_text(json_get_text(s->identity, copied[i])));
	running--;
	call_answer(c, answer);
}

/* A login whose grants cannot be read counts as one that can write. */
static struct rows *
findings_unknown(const struct error *e)
{
	struct rows *findings = rows_new();
	struct error clean;

	error_clean(&clean, e);
	error_prefix(&clean, "The login's grants could not be read");
	rows_add_column(findings, "finding", CELL_TEXT);
	rows_add(findings);
	rows_set(findings, 0, "finding", CELL_TEXT, "can_write");
	rows_set(findings, 0, "name", CELL_TEXT, "can_write");
	rows_set(findings, 0, "message", CELL_TEXT, clean.text);
	return findings;
}

static void
on_findings(void *arg, struct rows *findings, const struct error *e)
{
	struct call *c = arg;

	if (findings == NULL && !error_is_refusal(e)) {
		probe_fail(c, e);
		return;
	}
	c->findings = findings ?: findings_unknown(e);
	trial_start(
	    c->server, c->is_thorough, c->deadline - mono_ms(), on_outcomes, c);
}

static int
set_filter(struct server *s, const char *text, struct error *e)
{
	struct buf list = { 0 };
	const json_t *name;
	size_t i;

	if (*text == '\0')
		return 0;
	s->filter = json_loads(text, 0, NULL);
	if (!json_is_array(s->filter))
		return fail_as(
		    e, ERROR_INVALID, "the databases are not a JSON array");
	json_array_foreach(s->filter, i, name)
		array_add_text(&list, json_string_value(name) ?: "");
	s->filter_text = xstrdup(array_text(&list));
	buf_free(&list);
	return 0;
}

static struct call *
call_of_probe(struct ipc_conn *conn, const struct frame *f, struct error *e)
{
	struct wire w = wire_start(&f->payload);
	const char *url = wire_text(&w, URL_MAX);
	const char *ca_pem = wire_text(&w, CA_PEM_MAX);
	const char *reference = wire_text(&w, REFERENCE_MAX);
	const char *databases = wire_text(&w, PROBE_DATABASES_MAX);
	int64_t disk_bytes = wire_int(&w, 0, INT64_MAX);
	bool is_thorough = wire_int(&w, 0, 1);
	struct call *c = NULL;
	struct login *login;
	struct server *s;

	if (wire_end(&w, e) == -1 ||
	    (login = login_new(url, ca_pem, reference, e)) == NULL)
		return NULL;
	s = server_new(login);
	s->is_probed = true;
	s->disk_bytes = disk_bytes;
	s->name = xstrdup("probe");
	s->activity_ms = s->driver->activity_ms;
	if (set_filter(s, databases, e) == 0 &&
	    ((ipc_peer(conn) & PEER(PROCESS_ADMIN)) != 0 ||
	        registry_permits(login, e) == 0)) {
		c = call_new(conn, f->id, s);
		c->is_thorough = is_thorough;
		c->deadline = mono_ms() - TIME_TO_ANSWER_MS +
		    (is_thorough ? PROBE_ALL_TIMEOUT_MS : PROBE_TIMEOUT_MS);
	}
	server_release(s);
	return c;
}

void
serve_probe(struct ipc_conn *conn, struct frame *f)
{
	struct error e = { ERROR_BUSY,
		"too many probes are running; try again" };
	struct call *c =
	    running < PROBES_MAX ? call_of_probe(conn, f, &e) : NULL;

	if (c == NULL) {
		ipc_refuse(conn, f->id, &e);
		return;
	}
	running++;
	conn_queue_add(&c->server->queues[QUEUE_LIVE],
	    &(struct query){ c->server->driver->probe,
	        .timeout_ms = FINDINGS_MS, ROWS_MAX, BYTES_MAX },
	    0, on_findings, c);
}
