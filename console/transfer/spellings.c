#include "console/transfer/spellings.h"

static void free_spelling(void *gone) {
    exported_spelling *spelling = gone;
    g_free(spelling->text);
    g_free(spelling->lands);
    g_free(spelling);
}

void spellings_init(spelling_list *self, likeness level) {
    *self = (spelling_list){level, .all = g_ptr_array_new_with_free_func(free_spelling)};
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        for (likeness each = 0; each <= level; each++)
            self->by_key[kind][each] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
}

void spellings_free(spelling_list *self) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        for (likeness each = 0; each <= self->level; each++)
            g_hash_table_unref(self->by_key[kind][each]);
    }
    g_ptr_array_unref(self->all);
}

static exported_spelling *find_exactly(const spelling_list *self, name_kind kind,
                                       const char *text) {
    return g_hash_table_lookup(self->by_key[kind][ALIKE_EXACTLY], text);
}

exported_spelling *spellings_find(const spelling_list *self, name_kind kind, const char *text) {
    for (likeness level = 0; level <= self->level; level++) {
        g_autofree char *key = likeness_key(level, text);
        exported_spelling *found = g_hash_table_lookup(self->by_key[kind][level], key);
        if (found)
            return found;
    }
    return NULL;
}

/* As a name of its own, unless it is there already. */
static exported_spelling *add_alone(spelling_list *self, name_kind kind, const char *text) {
    exported_spelling *spelling = find_exactly(self, kind, text);
    if (spelling)
        return spelling;

    spelling = g_new(exported_spelling, 1);
    *spelling = (exported_spelling){kind, g_strdup(text), .order = self->all->len,
                                    .folds = self->level > ALIKE_EXACTLY};
    g_ptr_array_add(self->all, spelling);

    for (likeness level = 0; level <= self->level; level++) {
        g_autofree char *key = likeness_key(level, text);
        if (!g_hash_table_contains(self->by_key[kind][level], key))
            g_hash_table_insert(self->by_key[kind][level], g_steal_pointer(&key), spelling);
    }
    return spelling;
}

exported_spelling *spellings_first(exported_spelling *spelling) {
    while (spelling->same)
        spelling = spelling->same;
    return spelling;
}

void spellings_join(exported_spelling *a, exported_spelling *b) {
    exported_spelling *earlier = spellings_first(a);
    exported_spelling *later = spellings_first(b);
    if (earlier == later)
        return;
    if (earlier->order > later->order) {
        earlier = later;
        later = spellings_first(a);
    }

    later->same = earlier;
    earlier->is_bound |= later->is_bound;
}

void spellings_add_listed(spelling_list *self, name_kind kind, const char *text, const char *first,
                          bool folds) {
    exported_spelling *own = add_alone(self, kind, first);
    exported_spelling *spelling = add_alone(self, kind, text);

    spelling->folds = folds;
    spellings_join(own, spelling);
}

exported_spelling *spellings_add(spelling_list *self, name_kind kind, const char *text) {
    exported_spelling *nearest = spellings_find(self, kind, text);
    exported_spelling *spelling = add_alone(self, kind, text);
    if (nearest)
        spellings_join(nearest, spelling);
    return spelling;
}

bool spellings_find_pair(const spelling_list *self, likeness level,
                         const exported_spelling *pair[2]) {
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < self->all->len; i++) {
        exported_spelling *spelling = self->all->pdata[i];
        g_autofree char *alike = likeness_key(level, spelling->text);
        char *key = g_strdup_printf("%d%s", spelling->kind, alike);

        exported_spelling *other = g_hash_table_lookup(by_key, key);
        g_hash_table_insert(by_key, key, spelling);
        if (other && spellings_first(other) != spellings_first(spelling)) {
            pair[0] = other;
            pair[1] = spelling;
            return true;
        }
    }
    return false;
}

/* The names that folding would merge with another, or reduce to nothing. */
static GHashTable *find_names_apart(const spelling_list *self) {
    g_autoptr(GHashTable) by_fold = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *apart = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; i < self->all->len; i++) {
        exported_spelling *spelling = self->all->pdata[i];
        exported_spelling *first = spellings_first(spelling);
        g_autofree char *folded = name_fold(spelling->text);
        char *key = g_strdup_printf("%d%s", spelling->kind, folded);

        exported_spelling *other = g_hash_table_lookup(by_fold, key);
        if (!*folded || (other && other != first)) {
            g_hash_table_add(apart, first);
            g_hash_table_add(apart, other);
        }
        g_hash_table_insert(by_fold, key, first);
    }
    return apart;
}

json_t *spellings_to_rows(const spelling_list *self) {
    g_autoptr(GHashTable) apart = find_names_apart(self);
    json_t *rows = json_array();

    for (size_t i = 0; i < self->all->len; i++) {
        exported_spelling *spelling = self->all->pdata[i];
        exported_spelling *first = spellings_first(spelling);
        json_array_append_new(
            rows, json_pack("{ss ss ss si sb}", "kind", name_kind_names[spelling->kind], "spelling",
                            spelling->text, "name", first->text, "folds", spelling->folds, "apart",
                            g_hash_table_contains(apart, first)));
    }
    return rows;
}
