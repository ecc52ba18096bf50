#include "console/files/code_file.h"

#include <ctype.h>
#include <string.h>

#include "console/base/ask.h"
#include "console/base/print.h"
#include "console/files/cells.h"
#include "console/files/level_survey.h"

#define HINT_START "; a spreadsheet seems to have "

static bool looks_rewritten(const rule *grades, const char *code) {
    size_t length = strlen(code);
    size_t digits = strspn(code, "0123456789");
    if (digits == 0 || digits == length || rule_has_separators(grades))
        return false;

    return strspn(code, "0123456789.,Ee+ ") == length;
}

static bool lacks_leading_zeros(const rule *grades, const char *code) {
    size_t length = strlen(code);
    if (strspn(code, "0123456789") != length || *code == '0')
        return false;

    for (int levels = 1; levels <= grades->levels; levels++) {
        size_t wanted = rule_length(grades, levels);
        if (wanted > length && wanted - length < (size_t)grades->width[0])
            return true;
    }

    return false;
}

static const char *spreadsheet_hint(const rule *grades, const char *code) {
    if (looks_rewritten(grades, code))
        return HINT_START "rewritten it as a number: save the column as text";
    if (lacks_leading_zeros(grades, code))
        return HINT_START "dropped its leading zeros: save the column as text";

    return "";
}

/* A header may fit the rule too, as letters that are given by hand. */
static bool begins_like_code(const rule *grades, const char *cell) {
    if (isdigit((uint8_t)*cell))
        return true;

    bool has_small_letters = strpbrk(cell, G_CSET_a_2_z) != NULL;
    bool is_longer = strlen(cell) > (size_t)grades->width[0];
    if (!grades->letters[0] || has_small_letters)
        return false;

    return !is_longer || strpbrk(cell, "0123456789") != NULL;
}

static bool is_data(sheet *sheet, char **cells) {
    const code_list *list = (code_list *)sheet;

    for (size_t i = 0; i < list->code_columns; i++) {
        grade_code code;
        fault ignored;
        if (!begins_like_code(list->grades, cells[i]))
            continue;
        if (code_read(list->grades, cells[i], &code, &ignored))
            return true;
    }

    return false;
}

/* The level's own part of the code, or NULL. A blank one is the same as in the row above. */
static const char *part_of(const code_list *list, const char *cell, int level) {
    size_t width = (size_t)list->grades->width[level];
    if (strlen(cell) == width)
        return cell;

    if (*cell || list->last.depth <= level)
        return NULL;

    return list->last.plain + rule_length(list->grades, level);
}

/* A column for each level holds whole codes, or only each level's own part. False if it is not the
 * latter. */
static bool join_parts(const code_list *list, char **cells, int depth,
                       char printed[PKSEED_VALUE_SIZE]) {
    if (list->code_columns == 1 || depth > list->grades->levels)
        return false;

    grade_code code = {"", depth};
    char *end = code.plain;

    for (int level = 0; level < depth; level++) {
        const char *part = part_of(list, cells[level], level);
        if (!part)
            return false;

        end = mempcpy(end, part, (size_t)list->grades->width[level]);
    }

    code_print(list->grades, &code, printed);
    return true;
}

/* Line ends and tabs inside a cell become spaces. NULL if it is empty. */
static const char *keep_label(code_list *list, char *cell) {
    char *label = cell_text(cell);
    g_strdelimit(label, "\r\n\t", ' ');

    label = cell_trim(label);
    if (!*label)
        return NULL;

    return g_string_chunk_insert(list->text, label);
}

static void add_new_code(code_list *list, const char *printed, const char *folded, int depth,
                         const char *label) {
    char *kept = g_string_chunk_insert(list->text, printed);
    listed_code added = {kept, label, depth};
    g_array_append_val(list->codes, added);

    char *key = kept; /* most codes are their own folded form, and need no second copy */
    if (!text_equal(folded, printed))
        key = g_string_chunk_insert(list->text, folded);

    void *place = GSIZE_TO_POINTER(list->codes->len); // NOLINT(performance-no-int-to-ptr)
    g_hash_table_insert(list->places, key, place);
}

static void add_code(code_list *list, const char *printed, int depth, const char *label) {
    if (label && (text_has_control(label) || text_characters(label) > LABEL_CHARACTERS)) {
        sheet_report(&list->sheet, "the label has a control character, or over %d characters",
                     LABEL_CHARACTERS);
        return;
    }

    char folded[PKSEED_VALUE_SIZE];
    text_fold(folded, sizeof folded, printed);

    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(list->places, folded));
    if (place == 0) {
        add_new_code(list, printed, folded, depth, label);
        return;
    }

    listed_code *earlier = &g_array_index(list->codes, listed_code, place - 1);
    if (!earlier->label)
        earlier->label = label;
    else if (label && !text_equal(label, earlier->label))
        sheet_report(&list->sheet, "'%s' has come before, with the label '%.200s'", printed,
                     earlier->label);
}

static void take_code(code_list *list, char *printed, char *label_cell) {
    if (!list->grades->letters[0] && cell_is_missing_number(printed)) {
        sheet_report(&list->sheet, "'%s' is what a program writes for no number, and no code",
                     printed);
        return;
    }

    survey_add(&list->survey, printed);
    if (!rule_has_separators(list->grades))
        cell_drop_zero_fraction(printed);

    grade_code code;
    fault why;
    if (!code_read(list->grades, printed, &code, &why)) {
        const char *hint = spreadsheet_hint(list->grades, printed);
        sheet_report(&list->sheet, "%.400s%s", why.message, hint);
        list->misfits++;
        return;
    }

    if (code.depth == 0)
        return; /* a padded list may begin with the top itself */

    list->last = code;
    const char *label = keep_label(list, label_cell);
    add_code(list, printed, code.depth, label);
}

static void take_row(sheet *sheet, char **cells) {
    code_list *list = (code_list *)sheet;

    int depth = 0; /* the last of the code's columns that has text */
    for (size_t i = 0; i < list->code_columns; i++) {
        cells[i] = cell_bare(cells[i]);
        if (*cells[i])
            depth = (int)i + 1;
    }

    if (depth == 0) {
        if (list->code_columns > 1)
            list->headings++;
        else
            sheet_report(sheet, "the column '%s' is empty", sheet->columns[0]);
        return;
    }

    char joined[PKSEED_VALUE_SIZE];
    char *printed = cells[depth - 1];
    if (join_parts(list, cells, depth, joined))
        printed = joined;

    take_code(list, printed, cells[list->code_columns]);
}

static void drop_spreadsheet_hints(json_t *problems) {
    for (size_t i = 0; i < json_array_size(problems); i++) {
        json_t *problem = json_array_get(problems, i);
        const char *text = json_string_value(problem);

        const char *hint = strstr(text, HINT_START);
        if (hint)
            json_string_setn(problem, text, (size_t)(hint - text));
    }
}

static bool seems_padded_against_rule(const code_list *list) {
    if (list->grades->padded || list->not_padded)
        return false;

    return survey_looks_padded(&list->survey, list->grades);
}

static bool changes_letters(const rule *fitting, const rule *grades) {
    for (int level = 0; level < grades->levels; level++) {
        if (fitting->letters[level] != grades->letters[level])
            return true;
        if (fitting->letters[level] && fitting->from_zero[level] != grades->from_zero[level])
            return true;
    }

    return false;
}

/* Masks cannot be added once the type has codes, so this is the last chance to. */
static void stop_for_masks(code_list *list, const char *definition) {
    SCOPED_BUFFER own = {0};
    for (int level = 0; level < list->grades->levels; level++) {
        char mask[MASK_SIZE];
        mask_print(rule_mask(list->grades, level), mask);
        buffer_printf(&own, "%s%s", level > 0 ? "," : "", mask);
    }

    json_t *advice = json_sprintf(
        "the codes have letters where the rule counts in digits. This definition would fit: pkseed "
        "define-rule TYPE %s. To keep letters as codes that are given by hand, define it with "
        "--masks %s",
        definition, own.data);
    json_array_append_new(list->sheet.problems, advice);
    list->sheet.problem_count++;
    list->sheet.unreadable = true;
}

/* For codes that the rule can read, but that it would never issue. */
static void suggest_levels(code_list *list) {
    const rule *grades = list->grades;
    rule fitting = *grades;
    survey_fit_levels(&list->survey, &fitting);

    SCOPED_BUFFER arguments = {0};
    survey_add_level_arguments(&fitting, grades, &arguments);
    if (arguments.length == 0)
        return;

    char widths[RULE_SIZE];
    rule_print(grades, grades->levels, widths);
    SCOPED_BUFFER definition = {0};
    buffer_printf(&definition, "'%s'%s", widths, arguments.data);

    bool is_decided = list->in_use || grades->has_masks;
    if (!is_decided && survey_needs_masks(&list->survey, grades)) {
        stop_for_masks(list, definition.data);
        return;
    }

    bool needs_new_type = list->in_use && changes_letters(&fitting, grades);
    complain("some levels have letters or zeros that the rule does not issue, so those codes count "
             "as given by hand. This definition would issue them: pkseed define-rule %s %s",
             needs_new_type ? "NEW_TYPE" : "TYPE", definition.data);
}

static void suggest_definition(sheet *sheet) {
    code_list *list = (code_list *)sheet;
    if (sheet->unreadable)
        return;

    /* A few bad rows are just that, and say nothing of the rule. */
    bool padded = seems_padded_against_rule(list);
    bool most_misfit = list->misfits * 2 > list->survey.codes;
    if (!padded && !most_misfit) {
        suggest_levels(list);
        return;
    }

    SCOPED_BUFFER fitting = {0};
    if (!survey_add_definition(&list->survey, list->grades, &fitting))
        return;

    /* Then 1.10 is a code with a separator, and no spreadsheet is to blame. */
    if (strstr(fitting.data, "--separator"))
        drop_spreadsheet_hints(sheet->problems);

    const char *finding = "most of the codes do not fit the rule";
    const char *way_out = "";
    if (padded) {
        finding = "the codes look padded with zeros, and the rule is not";
        way_out = ". If they are not padded, add --not-padded, or define a --start of 0";
        sheet->problem_count++;
    }

    json_t *advice = json_sprintf("%s. This definition would fit: pkseed define-rule TYPE %s%s",
                                  finding, fitting.data, way_out);
    json_array_append_new(sheet->problems, advice);
    sheet->unreadable = true;
}

static int by_depth_and_code(const void *left, const void *right) {
    const listed_code *a = left;
    const listed_code *b = right;
    if (a->depth != b->depth)
        return a->depth - b->depth;

    return strcmp(a->printed, b->printed);
}

int code_file_read(code_list *list, const rule *grades, bool in_use, const invocation *call) {
    const json_t *columns = json_object_get(call->options, "column");
    *list = (code_list){
        .sheet = {{"code"}, .take = take_row, .is_data = is_data, .finish = suggest_definition},
        .grades = grades,
        .code_columns = MAX(json_array_size(columns), 1),
        .not_padded = get_flag(call->options, "not_padded"),
        .in_use = in_use,
        .codes = g_array_new(false, false, sizeof(listed_code)),
        .places = g_hash_table_new(g_str_hash, g_str_equal),
        .text = g_string_chunk_new(1 << 20),
    };

    if (list->code_columns >= SHEET_COLUMNS)
        return command_misused(call, "--column is given more often than any rule has levels");

    for (size_t i = 0; i < json_array_size(columns); i++)
        list->sheet.columns[i] = json_string_value(json_array_get(columns, i));
    list->sheet.columns[list->code_columns] = get_text(call->options, "label_column", NULL);

    int status = sheet_read_all(&list->sheet, call, 0);
    if (status != EXIT_DONE)
        return status;

    if (list->headings > 0)
        complain("%zu rows have no code in any of the columns, and were passed over as headings",
                 list->headings);

    g_array_sort(list->codes, by_depth_and_code);
    return EXIT_DONE;
}

void code_list_free(code_list *list) {
    g_array_unref(list->codes);
    g_hash_table_unref(list->places);
    g_string_chunk_free(list->text);
}
