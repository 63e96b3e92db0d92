#include <sys/socket.h>
#include <sys/un.h>

#include <sodium.h>
#include <string.h>

#include "common/base/text.h"
#include "common/config/state.h"
#include "common/proto/call.h"
#include "common/util/error_codes.h"
#include "darling-brokerd/auth/caller.h"
#include "darling-brokerd/auth/oidc.h"
#include "sql/store/auth.h"

static bool
names_several(const PGresult *found)
{
	for (int row = 1; row < PQntuples(found); row++)
		if (row_int(found, row, "id") != row_int(found, 0, "id"))
			return true;
	return false;
}

enum data_mode
caller_reading_mode(const struct caller *c)
{
	return c->is_opaque ? DATA_OPAQUE : c->mode;
}

/* Returns 1 if the statement names an identity, 0 if none, or -1. */
static int
look_up(struct caller *c, struct service_call *incoming, const struct sql *sql,
    const struct arg *args, struct error *e)
{
	AUTO_RESULT PGresult *found = store_run(incoming->store, sql, args, e);

	if (found == NULL || PQntuples(found) == 0)
		return found == NULL ? -1 : 0;
	if (names_several(found))
		return fail_as(e, ERROR_UNAUTHENTICATED,
		    "the token matches more than one identity; an administrator chooses with `darlingctl agent add NAME --oidc sub=SUBJECT`");
	text_copy(c->name, row_text(found, 0, "name"), sizeof(c->name));
	if (row_bool(found, 0, "expired"))
		return fail_as(e, ERROR_UNAUTHENTICATED,
		    "the identity %s has expired; ask an administrator for a new one",
		    c->name);
	c->identity_id = row_int(found, 0, "id");
	c->level = (int)row_int(found, 0, "level");
	c->rate = (int)row_int(found, 0, "rate");
	c->has_scope = row_text(found, 0, "scope") != NULL;
	/* An operator's tools reach every server, and a route may be narrowed. */
	c->is_operator = row_bool(found, 0, "operator") && !c->has_scope;
	c->has_profiles = row_bool(found, 0, "has_profiles");
	store_confine(incoming->store, row_text(found, 0, "scope"));
	c->mode =
	    MAX(c->mode, data_mode_named(row_text(found, 0, "data_mode")));
	if ((c->is_opaque = c->mode == DATA_OPAQUE))
		c->mode = DATA_MASK_LITERALS;

	/* These were read before the scope applied. */
	if (incoming->frame.type == FRAME_TOOL_CALL && !c->has_scope) {
		incoming->live_claims = found;
		found = NULL;
	}
	return 1;
}

static int
identify_token(struct caller *c, struct service_call *incoming,
    const char *token, struct error *e)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	int found;

	crypto_hash_sha256(hash, (const unsigned char *)token, strlen(token));
	found = look_up(c, incoming, &sql_store_auth_by_token,
	    ARGS(ARG_BYTES("token_hash", hash, sizeof(hash))), e);
	if (found == 0)
		return fail_as(e, ERROR_UNAUTHENTICATED,
		    "the bearer token is wrong or was revoked; an administrator issues one with `darlingctl agent add NAME --token`");
	return found == 1 ? 0 : -1;
}

static int
identify_claims(struct caller *c, struct service_call *incoming,
    const char *token, struct error *e)
{
	json_auto_t *claims = oidc_verify(token, e);
	AUTO_FREE char *text = json_line(claims);
	AUTO_FREE char *subject = json_line(json_object_get(claims, "sub"));
	int found;

	if (claims == NULL)
		return -1;
	found = look_up(c, incoming, &sql_store_auth_by_claims,
	    ARGS(ARG_TEXT("claims", text)), e);
	if (found == 0)
		return fail_as(e, ERROR_UNAUTHENTICATED,
		    "the token is valid, but its subject %.200s has no identity; an administrator gives it one with `darlingctl agent add NAME --oidc sub=SUBJECT`; an email claim counts only with email_verified",
		    subject);
	return found == 1 ? 0 : -1;
}

/*
 * A socket that the front end connected to some listener of root's would show
 * root's credentials too.  An accepted one has our name, and a nameless peer.
 */
static bool
was_accepted_for_mcp(int fd)
{
	AUTO_FREE char *path = state_path(MCP_SOCKET);
	struct sockaddr_un near = { 0 }, far = { 0 };
	socklen_t near_len = sizeof(near) - 1, far_len = sizeof(far);

	return getsockname(fd, (struct sockaddr *)&near, &near_len) == 0 &&
	    getpeername(fd, (struct sockaddr *)&far, &far_len) == 0 &&
	    near.sun_family == AF_UNIX && strcmp(near.sun_path, path) == 0 &&
	    far_len <= sizeof(far.sun_family);
}

static int
identify_user(struct caller *c, struct service_call *incoming,
    const char *token, struct error *e)
{
	bool as_administrator = *token == TOKEN_OF_ADMINISTRATOR;
	bool direct = incoming->frame.fd == -1;
	uid_t uid = incoming->user;
	int found = 0;

	if (direct ? (incoming->peer & PEER(PROCESS_ADMIN)) == 0 :
	             !was_accepted_for_mcp(incoming->frame.fd))
		return fail_as(e, ERROR_UNAUTHENTICATED,
		    "the call came with no credential; send a bearer token");
	if (!direct)
		peer_of_socket(incoming->frame.fd, &uid);
	if (!direct || !as_administrator)
		found = look_up(c, incoming, &sql_store_auth_by_user,
		    ARGS(ARG_INT("uid", uid)), e);
	/* An administrator who has an identity calls as that. */
	if (found == 0 && direct)
		found = look_up(c, incoming, &sql_store_auth_as_administrator,
		    ARGS(ARG_TEXT("person", *token != '\0' ? token + 1 : NULL)),
		    e);
	if (found == 0)
		return fail_as(e, ERROR_UNAUTHENTICATED,
		    "user %u has no identity; an administrator gives it one with `darlingctl agent add NAME --user USER`",
		    uid);
	return found == 1 ? 0 : -1;
}

int
caller_identify(struct caller *c, struct service_call *incoming, struct wire *w,
    struct error *e)
{
	const char *token = wire_text(w, TOKEN_MAX);

	*c = (struct caller){ .mode = wire_int(w, DATA_FULL, DATA_OPAQUE) };
	if (w->bad)
		return wire_end(w, e);
	if (*token == '\0' || *token == TOKEN_OF_ADMINISTRATOR ||
	    *token == TOKEN_OF_USER)
		return identify_user(c, incoming, token, e);
	if (oidc_is_token(token))
		return identify_claims(c, incoming, token, e);
	return identify_token(c, incoming, token, e);
}
