#include "daemon/runtime/tallies.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

type_tally *tallies_find(type_tally **all, const char *type) {
    type_tally *found;
    HASH_FIND_STR(*all, type, found);
    if (found || HASH_COUNT(*all) == TALLIES_MAX)
        return found;

    found = allocate(sizeof *found + strlen(type) + 1);
    memcpy(found->type, type, strlen(type) + 1);
    HASH_ADD_STR(*all, type, found);
    return found;
}

void tallies_free(type_tally **all) {
    type_tally *each = *all;
    HASH_CLEAR(hh, *all);
    for (type_tally *next; each; each = next) {
        next = each->hh.next;
        free(each);
    }
}
