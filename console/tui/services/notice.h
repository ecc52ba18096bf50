/* The line above the key bar. An error stays there until it is replaced; the rest fade. */
#pragma once

#include "console/tui/widgets/draw.h"

void notice_show(style look, const char *format, ...) PRINTF_LIKE(2);
const char *notice_text(void);
void notice_clear(void);
void notice_draw(void);
