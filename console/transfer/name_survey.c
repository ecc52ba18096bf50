#include "console/transfer/name_survey.h"

#include <glib.h>
#include <string.h>
#include <strings.h>

#include "common/model/counter_name.h"

/* The counter after this one, or the first after NULL; and NULL after the last. */
static const char *next_row(const name_survey *survey, const char *row) {
    size_t at = row ? (size_t)(row - survey->rows.data) + strlen(row) + 1 : 0;
    return at < survey->rows.length ? survey->rows.data + at : NULL;
}

void name_survey_add(name_survey *survey, const char *table, const char *row, size_t size) {
    bool counter = text_equal(table, "pk_seed"), definition = text_equal(table, "pk_definition");
    survey->has_records |=
        !counter && !definition && !text_equal(table, "pk_mark") && !text_equal(table, "pk_log");
    if ((!counter && !definition) || text_equal(survey->there, survey->here))
        return;

    json_auto_t *parsed = json_loadb(row, size, 0, NULL);
    const char *name = get_text(parsed, "type", "");
    if (counter)
        buffer_add(&survey->rows, name, strlen(name) + 1);
    if (!definition || kind_from_name(get_text(parsed, "kind", "")) > KIND_RULE)
        return;

    survey->has_records = true;
    survey->definitions = survey->definitions ? survey->definitions : json_array();
    json_array_append(survey->definitions, parsed);
}

void name_survey_free(name_survey *survey) {
    buffer_free(&survey->rows);
    json_decref(survey->definitions);
    survey->definitions = NULL;
}

static bool ignores_case(const char *collation) {
    return strstr(collation, "_ci") || strcasecmp(collation, EMBEDDED_COLLATION) == 0;
}

static bool begins_to_mind_case(const name_survey *survey) {
    return ignores_case(survey->there) && !ignores_case(survey->here);
}

/* What is left of a name once the collation's equal spellings are made alike. For MySQL's, that is
 * Unicode's idea of case and accents, which a collation follows closely but not wholly. */
static char *compared(const char *collation, const char *name) {
    if (!strstr(collation, "_ci"))
        return ignores_case(collation) ? g_ascii_strdown(name, -1) : g_strdup(name);

    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autofree char *parted = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKD);
    GString *kept = g_string_new(NULL);
    for (const char *at = parted; *at; at = g_utf8_next_char(at)) {
        GUnicodeType type = g_unichar_type(g_utf8_get_char(at));
        if (type != G_UNICODE_FORMAT &&
            (type != G_UNICODE_NON_SPACING_MARK || strstr(collation, "_as_")))
            g_string_append_unichar(kept, g_utf8_get_char(at));
    }
    return g_string_free(kept, false);
}

static bool were_one(const name_survey *survey, const char *a, const char *b) {
    g_autofree char *left = compared(survey->there, a), *right = compared(survey->there, b);
    return text_equal(left, right);
}

static bool refuse_merge(const name_survey *survey, const char *a, const char *b, fault *why) {
    return fail(why, PKSEED_CONFLICT,
                "'%.200s' and '%.200s' were apart in the old store, but this one compares names by "
                "%s, and would mix their numbers",
                a, b, survey->here);
}

/* The definitions of each kind, by their names as this store compares them. Each gains the `key`
 * that it had in the old store. */
typedef struct {
    json_t *by_name[KIND_RULE + 1];
} type_index;

/* The definition that this store would take the counter to be under, and the type as the counter
 * spells it. */
static const json_t *find_owner(const name_survey *survey, const type_index *types, const char *row,
                                counter_parts *parts) {
    for (definition_kind kind = KIND_RULE + 1; kind-- > 0;) {
        if (!counter_split(kind, row, parts) && kind == KIND_RULE)
            continue;

        g_autofree char *key = compared(survey->here, parts->name.type);
        if (json_object_get(types->by_name[kind], key))
            return json_object_get(types->by_name[kind], key);
    }
    return NULL;
}

/* Other counters may merge: they go on from the higher. */
static bool keeps_apart(const name_survey *survey, const type_index *types, fault *why) {
    json_auto_t *recorded = json_object();
    for (const char *row = NULL; (row = next_row(survey, row));) {
        counter_parts parts;
        const json_t *owner = find_owner(survey, types, row, &parts);
        if (owner && !were_one(survey, parts.name.type, get_text(owner, "key", "")))
            return refuse_merge(survey, row, get_text(owner, "key", ""), why);
        if (!get_flag(owner, "register") &&
            !text_equal(get_text(owner, "mode", ""), mode_names[MODE_GAPLESS]))
            continue;

        g_autofree char *key = compared(survey->here, row);
        const char *twin = get_text(recorded, key, NULL);
        if (twin && !were_one(survey, twin, row))
            return refuse_merge(survey, twin, row, why);
        json_object_set_new(recorded, key, json_string(row));
    }
    return true;
}

/* A store that ignores case keeps all but its counters under names in lower case. */
static bool keeps_records(const name_survey *survey, const char *name, fault *why) {
    return !survey->has_records || !begins_to_mind_case(survey) || !strpbrk(name, G_CSET_A_2_Z) ||
           fail(why, PKSEED_CONFLICT,
                "this store compares names by %s, so '%.200s' would lose its definition, keys and "
                "codes, which the export has in lower case: give pk_seed.type a collation that "
                "ends in _ci",
                survey->here, name);
}

static void warn(const name_survey *survey) {
    const char *example = NULL;
    for (const char *row = NULL; (row = next_row(survey, row));) {
        if (!example &&
            (begins_to_mind_case(survey) || (strstr(survey->there, "_ci") && !g_str_is_ascii(row))))
            example = row;
    }

    if (example)
        complain(
            "warning: this store compares names by %s, and the old one by %s. A name such as "
            "'%.200s' in another letter case, or with other accents, may be a new counter here, "
            "and repeat its numbers. Have applications spell each as 'pkseed seeds' does",
            survey->here, survey->there, example);
}

bool name_survey_judge(const name_survey *survey, fault *why) {
    if (!*survey->here || text_equal(survey->there, survey->here))
        return true;

    json_auto_t *serials = json_object(), *rules = json_object();
    type_index types = {{[KIND_SERIAL] = serials, [KIND_RULE] = rules}};
    const json_t *row;
    size_t index;
    json_array_foreach (survey->definitions, index, row) {
        json_auto_t *body = json_loads(get_text(row, "body", ""), 0, NULL);
        if (!keeps_records(survey, get_text(body, "name", ""), why))
            return false;

        g_autofree char *key = compared(survey->here, get_text(row, "name", ""));
        json_object_set(body, "key", json_object_get(row, "name"));
        json_object_set(types.by_name[kind_from_name(get_text(row, "kind", ""))], key, body);
    }

    for (const char *name = NULL; (name = next_row(survey, name));) {
        if (!keeps_records(survey, name, why))
            return false;
    }
    if (!keeps_apart(survey, &types, why))
        return false;

    warn(survey);
    return true;
}
