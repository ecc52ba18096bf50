/* What surrounds every screen: the header, the key bar and the help. */
#pragma once

#include "console/tui/widgets/keys.h"
#include "console/tui/widgets/source.h"

enum { HEADER_LINES = 4, FOOTER_LINES = 2 };

/* The keys that work now. Where two lists have the same key, the earlier one gets it. */
enum { KEYS_OF_SCREEN, KEYS_OF_TABLE, KEYS_GLOBAL, BINDING_LISTS };
typedef struct {
    const binding *lists[BINDING_LISTS];
} binding_lists;

void frame_draw_header(const source *status, const char *endpoint, int current, bool readonly);
int frame_tab_at(int y, int x); /* the screen, or -1 */
void frame_draw_keys(const binding_lists *bindings, bool readonly);

void frame_add_help(buffer *out, const binding_lists *bindings);
void frame_add_alerts(buffer *out, const source *status);
