/* The line above the key bar. An error stays there until it is replaced or its cause has gone; the
 * rest fade. */
#pragma once

#include "console/tui/widgets/draw.h"

#define READ_ONLY_NOTICE "The console is read-only: it issues and changes nothing."

void notice_show(style look, const char *format, ...) PRINTF_LIKE(2);
const char *notice_text(void);

/* The error that is shown goes once the daemon has been found well at a later time. */
void notice_blame_outage(void);
void notice_found_well(int64_t at_ms);

void notice_clear(void);
void notice_draw(void);
