/* Remembers what searches of the calendar have found. Thousands of scopes may have numberings that
 * differ only in their literals, and one search answers for them all. For any thread. */
#pragma once

#include "common/model/formats/numbering.h"

typedef struct {
    int one, other;
} day_pair;

#define NO_DAY_PAIR ((day_pair){NO_DAY, NO_DAY})

/* Adds to a question all that decides which dates the numbering prints, and its periods. */
void memo_describe(buffer *question, const numbering *scheme);

bool memo_recall(const char *question, day_pair *answer);
void memo_remember(const char *question, day_pair answer);
