#include "daemon/engine/name_lookups.h"

#include <stdlib.h>
#include <utlist.h>

enum { NAMES_A_TRIP = 2000, RETRY_MS = 100, RECENT_MS = 1000 };

/* A question, in memory that outlasts the job. */
typedef struct {
    name_kind kind;
    char *spelling;
    bool record;

    name_state state;
    char *text;
    fault *refusal;
} lookup;

typedef struct {
    job job;
    name_lookups *owner;
    size_t count;
    lookup all[];
} lookup_job;

void name_lookups_init(name_lookups *lookups, name_cache *cache, waiting_room *room,
                       size_t most_cached) {
    *lookups = (name_lookups){cache, room, .most_cached = most_cached};
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        lookups->wanted[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
}

void name_lookups_free(name_lookups *lookups) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(lookups->wanted[kind]);
}

void name_lookups_want(name_lookups *lookups, name_kind kind, const char *spelling, bool record) {
    GHashTable *wanted = lookups->wanted[kind];
    bool is_new = !g_hash_table_contains(wanted, spelling);
    lookups->wants_more |= is_new;

    if (record || is_new)
        g_hash_table_insert(wanted, duplicate(spelling), GINT_TO_POINTER(record));
}

bool name_lookups_wait(name_lookups *lookups, request *request, fault *why) {
    bool is_first = lookups->wants_more;
    lookups->wants_more = false;
    return request_park_among_others(request, &lookups->waiting, is_first, why);
}

/* Under the lock, since an import may be giving one of them another name. */
static void record_spellings(store *store, const lookup_job *asked, name_question *questions) {
    name_question *new = store_allocate(store, asked->count * sizeof *new);
    size_t *places = store_allocate(store, asked->count * sizeof *places);
    size_t count = 0;
    for (size_t i = 0; i < asked->count; i++) {
        if (asked->all[i].record && questions[i].state == NAME_NEW_SPELLING) {
            places[count] = i;
            new[count] = questions[i];
            count++;
        }
    }

    if (count == 0)
        return;

    names_add_spellings(store, new, count);
    for (size_t i = 0; i < count; i++)
        questions[places[i]] = new[i];
}

static void forget_answer(lookup *each) {
    free(each->text);
    free(each->refusal);
    each->text = NULL;
    each->refusal = NULL;
}

static void run_lookups(job *job, store *store) {
    lookup_job *asked = (lookup_job *)job;
    name_question *questions = store_allocate(store, asked->count * sizeof *questions);
    for (size_t i = 0; i < asked->count; i++)
        questions[i] = (name_question){asked->all[i].kind, .spelling = asked->all[i].spelling};

    names_look_up(store, questions, asked->count);
    record_spellings(store, asked, questions);

    for (size_t i = 0; i < asked->count; i++) {
        lookup *each = &asked->all[i];
        forget_answer(each);
        each->state = questions[i].state;
        each->text = duplicate(questions[i].name.text);
        if (questions[i].refusal)
            each->refusal = fault_copy(questions[i].refusal);
    }
}

/* A request for values waits for the store until its deadline. Any other hears at once. */
static void take_failure(name_lookups *lookups, const job *job) {
    lookups->retry_ms = lookups->room->runtime->now_ms + RETRY_MS;
    requests_note_trouble(lookups->room, job->error);

    fault why;
    fault_set(&why, PKSEED_UNAVAILABLE, "the store failed: %s", job->error);
    request *each;
    request *after;
    DL_FOREACH_SAFE (lookups->waiting.first, each, after) {
        if (!(operations[each->args.op].traits & TRAIT_ISSUES))
            request_fail(each, &why);
    }
}

static void take_lookups(job *job) {
    lookup_job *asked = (lookup_job *)job;
    name_lookups *lookups = asked->owner;
    lookups->under_way = false;

    for (lookup *each = asked->all; each < asked->all + asked->count; each++) {
        if (job->status == DB_OK)
            name_cache_put(lookups->cache, each->kind, each->spelling, each->state, each->text,
                           each->refusal);
        forget_answer(each);
        free(each->spelling);
    }

    if (job->status != DB_OK)
        take_failure(lookups, job);
    free(asked);

    /* Those that must still wait ask again, so nothing stays wanted for a request that is gone. */
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_remove_all(lookups->wanted[kind]);
    requests_resume(&lookups->waiting);
}

static void take_wanted(name_lookups *lookups, name_kind kind, lookup_job *asked, size_t most) {
    GHashTableIter place;
    void *spelling;
    void *record;

    g_hash_table_iter_init(&place, lookups->wanted[kind]);
    while (asked->count < most && g_hash_table_iter_next(&place, &spelling, &record)) {
        asked->all[asked->count] = (lookup){kind, duplicate(spelling), .record = record != NULL};
        asked->count++;
    }
}

static void start_lookups(name_lookups *lookups) {
    size_t count = 0;
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        count += g_hash_table_size(lookups->wanted[kind]);
    count = MIN(count, NAMES_A_TRIP);

    lookup_job *asked = allocate(sizeof *asked + count * sizeof(lookup));
    asked->job = (job){.pool = POOL_NAMES, .run = run_lookups, .done = take_lookups};
    asked->owner = lookups;
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        take_wanted(lookups, kind, asked, count);

    lookups->under_way = true;
    runtime_submit(lookups->room->runtime, &asked->job);
}

/* Nothing is forgotten while a request waits, or one that needs two trips might never have both. */
static void forget_old_answers(name_lookups *lookups) {
    int64_t now_ms = lookups->room->runtime->now_ms;
    bool is_overdue = now_ms >= lookups->forget_ms + 10 * RECENT_MS;
    if (now_ms < lookups->forget_ms || (lookups->waiting.first && !is_overdue))
        return;

    lookups->forget_ms = now_ms + RECENT_MS;
    name_cache_forget_recent(lookups->cache);
    if (name_cache_count(lookups->cache) > lookups->most_cached)
        name_cache_forget_all(lookups->cache);
}

void name_lookups_advance(name_lookups *lookups) {
    forget_old_answers(lookups);

    bool may_ask = !lookups->under_way && lookups->room->runtime->now_ms >= lookups->retry_ms;
    if (may_ask && lookups->waiting.first)
        start_lookups(lookups);
}
