/* What finished jobs show of a store that answers: that it is slow, or refuses to reserve. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    int slow;        /* jobs, one after another */
    int quick;       /* since the last of those */
    int64_t last_ms; /* when that ended */
    int64_t took_ms;
} slow_spell;

typedef struct {
    slow_spell heartbeats;
    slow_spell reservations;
    char refusal[DB_ERROR_SIZE];
    int64_t refused_ms;
} symptoms;

void symptoms_note_job(symptoms *seen, int64_t now_ms, const job *job);

/* How long the last slow job took, or 0 if the store is not slow. */
int64_t symptoms_slow_ms(const symptoms *seen, int64_t now_ms);

/* Why a reservation was refused within the last minute, or NULL. */
const char *symptoms_refusal(const symptoms *seen, int64_t now_ms);
