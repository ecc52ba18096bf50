/* Decides what a reservation gets, from its rows as they were read. It touches no store. */
#pragma once

#include "daemon/store/reserve/reservation.h"

/* Sets the range, each request's result and the rows' target, or refuses the reservation.
 *
 * `keys` holds the entries that the ledger has for this batch's keys, and gains the new ones.
 * `barred` is why the counter may not move, or NULL; a key is answered even then. */
void plan_reservation(reservation *reservation, const table_facts *facts, const fault *barred,
                      ledger_index *keys);

/* Gives the request what its key was given before, or a refusal if it asks for something else.
 * False if the key is new. */
bool plan_replay(exact_request *request, const ledger_index *keys);

void plan_explain_exhausted(const row_set *set, int64_t base, int64_t wanted, fault *why);

/* Before planning: a counter whose row a restore may have lost is taken to be past the margin. */
void plan_margin(reservation *reservation, const store_state *state);

/* For a counter that formats of several widths share. */
void plan_explain_too_narrow(const char *row, fault *why);
