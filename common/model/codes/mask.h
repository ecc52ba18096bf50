/* The characters of one level of a grade code, and how its numbers are written in them.
 *
 * A level of digits writes a number as itself. One with letters counts its parts in alphabetical
 * order, and each run of digits in it starts at 1: A01 is 1, A99 is 99 and B01 is 100. Where the
 * level starts at 0, so do those runs: A00 is 0 and B00 is 100. */
#pragma once

#include "common/base/text.h"

enum { MASK_SIZE = DIGITS_MAX + 1 };

typedef struct {
    int width;
    uint32_t letters; /* a bit for each place that has one; the first place is bit 0 */
    bool from_zero;
} level_mask;

static inline bool mask_has_letter_at(level_mask mask, int place) {
    return mask.letters >> place & 1;
}

/* Reads `A` and `9` into the width and the letters. False for anything else. */
bool mask_parse(const char *text, level_mask *mask);
void mask_print(level_mask mask, char text[MASK_SIZE]);

/* How many places from this one on are of its kind, letters or digits. */
int mask_run_length(level_mask mask, int place);

/* The number of its last part, or 0 if that has over 18 digits. */
int64_t mask_largest(level_mask mask);

/* A part is a level's characters within a code, so it has no NUL of its own. Letters are written
 * as capitals, and read in either case. */
void mask_write(level_mask mask, int64_t number, char *part);
bool mask_fits(level_mask mask, const char *part);
bool mask_read(level_mask mask, const char *part, int64_t *number); /* false if it has none */

/* Whether each run of `narrow` has one at least as long in `wide`, counting from their ends. */
bool mask_widens(level_mask narrow, level_mask wide);

/* For such masks: writes the same part in the wide one. B07 becomes B007, or AB07. */
void mask_widen(level_mask narrow, const char *part, level_mask wide, char *wide_part);
