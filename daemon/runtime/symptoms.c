#include "daemon/runtime/symptoms.h"

enum { SLOW_MS = 1000, SLOW_TO_BEGIN = 3, QUICK_TO_END = 5, REMEMBERED_MS = 60000 };

static void note_pace(slow_spell *spell, int64_t now_ms, const job *job) {
    if (job->status != DB_OK)
        return;

    int64_t took_ms = job->took_us / 1000;
    if (took_ms < SLOW_MS) {
        spell->quick++;
        if (spell->quick >= QUICK_TO_END)
            *spell = (slow_spell){0};
        return;
    }

    int64_t began_ms = now_ms - took_ms;
    if (began_ms - spell->last_ms > REMEMBERED_MS)
        spell->slow = 0;
    if (began_ms >= spell->last_ms) /* one pause delays every job that is out, and counts once */
        spell->slow++;

    spell->quick = 0;
    spell->last_ms = now_ms;
    spell->took_ms = took_ms;
}

static bool is_for_issuing(const job *job) {
    return job->pool == POOL_RESERVE || job->pool == POOL_WAIT || job->pool == POOL_NAMES;
}

void symptoms_note_job(symptoms *seen, int64_t now_ms, const job *job) {
    /* Other pools' jobs are long by nature, or wait for a row. */
    if (job->pool == POOL_HEARTBEAT)
        note_pace(&seen->heartbeats, now_ms, job);
    if (job->pool == POOL_RESERVE)
        note_pace(&seen->reservations, now_ms, job);

    bool refused = job->status == DB_REFUSED || job->status == DB_BARRED;
    if (refused && is_for_issuing(job)) {
        text_copy(seen->refusal, sizeof seen->refusal, job->error);
        seen->refused_ms = now_ms;
    }
}

static bool is_on(const slow_spell *spell, int64_t now_ms) {
    return spell->slow >= SLOW_TO_BEGIN && now_ms - spell->last_ms < REMEMBERED_MS;
}

int64_t symptoms_slow_ms(const symptoms *seen, int64_t now_ms) {
    if (is_on(&seen->heartbeats, now_ms))
        return seen->heartbeats.took_ms;
    if (is_on(&seen->reservations, now_ms))
        return seen->reservations.took_ms;

    return 0;
}

const char *symptoms_refusal(const symptoms *seen, int64_t now_ms) {
    if (!seen->refusal[0] || now_ms - seen->refused_ms >= REMEMBERED_MS)
        return NULL;

    return seen->refusal;
}
