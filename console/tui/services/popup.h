/* Text in a box over everything else. Any key but those that scroll closes it. */
#pragma once

#include "console/tui/widgets/table.h"

void popup_show_text(const char *title, const char *text);
void popup_show_output(const char *title,
                       const char *text);   /* as wide as its lines, if it can be */
void popup_show_details(const json_t *row); /* does nothing with NULL */

/* Shows a reply's fields, as a form's `done`. */
void popup_show_reply(const json_t *request, const json_t *reply);

bool popup_is_open(void);
void popup_key(int key);
void popup_draw(void);
