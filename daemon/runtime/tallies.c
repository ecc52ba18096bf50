#include "daemon/runtime/tallies.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

type_tally *tallies_find(type_tally **all, const char *type) {
    type_tally *found;
    HASH_FIND_STR(*all, type, found);
    if (found || HASH_COUNT(*all) == TALLIES_MAX)
        return found;

    size_t size = strlen(type) + 1;
    type_tally *added = allocate(sizeof *added + size);
    memcpy(added->type, type, size);
    HASH_ADD_STR(*all, type, added);

    return added;
}

void tallies_free(type_tally **all) {
    /* Clearing frees the table alone, and leaves its items linked. */
    type_tally *each = *all;
    HASH_CLEAR(hh, *all);

    while (each) {
        type_tally *next = each->hh.next;
        free(each);
        each = next;
    }
}
