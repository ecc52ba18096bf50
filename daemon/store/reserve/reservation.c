#include "daemon/store/reserve/reservation.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

order *order_new(int64_t count, const shape *shape, const order_key *key) {
    char printed[TERMS_SIZE];
    order model = {.count = count, .shape = *shape, .entry.day = NO_DAY};
    if (key) {
        key_terms_print(&key->terms, printed);
        model.terms = key->terms;
        model.entry = (ledger_entry){key->space, key->key, printed, .day = NO_DAY};
        model.moved.space = key->moved_space;
        model.unguessable = key->moved_space != NULL;
    }

    const char **texts[] = {&model.entry.space, &model.entry.key,   &model.entry.terms,
                            &model.moved.space, &model.terms.date,  &model.terms.scope,
                            &model.terms.rule,  &model.terms.parent};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;

    order *made = must_have(malloc(sizeof *made + size));
    char *at = made->text;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *given = *texts[i];
        if (!given)
            continue;
        *texts[i] = at;
        at = stpcpy(at, given) + 1;
    }
    model.moved.key = model.entry.key;
    memcpy(made, &model, offsetof(order, text));
    return made;
}

size_t order_wanted(order *order, ledger_entry **wanted) {
    size_t count = 0;
    if (order->entry.key)
        wanted[count++] = &order->entry;
    if (order->moved.space)
        wanted[count++] = &order->moved;
    return count;
}

void order_free(order *order) {
    if (order)
        free(order->refusal);
    free(order);
}

void reservation_refuse(reservation *reservation, const fault *why) {
    free(reservation->refusal);
    reservation->refusal = fault_copy(why);
    reservation->outcome = RESERVE_REFUSED;
    reservation->rows.moving = false;
}

void reservation_clear(reservation *reservation) {
    free(reservation->rule);
    free(reservation->orders);
    free(reservation->refusal);
    free(reservation->first_spelling);
}
