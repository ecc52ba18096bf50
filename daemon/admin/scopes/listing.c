/* scopes: a row for each tenant. */
#include "daemon/admin/admin.h"

#include "daemon/admin/scopes/summary.h"

#include <string.h>

static bool is_known(task *task, const tenant *named) {
    return tenants_has(task->store, named->names[0]) ||
           tenants_has(task->store, named->names[named->count - 1]);
}

static bool add_row(task *task, const tenant *named, json_t *types, json_t *rows) {
    holdings all;
    if (!holdings_find(task, named, types, HELD_IF_DEFINED, &all))
        return false;

    json_array_append_new(rows, summary_of_scope(task, &all));
    return true;
}

/* A key has lost its letter case, which a marked name needs. */
static bool name_listed(task *task, const char *key, tenant *named) {
    name_question question = {NAME_SCOPE, .spelling = key};
    names_look_up(task->store, &question, 1);
    name own = question.state == NAME_REFUSED ? (name){key, key} : question.name;

    char *unmarked = db_keep(&task->store->db, own.text);
    unmarked[name_length_unmarked(unmarked)] = '\0';

    char marked[NAME_SIZE];
    name_mark_exact(unmarked, marked);
    if (text_equal(marked, own.text))
        return task_name_tenant(task, unmarked, named);

    *named = (tenant){{own}, 1};
    return true;
}

static json_t *list_all(task *task, json_t *types) {
    json_auto_t *page = tenants_list(task->store, &task->args->list);
    const json_t *keys = json_object_get(page, "rows");

    json_auto_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(keys); i++) {
        tenant named;
        if (!name_listed(task, get_text(json_array_get(keys, i), "scope", ""), &named))
            return NULL;
        if (!add_row(task, &named, types, rows))
            return NULL;
    }

    json_object_set(page, "rows", rows);
    return json_incref(page);
}

static int by_spelling(const void *left, const void *right) {
    return g_ascii_strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

static GPtrArray *sort_matching(const json_t *spellings, const char *filter) {
    GPtrArray *matching = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(spellings); i++) {
        const char *spelling = json_string_value(json_array_get(spellings, i));
        if (!filter || strcasestr(spelling, filter))
            g_ptr_array_add(matching, (char *)spelling);
    }

    g_ptr_array_sort(matching, by_spelling);
    return matching;
}

/* A client's own scopes are few, and are paged here. */
static json_t *list_own(task *task, json_t *types, const json_t *spellings) {
    const list_arguments *page = &task->args->list;
    g_autoptr(GPtrArray) matching = sort_matching(spellings, page->filter);
    json_auto_t *rows = json_array();
    int64_t found = 0;

    for (guint i = 0; i < matching->len; i++) {
        tenant named;
        guint next = page->reverse ? matching->len - 1 - i : i;
        if (!task_name_tenant(task, matching->pdata[next], &named))
            return NULL;
        if (!is_known(task, &named))
            continue;

        found++;
        bool is_on_page = found > page->offset && found - page->offset <= page->limit;
        if (is_on_page && !add_row(task, &named, types, rows))
            return NULL;
    }

    return json_pack("{sO sb}", "rows", rows, "more", found - page->offset > page->limit);
}

json_t *list_scopes(task *task) {
    json_t *types = holdings_types(task);
    const json_t *spellings = task_scopes_asked(task);
    if (spellings)
        return list_own(task, types, spellings);

    return list_all(task, types);
}
