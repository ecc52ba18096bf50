#include "console/tui/widgets/keys.h"

#include <string.h>

bool key_is_up(int key) {
    return key == 'k' || key == SPECIAL(KEY_UP);
}

bool key_is_down(int key) {
    return key == 'j' || key == SPECIAL(KEY_DOWN);
}

int list_step(int page, int key) {
    if (key == SPECIAL(KEY_NPAGE))
        return page;
    if (key == SPECIAL(KEY_PPAGE))
        return -page;

    return key_is_up(key) ? -1 : 1;
}

int list_move(int position, int count, int page, int key) {
    return clamp(position + list_step(page, key), 0, count - 1);
}

int list_scroll(int scroll, int selected, int height) {
    return clamp(scroll, selected - height + 1, selected);
}

const binding *keys_without(const binding *list, const char *hidden) {
    enum { KEYS_MAX = 40, LAST_ASCII = 127 };
    static binding kept[KEYS_MAX + 1];

    size_t count = 0;
    for (const binding *each = list; each->shown && count < KEYS_MAX; each++) {
        int key = each->keys[0];
        if (key > LAST_ASCII || !strchr(hidden, key))
            kept[count++] = *each;
    }

    kept[count] = (binding)END_OF_KEYS;
    return kept;
}
