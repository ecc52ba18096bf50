#include "common/model/name.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>
#include <utf8proc.h>

enum { MARK_DIGITS = 16, MARK_LENGTH = 1 + MARK_DIGITS };

const char *const name_kind_names[NAME_KINDS] = {"type", "scope"};

bool name_equal(name a, name b) {
    return text_equal(a.key, b.key);
}

static void trim_in_place(char *text) {
    const uint8_t *start = (const uint8_t *)text;
    const uint8_t *end = start + strlen(text);
    ucs4_t character;

    while (start < end) {
        int size = u8_mbtouc(&character, start, (size_t)(end - start));
        if (!uc_is_property_white_space(character))
            break;
        start += size;
    }

    while (start < end) {
        const uint8_t *last = u8_prev(&character, end, start);
        if (!last || !uc_is_property_white_space(character))
            break;
        end = last;
    }

    size_t length = (size_t)(end - start);
    memmove(text, start, length);
    text[length] = '\0';
}

void name_trim(const char *spelling, char trimmed[NAME_SIZE]) {
    text_copy(trimmed, NAME_SIZE, spelling);
    trim_in_place(trimmed);
}

/* Bytes that are not UTF-8, which only another writer can have stored, stay as they are. */
static char *map(const char *text, utf8proc_option_t options) {
    utf8proc_uint8_t *mapped = NULL;
    if (utf8proc_map((const uint8_t *)text, 0, &mapped, options | UTF8PROC_NULLTERM) < 0)
        return duplicate(text);

    return (char *)mapped;
}

/* Accents are put in order first, since folding turns one of them, the Greek iota, into a letter.
 * Folding may also leave a character that folds again, as U+3392 leaves MHz. */
static char *normalise(const char *spelling, utf8proc_option_t letter_case) {
    utf8proc_option_t options = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT;
    char *ordered = map(spelling, options);
    char *normal = map(ordered, options | UTF8PROC_IGNORE | letter_case);
    free(ordered);

    trim_in_place(normal);
    return normal;
}

char *name_fold(const char *spelling) {
    return normalise(spelling, UTF8PROC_CASEFOLD);
}

static void write_digest(char *TAKEN text, char digest[NAME_DIGEST_SIZE]) {
    uint8_t bytes[NAME_DIGEST_SIZE / 2];
    crypto_generichash(bytes, sizeof bytes, (const uint8_t *)text, strlen(text), NULL, 0);
    sodium_bin2hex(digest, NAME_DIGEST_SIZE, bytes, sizeof bytes);
    free(text);
}

void name_digest(const char *spelling, char digest[NAME_DIGEST_SIZE]) {
    write_digest(name_fold(spelling), digest);
}

void name_mark_exact(const char *spelling, char marked[NAME_SIZE]) {
    char digest[NAME_DIGEST_SIZE];
    write_digest(normalise(spelling, 0), digest);

    name_trim(spelling, marked);
    char *end = marked + strnlen(marked, NAME_SIZE - MARK_LENGTH - 1);
    *end = '~';
    text_copy(end + 1, MARK_DIGITS + 1, digest);
}

size_t name_length_unmarked(const char *marked) {
    size_t length = strlen(marked);
    if (length <= MARK_LENGTH || marked[length - MARK_LENGTH] != '~')
        return length;

    return length - MARK_LENGTH;
}
