/* Which spellings are one name. This uses GLib's Unicode tables, which the daemon does not.
 *
 * A violation needs two names that are surely the same, and an excuse only two that may be. */
#include "tests/explorer/oracle/book.h"

#include <string.h>

name_rule rule_of_names;

typedef struct {
    char *given;  /* without spaces at its ends */
    char *folded; /* NFKC_Casefold, without white space at its ends */
    char *bare;   /* and without accents */
} folded_name;

static GHashTable *spellings;

static char *without(const char *text, GUnicodeType unwanted) {
    GString *kept = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_type(g_utf8_get_char(at)) != unwanted)
            g_string_append_unichar(kept, g_utf8_get_char(at));
    return g_string_free(kept, false);
}

/* The only ignorable characters that histories use are format characters. */
static char *fold(const char *text) {
    g_autofree char *visible = without(text, G_UNICODE_FORMAT);
    g_autofree char *parted = g_utf8_normalize(visible, -1, G_NORMALIZE_NFKD);
    g_autofree char *lower = g_utf8_casefold(parted, -1);
    return g_strstrip(g_utf8_normalize(lower, -1, G_NORMALIZE_NFKC));
}

static void free_spelling(void *TAKEN gone) {
    folded_name *own = gone;
    g_free(own->given);
    g_free(own->folded);
    g_free(own->bare);
    free(own);
}

static const folded_name *spelling_of(const char *text) {
    if (!spellings)
        spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_spelling);
    folded_name *known = g_hash_table_lookup(spellings, text);
    if (known)
        return known;

    known = allocate(sizeof *known);
    known->given = g_strstrip(g_strdup(text));
    known->folded = fold(text);
    g_autofree char *parted = g_utf8_normalize(known->folded, -1, G_NORMALIZE_NFD);
    g_autofree char *unmarked = without(parted, G_UNICODE_NON_SPACING_MARK);

    /* One collation takes a sharp s for one s, and folding takes it for two. */
    GString *bare = g_string_new(unmarked);
    g_string_replace(bare, "ss", "s", 0);
    known->bare = g_string_free(bare, false);

    g_hash_table_insert(spellings, g_strdup(text), known);
    return known;
}

void names_forget(void) {
    g_clear_pointer(&spellings, g_hash_table_unref);
}

bool may_be_same(const char *a, const char *b) {
    if (!a || !b)
        return a == b;
    return text_equal(spelling_of(a)->bare, spelling_of(b)->bare);
}

/* A type may itself be named like a row of another. */
bool may_be_row_of(const char *row, const char *type) {
    const char *bare_row = spelling_of(row)->bare;
    const char *bare_type = spelling_of(type)->bare;
    return text_starts(bare_row, bare_type) || text_starts(bare_type, bare_row);
}

static bool same_on(const store_kind *kind, const char *a, const char *b, name_use use,
                    bool is_type) {
    const folded_name *left = spelling_of(a);
    const folded_name *right = spelling_of(b);
    if (text_equal(left->given, right->given))
        return true;
    if (!text_equal(left->bare, right->bare))
        return false;

    bool folds = rule_of_names == NAMES_FOLDED;
    if (kind->minds_case && (is_type || !folds))
        return false;
    if (folds && text_equal(left->folded, right->folded))
        return true;
    if (g_ascii_strcasecmp(left->given, right->given) == 0)
        return true;

    if (!kind->collation || (!folds && use == FOR_RECORDS))
        return false;
    return sim_collation_equates(kind->collation, left->given, right->given);
}

/* On the stores where each was done, which differ after an import. */
static bool same_on_both(const deed *a, const deed *b, name_use use, bool is_type) {
    const char *left = is_type ? a->type : a->scope;
    const char *right = is_type ? b->type : b->scope;
    return same_on(a->told->store->kind, left, right, use, is_type) &&
           same_on(b->told->store->kind, left, right, use, is_type);
}

/* Types that were apart where letter case matters stay apart in any store that they move to. */
static bool was_kept_apart(const deed *self) {
    const char *first = NULL;
    EACH_DEED (each, book_of(self->told->store)) {
        if (!each->told->store->kind->minds_case || !may_be_row_of(each->type, self->type) ||
            !*each->type)
            continue;

        if (first && !text_equal(first, each->type))
            return true;
        first = each->type;
    }
    return false;
}

bool same_type(const deed *a, const deed *b, name_use use) {
    if (a->family != b->family || !same_on_both(a, b, use, true))
        return false;
    if (text_equal(spelling_of(a->type)->given, spelling_of(b->type)->given))
        return true;

    return !was_kept_apart(a) && !was_kept_apart(b);
}

bool same_scope(const book *in, const deed *a, const deed *b, name_use use) {
    if (!a->scope || !b->scope)
        return a->scope == b->scope;
    if (text_equal(spelling_of(a->scope)->given, spelling_of(b->scope)->given))
        return true;

    return same_on_both(a, b, use, false) && !was_ever_defined(in, a, "exact_scopes", NULL);
}

/* Whether two spellings share a counter on one store, and do not share their records on another. */
static bool comes_apart(const char *a, const char *b, const store_kind *from,
                        const store_kind *into) {
    if (!a || !b || !may_be_row_of(a, b))
        return false;

    /* A row begins with its type, in that type's spelling. */
    g_autofree char *left = g_strndup(a, strcspn(a, "#-"));
    g_autofree char *right = g_strndup(b, strcspn(b, "#-"));
    return same_on(from, left, right, FOR_COUNTERS, true) &&
           !same_on(into, left, right, FOR_RECORDS, true);
}

static bool has_spelling_apart(const book *in, const deed *self, const store_kind *into) {
    const store_kind *from = self->told->store->kind;
    EACH_DEED (each, in) {
        if (comes_apart(each->type, self->type, from, into) ||
            comes_apart(each->scope, self->scope, from, into))
            return true;
    }
    return false;
}

/* Where names go as given, the manual asks applications to spell each of them one way. */
bool is_spelled_two_ways(const book *in, const deed *self) {
    return rule_of_names == NAMES_AS_GIVEN && has_spelling_apart(in, self, self->told->store->kind);
}

bool import_splits_name(const book *from, const deed *self, const store_kind *into) {
    return rule_of_names == NAMES_AS_GIVEN && has_spelling_apart(from, self, into);
}

static bool only_folding_equates(const store_kind *kind, const char *other, const char *type) {
    g_autofree char *start = g_strndup(other, strcspn(other, "#-"));
    if (!may_be_same(start, type))
        return false;

    const char *left = spelling_of(start)->given;
    const char *right = spelling_of(type)->given;
    if (kind->collation)
        return !sim_collation_equates(kind->collation, left, right);
    if (kind->minds_case)
        return !text_equal(left, right);
    return g_ascii_strcasecmp(left, right) != 0;
}

static bool java_counts_apart(const book *in, const deed *java) {
    const store_kind *kind = java->told->store->kind;
    for (guint i = 0; i < sim.exchanges->len; i++) {
        const exchange *each = sim.exchanges->pdata[i];
        if (only_folding_equates(kind, get_text(each->request, "type", ""), java->type))
            return true;
    }
    EACH_DEED (each, in) {
        if (only_folding_equates(kind, each->type, java->type))
            return true;
    }
    return false;
}

/* The Java service folds nothing, so it may make a row of its own for a spelling of this type. */
bool java_may_split_name(const book *in, const char *type) {
    EACH_DEED (each, in) {
        if (!get_flag(each->fields, "java") || !may_be_same(each->type, type))
            continue;

        /* A row that is named like a period's does not settle a spelling. */
        if (strchr(type, '#') || strchr(each->type, '#') || java_counts_apart(in, each))
            return true;
    }
    return false;
}
