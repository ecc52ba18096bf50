/* The console: its screens, and what they may ask of the program around them. */
#pragma once

#include "console/tui/widgets/form.h"
#include "console/tui/widgets/table.h"

/* Where keys go. */
typedef struct {
    const binding *keys; /* ends with a NULL `shown` */
    table *rows;         /* the table that they move in, if any */
} view;

typedef struct {
    const char *title;
    void (*draw)(area box);
    view only;
    view (*current)(void); /* in its place, on a screen that has several */
} screen;

extern const screen issue_screen, seeds_screen, segments_screen, rules_screen, monitor_screen,
    log_screen;

int app_run(pkseed_client *client, bool readonly);

void app_open_form(form *dialog);

/* Takes the request and sends it, once. `done` runs if it succeeds, and may be NULL. */
void app_send(json_t *request, void (*done)(const json_t *request, const json_t *reply));

void app_notify(style look, const char *format, ...) PRINTF_LIKE(2);
void app_show_text(const char *title, const char *text);
void app_show_fields(const char *title, const json_t *object);

/* Shows a reply's fields, as a form's `done`. */
void app_show_reply(const json_t *request, const json_t *reply);

/* Shows the selected row whole, as a key's action. */
void app_show_details(int key);

/* Gives the terminal to a one-shot command, and then takes it back. The form's `type` and `file`
 * are its operands, and the other fields its flags. */
void app_run_on_file(const char *command, const json_t *fields);
