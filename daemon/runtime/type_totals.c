#include "daemon/runtime/type_totals.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

type_totals *totals_find(type_totals **all, const char *type) {
    type_totals *found;
    HASH_FIND_STR(*all, type, found);
    if (found || HASH_COUNT(*all) == TOTALS_MAX)
        return found;

    size_t size = strlen(type) + 1;
    type_totals *added = allocate(sizeof *added + size);
    memcpy(added->type, type, size);
    HASH_ADD_STR(*all, type, added);

    return added;
}

void totals_free(type_totals **all) {
    /* Clearing frees the table alone, and leaves its items linked. */
    type_totals *each = *all;
    HASH_CLEAR(hh, *all);

    while (each) {
        type_totals *next = each->hh.next;
        free(each);
        each = next;
    }
}
