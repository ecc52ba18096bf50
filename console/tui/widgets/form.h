/* A dialog that fills in an operation's fields, checking them as they are typed. */
#pragma once

#include "console/tui/widgets/input.h"

enum { FORM_FIELDS = 24 };

typedef struct {
    const char *title;
    operation_id op;
    const char *names[FORM_FIELDS]; /* the fields shown */
    const field *own_fields;        /* in place of the operation's, for work done on this side */

    /* Any of these may be NULL. */
    bool (*preview)(const json_t *request, buffer *out, fault *why); /* also checks further */
    void (*warn)(const json_t *request, buffer *out);                /* asks before sending */
    void (*submit)(const json_t *request);                           /* in place of sending */
    void (*done)(const json_t *request, const json_t *reply);

    bool sends_changes; /* and not what it was filled with, but for the type and the tenant */

    input lines[FORM_FIELDS];
    json_t *hidden; /* sent too */
    json_t *filled; /* the request that it began as */
    int focus;
    bool was_submitted; /* so it may say what is missing */
    bool confirming, confirmed, waiting;
    fault refusal; /* the daemon's, until the next key */
} form;

/* Fills the fields from an object, or empties them if it is NULL. */
void form_fill(form *self, const json_t *values);
void form_draw(const form *self);

/* To the first field that is empty, and needed; else to the first that is empty. */
void form_focus_on_gap(form *self);

/* Shows what `warn` says, with Cancel chosen. */
void form_ask_to_confirm(form *self);

/* The request as typed so far, or NULL with the reason. */
json_t *form_request(const form *self, buffer *preview, fault *why);

void form_drop_unchanged(const form *self, json_t *request);

typedef enum { FORM_STAYS, FORM_CANCELLED, FORM_SUBMITTED } form_outcome;
form_outcome form_key(form *self, int key);
