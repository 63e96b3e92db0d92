#include <string.h>

#include "common/base/text.h"
#include "common/sqltext/mask.h"
#include "common/sqltext/scrub.h"
#include "darling-collect/postgres/log/texts.h"

#define STATEMENT_MAX 2000
#define MESSAGE_MAX 500
#define NAME_MAX_LEN 255
#define SCRUBBED_MAX 65536

/*
 * From these words on, a text quotes a whole row or line.  The statement need
 * not name the columns there, so nothing would show that one is a secret.
 */
static const struct {
	const char *words, *quote;
} wholes[] = {
	{ "Failing row contains ", "" },
	{ "Connection matched ", ": \"" }, /* a line of pg_hba.conf */
	{ "COPY ", ": \"" },
	{ "JSON data, line ", ": " },
	{ "existing local ", "(" }, /* a conflict in logical replication */
	{ "remote tuple ", "" },
	{ "remote row ", "" },
	/* These quote a setting, in which a key may stand unnamed. */
	{ "The failed archive command was: ", "" },
	{ "command \"", "" },
	{ "program \"", "" },
	{ "invalid connection string syntax: ", "" },
};

static json_t *
cut_json(const char *text, size_t len, size_t max)
{
	size_t kept = text_fit(text, len, max);

	return json_textf("%.*s%s", (int)kept, text, kept < len ? "..." : "");
}

json_t *
log_statement_json(const char *statement, size_t len)
{
	AUTO_BUF struct buf clean = { 0 };

	scrub_statement(&clean, ENGINE_POSTGRES, statement,
	    text_fit(statement, len, SCRUBBED_MAX));
	return cut_json(buf_text(&clean), clean.len, STATEMENT_MAX);
}

static bool
names_secret(const char *text)
{
	return text != NULL && scrub_is_needed(text, strlen(text));
}

static size_t
length_before_row(const char *text)
{
	size_t len = strlen(text);

	for (size_t i = 0; i < COUNT(wholes); i++) {
		const char *at = strstr(text, wholes[i].words);

		if (at != NULL &&
		    (at = strstr(
		         at + strlen(wholes[i].words), wholes[i].quote)))
			len = MIN(
			    len, (size_t)(at - text) + strlen(wholes[i].quote));
	}
	return len;
}

/*
 * A message can quote any value of its statement, with nothing to mark it.  So
 * beside a secret it keeps only what maskLiterals would show.
 */
static void
put_message(json_t *to, const char *key, const char *text, bool is_near_secret)
{
	AUTO_BUF struct buf clean = { 0 };
	size_t len;

	if (text == NULL)
		return;
	len = MIN(length_before_row(text), 4 * MESSAGE_MAX);
	if (is_near_secret)
		mask_message(&clean, text, len);
	else
		scrub_message(&clean, text, len);
	if (text[len] != '\0')
		buf_puts(&clean, "...");
	json_object_set_new(
	    to, key, cut_json(buf_text(&clean), clean.len, MESSAGE_MAX));
}

/* PostgreSQL takes a string that was put in double quotes for a column. */
static bool
quotes_mistaken_string(const char *message, const char *statement)
{
	const char *name = strchr(message, '"');
	const char *end = strstr(message, "\" does not exist");

	return text_starts(message, "column \"") && end > name &&
	    statement != NULL &&
	    memmem(statement, strlen(statement), name, end + 1 - name) != NULL;
}

/* These name a column or a constraint in quotes, and never a value. */
static bool
quotes_only_names(const struct log_entry *entry)
{
	static const char *const starts[] = { "duplicate key value violates ",
		"null value in column ", "new row for relation ", "column ",
		"insert or update on table ", "relation \"",
		"permission denied ", "value too long for type " };

	for (size_t i = 0; i < COUNT(starts); i++)
		if (text_starts(entry->field[ENTRY_MESSAGE], starts[i]))
			return entry->field[ENTRY_CONTEXT] == NULL;
	return false;
}

void
log_put_texts(json_t *to, const struct log_entry *entry, const char *statement)
{
	const char *detail = entry->field[ENTRY_DETAIL];
	const char *context = entry->field[ENTRY_CONTEXT];
	bool is_near_secret = names_secret(statement) || names_secret(context);
	bool has_value = !quotes_only_names(entry) ||
	    quotes_mistaken_string(entry->field[ENTRY_MESSAGE], statement);

	if (statement != NULL)
		json_object_set_new(to, "statement",
		    log_statement_json(statement, strlen(statement)));
	put_message(to, "server_message", entry->field[ENTRY_MESSAGE],
	    is_near_secret && has_value);
	/* Such as "Key (api_key)=(...) already exists.", or a deadlock's. */
	put_message(to, "detail_message", detail,
	    is_near_secret ||
	        (detail && scrub_is_needed(detail, length_before_row(detail))));
	put_message(
	    to, "hint_message", entry->field[ENTRY_HINT], is_near_secret);
	put_message(to, "context_message", context, is_near_secret);
}

void
log_put_caller(json_t *to, const struct log_entry *entry)
{
	static const char *const keys[ENTRY_FIELD_COUNT] = { [ENTRY_LOGIN] =
		                                                 "login",
		[ENTRY_HOST] = "host",
		[ENTRY_PROGRAM] = "program" };

	for (size_t i = 0; i < ENTRY_FIELD_COUNT; i++) {
		AUTO_BUF struct buf clean = { 0 };

		if (keys[i] == NULL || entry->field[i] == NULL)
			continue;
		scrub_message(&clean, entry->field[i], strlen(entry->field[i]));
		json_object_set_new(to, keys[i],
		    cut_json(buf_text(&clean), clean.len, NAME_MAX_LEN));
	}
}
