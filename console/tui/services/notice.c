#include "console/tui/services/notice.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/clock.h"

enum { FADE_MS = 15000, READING_MS = 3000 };

static struct {
    char text[MESSAGE_SIZE];
    style look;
    int64_t shown_ms;
    bool is_of_outage;
} notice;

void notice_show(style look, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.text, sizeof notice.text, format, arguments);
    va_end(arguments);

    notice.look = look;
    notice.is_of_outage = false;
    notice.shown_ms = steady_ms();
}

const char *notice_text(void) {
    return notice.text;
}

void notice_blame_outage(void) {
    notice.is_of_outage = true;
}

void notice_found_well(int64_t at_ms) {
    if (notice.is_of_outage && at_ms > notice.shown_ms + READING_MS)
        notice_clear();
}

void notice_clear(void) {
    notice.text[0] = '\0';
}

void notice_draw(void) {
    bool recent = steady_ms() - notice.shown_ms < FADE_MS;

    if (recent || notice.look == STYLE_BAD)
        draw_text(LINES - 2, 1, COLS - 1, notice.look, notice.text);
}
