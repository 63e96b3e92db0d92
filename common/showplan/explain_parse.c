/* Finds the plans among whatever else was saved with them. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/json/json.h"
#include "common/showplan/explain_reader.h"
#include "common/sqltext/scrub.h"

#define SPACE " \t\n"
#define QUERY_TEXT "Query Text: "
#define QUERY_PARAMETERS "Query Parameters: "

struct finder {
	json_t *statements;
	json_t *next;     /* what has been said of the plan that is to come */
	struct buf query; /* its text so far */
	bool is_in_query;
	struct text_plan tree; /* its statement is NULL outside a text plan */
};

static void
add_statement(struct finder *f, json_t *statement)
{
	if (f->query.len > 0)
		json_object_set_new(
		    f->next, "Query Text", json_text(text_trim(f->query.data)));
	json_object_update_missing(statement, f->next);
	json_array_append(f->statements, statement);
	json_object_clear(f->next);
	buf_truncate(&f->query, 0);
	f->is_in_query = false;
}

static bool
starts_json(const char *at)
{
	if (*at == '[')
		at += 1 + strspn(at + 1, SPACE);
	if (*at != '{')
		return false;
	at += 1 + strspn(at + 1, SPACE);
	return text_starts(at, "\"Plan\"") || text_starts(at, "\"Query ") ||
	    text_starts(at, "\"Execution Time\"") ||
	    text_starts(at, "\"JIT\"") || text_starts(at, "\"QUERY PLAN\"");
}

/* Drivers give the plans as a row, under the name of their column. */
static void
add_json(struct finder *f, json_t *json) /* NOLINT(misc-no-recursion) */
{
	for (size_t i = 0; i < json_array_size(json); i++)
		add_json(f, json_array_get(json, i));
	if (json_is_object(json_object_get(json, "Plan")))
		add_statement(f, json);
	else if (json_object_get(json, "QUERY PLAN") != NULL)
		add_json(f, json_object_get(json, "QUERY PLAN"));
}

/* Returns the end of the JSON, or NULL with *at where it went wrong. */
static const char *
read_json(struct finder *f, const char **at, const char *end, struct error *e)
{
	json_error_t problem;
	json_auto_t *json =
	    json_loadb(*at, end - *at, JSON_DISABLE_EOF_CHECK, &problem);
	/* jansson's message quotes the text, which may hold a secret. */
	char *near = strstr(problem.text, " near ");

	*at += problem.position;
	if (json == NULL) {
		error_set(e, ERROR_OTHER,
		    "the plan's JSON is cut short or broken (%.*s); save it again, whole",
		    near != NULL ? (int)(near - problem.text) : 80,
		    problem.text);
		return NULL;
	}
	f->tree.statement = NULL;
	add_json(f, json);
	return *at;
}

/* "duration: 12.345 ms  plan:" starts each of auto_explain's entries. */
static bool
read_duration(struct finder *f, const char *line)
{
	const char *at = strstr(line, "duration: ");
	char *end;
	double ms;

	if (at == NULL)
		return false;
	ms = strtod(at + strlen("duration: "), &end);
	if (!isfinite(ms) || !text_starts(end, " ms") ||
	    !text_starts(end + 3 + strspn(end + 3, " "), "plan:"))
		return false;
	json_object_clear(f->next);
	json_object_set_new(f->next, "Execution Time", json_real(ms));
	buf_truncate(&f->query, 0);
	f->is_in_query = false;
	f->tree.statement = NULL;
	return true;
}

static int
read_line(struct finder *f, char *line, struct error *e)
{
	char *words = line + strspn(line, SPACE);

	if (read_duration(f, line))
		return 0;
	if (text_starts(words, QUERY_TEXT)) {
		buf_truncate(&f->query, 0);
		buf_puts(&f->query, words + strlen(QUERY_TEXT));
		f->is_in_query = true;
		f->tree.statement = NULL;
		return 0;
	}
	if (text_starts(words, QUERY_PARAMETERS)) {
		json_object_set_new(f->next, "Query Parameters",
		    json_text(words + strlen(QUERY_PARAMETERS)));
		f->is_in_query = false;
		return 0;
	}
	if (text_plan_starts(words)) {
		json_auto_t *statement = json_object();

		add_statement(f, statement);
		f->tree.statement = statement;
		f->tree.depth = f->tree.nodes = 0;
		f->tree.is_subplan_next = false;
	}
	if (f->tree.statement != NULL)
		return text_plan_add(&f->tree, line, e);
	if (f->is_in_query)
		buf_printf(&f->query, "\n%s", line + (*line == '\t'));
	else if (text_starts(words, "->") && strstr(words, "(cost=") != NULL)
		return fail(e,
		    "the plan's first line is missing; save it again, whole");
	return 0;
}

static int
fail_at(const struct buf *text, const char *at, struct error *e)
{
	size_t number = 1;

	for (const char *p = buf_text(text); p < at; p++)
		number += *p == '\n' && p + 1 < at;
	return fail_in(e, "line %zu", number);
}

static int
find_plans(struct finder *f, const struct buf *text, struct error *e)
{
	const char *at = buf_text(text), *end = at + text->len;

	while (at < end) {
		const char *start = at + strspn(at, " \t");
		AUTO_FREE char *line = NULL;

		if (!f->is_in_query && starts_json(start)) {
			if ((at = read_json(f, &start, end, e)) == NULL)
				return fail_at(text, start, e);
			continue;
		}
		line = xstrndup(at, strcspn(at, "\n"));
		at += strlen(line) + 1;
		if (read_line(f, line, e) == -1)
			return fail_at(text, at, e);
	}
	if (json_array_size(f->statements) == 0)
		return fail(e,
		    "it holds no plan: it is not XML, nor what EXPLAIN or auto_explain writes as text or JSON and with its costs");
	return 0;
}

json_t *
explain_parse(const char *text, size_t len, struct error *e)
{
	AUTO_FREE struct finder *f = xcalloc(1, sizeof(*f));
	AUTO_BUF struct buf valid = { 0 }, plain = { 0 };
	json_auto_t *statements = f->statements = json_array();
	int outcome;

	f->next = json_object();
	text_repair(&valid, text, len);
	explain_unwrap(&plain, buf_text(&valid));
	outcome = find_plans(f, &plain, e);
	buf_free(&f->query);
	json_decref(f->next);
	if (outcome == -1)
		return NULL;
	explain_scrub(statements);
	return json_incref(statements);
}

static bool
is_name(const char *key)
{
	const char *last = strrchr(key, ' ');

	return word_in(last ? last + 1 : key, strlen(last ? last + 1 : key),
	    "alias name relation schema type");
}

static void
scrub_texts(json_t *json, const char *name) /* NOLINT(misc-no-recursion) */
{
	AUTO_BUF struct buf clean = { 0 };
	const char *key;
	json_t *value;

	for (size_t i = 0; i < json_array_size(json); i++)
		scrub_texts(json_array_get(json, i), name);
	json_object_foreach(json, key, value)
		scrub_texts(value, key);
	if (!json_is_string(json) || is_name(name))
		return;
	scrub_literals(&clean, ENGINE_POSTGRES, json_string_value(json),
	    json_string_length(json));
	json_string_set(json, buf_text(&clean));
}

static bool
names_a_secret(json_t *json) /* NOLINT(misc-no-recursion) */
{
	const char *key;
	json_t *value;

	for (size_t i = 0; i < json_array_size(json); i++)
		if (names_a_secret(json_array_get(json, i)))
			return true;
	json_object_foreach(json, key, value)
		if (names_a_secret(value))
			return true;
	return json_is_string(json) &&
	    scrub_is_needed(json_string_value(json), json_string_length(json));
}

/* A value may stand in one operator, and the secret's name in another. */
void
explain_scrub(json_t *statements)
{
	for (size_t i = 0; i < json_array_size(statements); i++)
		if (names_a_secret(json_array_get(statements, i)))
			scrub_texts(json_array_get(statements, i), "");
}
