/* Apart from text.c because these allocate, which the client library must do its own way. */
#include "common/base/text.h"

#include <string.h>
#include <unistr.h>

static bool reorders_text(ucs4_t character) {
    bool separates_or_overrides = character >= 0x2028 && character <= 0x202e;
    bool isolates = character >= 0x2066 && character <= 0x2069;

    return separates_or_overrides || isolates;
}

void text_add_visible(buffer *out, const char *text) {
    const uint8_t *at = (const uint8_t *)text;
    const uint8_t *end = at + strlen(text);
    buffer_extend(out, 0); /* so that `data` is set even for empty text */

    while (at < end) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, at, (size_t)(end - at));

        if (size < 0 || (size == 1 && text_is_control(character)))
            buffer_printf(out, "\\x%02x", *at);
        else if (text_is_control(character) || reorders_text(character))
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_add(out, (const char *)at, (size_t)size);

        at += MAX(size, 1);
    }
}

json_t *text_json(const char *text) {
    if (!text)
        return json_null();

    json_t *string = json_string(text);
    if (string)
        return string;

    SCOPED_BUFFER visible = {0};
    text_add_visible(&visible, text);

    return json_string(visible.data);
}
