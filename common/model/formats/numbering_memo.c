#include "common/model/formats/numbering_memo.h"

#include <glib.h>

enum { ANSWERS_MAX = 4096 };

static GMutex lock;
static GHashTable *answers;

void memo_describe(buffer *question, const numbering *scheme) {
    const format *form = &scheme->form;
    buffer_printf(question, " %u/%d-%d", scheme->period_fields, scheme->fiscal_start.month,
                  scheme->fiscal_start.day);

    for (const format_part *part = form->parts; part < form->parts + form->count; part++)
        if (part->kind == PART_DATE)
            buffer_printf(question, ",%d%+d", part->at, part->offset);
}

bool memo_recall(const char *question, day_pair *answer) {
    g_mutex_lock(&lock);

    const day_pair *known = answers ? g_hash_table_lookup(answers, question) : NULL;
    if (known)
        *answer = *known;

    g_mutex_unlock(&lock);
    return known != NULL;
}

void memo_remember(const char *question, day_pair answer) {
    day_pair *kept = g_new(day_pair, 1);
    *kept = answer;

    g_mutex_lock(&lock);
    if (!answers)
        answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (g_hash_table_size(answers) >= ANSWERS_MAX)
        g_hash_table_remove_all(answers);

    g_hash_table_insert(answers, g_strdup(question), kept);
    g_mutex_unlock(&lock);
}
