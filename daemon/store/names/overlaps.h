/* A serial type must not be named like a row of another, as `t##s` is beside a `t` that has scopes.
 * The two would share a counter. */
#pragma once

#include "daemon/store/names/names.h"

/* Whether only its folded form is named like a row, as with a full-width '#'. Such a name may have
 * been recorded for a code type, unchecked, and the engine cannot tell what it clashes with. */
bool overlaps_are_hidden(const char *type);

/* Refuses those of the answers that are new serial types with such a name, or with the name of a
 * grade-code counter. */
void overlaps_refuse_new(store *store, name_question *questions, size_t count);

/* For serial types whose definitions have just been written. Their keys are the object's. */
bool overlaps_check_defined(store *store, const json_t *written, fault *why);
