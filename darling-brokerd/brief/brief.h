/* The first page of an investigation, made of parts: SET_ADD(brief_part, rows).
 */
#pragma once

#include "darling-brokerd/call/tool.h"

#define BRIEF_FORMAT 1
#define BRIEF_MAX 24000

struct brief {
	struct call *call; /* with the new claim, its server and its window */
	json_t
	    *request; /* sql/store/brief/request.sql, with the leading alert */
	json_t *body;
};

/*
 * Its statement is given what a tool's is, the window reaching from shortly
 * before the request opened until now, and :alert_id, the leading alert.  A
 * part that an earlier row has filled is skipped.  One that fails is named as unavailable, and the claim stands.
 */
struct brief_part {
	int place; /* lower comes first, and is dropped last */
	const char *name;
	const struct sql *rows;    /* a list under name, if there are any */
	const struct sql *members; /* one row; each column that is not NULL */
	int (*fill)(struct brief *, struct error *);
	const char *fields;     /* see policy/fields.h */
	const char *also_fills; /* the other members that have those fields */
	const char *fetched_by; /* the tool that gives it if it does not fit */
	int hours_back;    /* for that tool, if it is more than the window */
	const char *needs; /* a column of the request that must be true */

	/* Made anew for practice, which replays the other parts as they were.
	 */
	bool per_claim;
};

json_t *brief_make(struct call *);
void brief_say_once(json_t *body, enum engine);
void brief_fit(struct call *);

/* All of them, by place; ends in NULL. */
const struct brief_part *const *brief_parts(void);

/* Each column of its one row that is not NULL becomes a member of the brief. */
int brief_add_members(struct brief *, const struct sql *,
    const struct arg *more, struct error *) MUST_CHECK;
