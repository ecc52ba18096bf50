/* What the user has the daemon do: the form that is open, and the one request under way. */
#pragma once

#include "console/tui/widgets/form.h"

typedef void reply_handler(const json_t *request, const json_t *reply);

/* Sends the request, once. `done` runs if it succeeds, and may be NULL. */
void action_send(json_t *TAKEN request, reply_handler *done);
bool action_is_under_way(void);

/* How many requests have changed something. */
int64_t action_count_changes(void);

/* Call on every turn of the loop: reports the outcome if it has come. */
void action_collect(void);

void action_open_form(form *dialog);
void action_open_filled(form *dialog, json_t *TAKEN fields);
bool action_form_is_open(void);
void action_form_key(int key);
void action_draw_form(void);
