/* What surrounds every screen: the header, the key bar and the help. */
#pragma once

#include "console/tui/app.h"

enum { HEADER_LINES = 4, SCREENS = 6, BINDING_LISTS = 3 };

extern const screen *const screens[SCREENS];

void frame_draw_header(const source *status, const char *endpoint, int current, bool readonly);

/* Lists may be NULL. */
void frame_draw_keys(const binding *const lists[BINDING_LISTS], bool readonly);
void frame_add_help(buffer *out, const binding *const lists[BINDING_LISTS]);
void frame_add_alerts(buffer *out, const source *status);
