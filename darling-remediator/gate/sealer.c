/* Chains the journal's committed rows, and signs the chain's head. */

#include <string.h>

#include "common/base/log.h"
#include "common/proto/checkpoint.h"
#include "common/sandbox/daemon.h"
#include "darling-remediator/gate/gate.h"
#include "sql/store/remediator.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL
#define PUBLIC_KEY_SIZE crypto_sign_PUBLICKEYBYTES

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gate_store store = { PTHREAD_MUTEX_INITIALIZER };
static unsigned char public_key[PUBLIC_KEY_SIZE];
static char key_id[KEY_ID_SIZE];

static PGresult *
query(const struct sql *sql, const char *line, struct error *e)
{
	return gate_run(&store, sql,
	    ARGS(ARG_TEXT("line", line), ARG_TEXT("node", node_name()),
	        ARG_BYTES("public_key", public_key, PUBLIC_KEY_SIZE),
	        ARG_TEXT("key_id", key_id)),
	    e);
}

/* A restored store may lack this node's key, and rows that it signed: then 1. */
static int
notice_restore(struct error *e)
{
	AUTO_RESULT PGresult *key = NULL, *lost = NULL;

	crypto_sign_ed25519_sk_to_pk(public_key, signing_key);
	sodium_bin2hex(key_id, KEY_ID_SIZE, public_key, KEY_ID_SIZE / 2);
	key = query(&sql_store_remediator_publish_key, NULL, e);
	if (key == NULL ||
	    !(lost = query(&sql_store_remediator_rewound, last_checkpoint, e)))
		return -1;
	if (PQntuples(lost) == 1) {
		log_warn(
		    "the journal no longer holds row %s as it was signed at %s: the store was restored or altered",
		    row_text(lost, 0, "seq"), row_text(lost, 0, "signed_at"));
		*last_checkpoint = '\0';
	}
	return PQntuples(lost);
}

static int
sign(const PGresult *head, struct error *e)
{
	unsigned char signature[crypto_sign_BYTES];
	char text[sodium_base64_ENCODED_LEN(sizeof(signature), BASE64)];
	AUTO_RESULT PGresult *stored = NULL;
	AUTO_BUF struct buf line = { 0 };

	buf_printf(&line, CHECKPOINT_MARK "%s %s ", row_text(head, 0, "seq"),
	    row_text(head, 0, "hash"));
	if (strncmp(last_checkpoint, line.data, line.len) == 0) {
		checkpoint_to_syslog(last_checkpoint, false);
		return 0;
	}
	buf_printf(&line, "%s %s", time_format(text, wall_us()), key_id);
	crypto_sign_detached(
	    signature, NULL, (unsigned char *)line.data, line.len, signing_key);
	sodium_bin2base64(
	    text, sizeof(text), signature, sizeof(signature), BASE64);
	buf_printf(&line, " %s", text);
	/* The store first: no copy may name a row that a failover can lose. */
	stored = query(&sql_store_remediator_checkpoint, line.data, e);
	return stored == NULL ? -1 : checkpoint_file_add(line.data, e);
}

static int
seal_and_sign(struct error *e)
{
	int64_t until = mono_ms() + config_number("store_timeout");
	AUTO_RESULT PGresult *head = NULL;
	int lost;

	/* Signing forgets the last checkpoint, so look for its row once more. */
	do {
		pg_clear(&head);
		head = query(&sql_store_remediator_seal, NULL, e);
		if (head == NULL || (lost = notice_restore(e)) == -1)
			return -1;
	} while (lost || (row_bool(head, 0, "more") && mono_ms() < until));
	if (sign(head, e) == -1)
		return -1;
	if (row_bool(head, 0, "more"))
		return fail(e, "many rows still await sealing; try again");
	return 0;
}

int
sealer_sign(struct error *e)
{
	int rc;

	if (!lock_for_store(&lock, e))
		return -1;
	rc = notice_restore(e) == -1 ? -1 : seal_and_sign(e);
	pthread_mutex_unlock(&lock);
	return rc;
}
