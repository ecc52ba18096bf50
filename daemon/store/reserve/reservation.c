#include "daemon/store/reserve/reservation.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

exact_request *exact_request_new(int64_t count, const shape *shape, const exact_request_key *key) {
    char printed[TERMS_SIZE];
    exact_request model = {.count = count, .shape = *shape, .entry.day = NO_DAY};
    if (key) {
        key_terms_print(&key->terms, printed);
        model.terms = key->terms;
        model.entry = (ledger_entry){key->space, key->key, printed, .day = NO_DAY};
        model.moved.space = key->moved_space;
        model.must_be_read = key->moved_space != NULL;
    }

    /* One allocation holds the request and, after it, a copy of each of these. */
    const char **texts[] = {&model.entry.space, &model.entry.key,   &model.entry.terms,
                            &model.moved.space, &model.terms.date,  &model.terms.scope,
                            &model.terms.rule,  &model.terms.parent};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (*texts[i])
            size += strlen(*texts[i]) + 1;
    }

    exact_request *made = must_have(malloc(sizeof *made + size));
    char *at = made->text;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *given = *texts[i];
        if (!given)
            continue;

        *texts[i] = at;
        at = stpcpy(at, given) + 1;
    }

    model.moved.key = model.entry.key;
    memcpy(made, &model, offsetof(exact_request, text));
    return made;
}

size_t exact_request_wanted(exact_request *request, ledger_entry **wanted) {
    size_t count = 0;
    if (request->entry.key)
        wanted[count++] = &request->entry;
    if (request->moved.space)
        wanted[count++] = &request->moved;

    return count;
}

void exact_request_free(exact_request *request) {
    if (!request)
        return;

    free(request->refusal);
    free(request->reference);
    free(request->replayed_reference);
    free(request);
}

void reservation_refuse(reservation *reservation, const fault *why) {
    free(reservation->refusal);
    reservation->refusal = fault_copy(why);
    reservation->outcome = RESERVE_REFUSED;
    reservation->rows.moving = false;
}

void reservation_clear(reservation *reservation) {
    free(reservation->rule);
    free(reservation->exact_requests);
    free(reservation->refusal);
    free(reservation->first_spelling);
}
