#include "console/files/code_file.h"

#define BLAME "; a spreadsheet seems to have "

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

static const char *spreadsheet_hint(const rule *grades, const char *code) {
    size_t length = strlen(code), digits = strspn(code, "0123456789");
    if (digits > 0 && digits < length && !rule_has_separators(grades) &&
        code[strspn(code, "0123456789.,Ee+ ")] == '\0')
        return BLAME "rewritten it as a number: save the column as text";

    for (int levels = 1; digits == length && levels <= grades->levels; levels++) {
        size_t wanted = rule_length(grades, levels);
        if (wanted > length && wanted - length < (size_t)grades->width[0] && *code != '0')
            return BLAME "dropped its leading zeros: save the column as "
                         "text";
    }
    return "";
}

static bool is_data(sheet *sheet, char **cells) {
    const code_list *list = (code_list *)sheet;
    grade_code code;
    fault ignored;
    for (size_t i = 0; i < list->code_columns; i++)
        if (isdigit((uint8_t)*cells[i]) && code_read(list->grades, cells[i], &code, &ignored))
            return true;
    return false;
}

/* A column for each level holds whole codes, or only each level's own part. Then a part that is
 * blank is the same as in the row above. */
static bool join_parts(const code_list *list, char **cells, int depth,
                       char printed[PKSEED_VALUE_SIZE]) {
    grade_code code = {"", depth};
    char *end = code.plain;
    for (int level = 0; level < depth; level++) {
        const char *part = *cells[level] ? cells[level]
                           : list->last.depth > level
                               ? list->last.plain + rule_length(list->grades, level)
                               : "";
        size_t width = level < list->grades->levels ? (size_t)list->grades->width[level] : 0;
        if (!width || strlen(part) < width || (*cells[level] && part[width]))
            return false;
        end = mempcpy(end, part, width);
    }

    code_print(list->grades, &code, printed);
    return true;
}

/* Line ends and tabs inside a cell become spaces. NULL if it is empty. */
static const char *keep_label(code_list *list, char *cell) {
    char *label = sheet_trim(g_strdelimit(sheet_text(cell), "\r\n\t", ' '));
    return *label ? g_string_chunk_insert(list->text, label) : NULL;
}

static void add_code(code_list *list, const char *printed, int depth, const char *label) {
    if (label && (text_has_control(label) || text_characters(label) > LABEL_CHARACTERS)) {
        sheet_report(&list->sheet, "the label has a control character, or over %d characters",
                     LABEL_CHARACTERS);
        return;
    }

    char key[PKSEED_VALUE_SIZE];
    text_fold(key, sizeof key, printed);
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(list->places, key));
    listed_code *earlier = place ? &g_array_index(list->codes, listed_code, place - 1) : NULL;
    if (earlier && label && earlier->label && !text_equal(label, earlier->label)) {
        sheet_report(&list->sheet, "'%s' has come before, with the label '%.200s'", printed,
                     earlier->label);
    } else if (earlier) {
        earlier->label = label ? label : earlier->label;
    } else {
        listed_code added = {g_string_chunk_insert(list->text, printed), label, depth};
        g_array_append_val(list->codes, added);
        g_hash_table_insert(
            list->places,
            text_equal(key, printed) ? (char *)added.printed
                                     : g_string_chunk_insert(list->text, key),
            GSIZE_TO_POINTER(list->codes->len)); // NOLINT(performance-no-int-to-ptr)
    }
}

static void take_row(sheet *sheet, char **cells) {
    code_list *list = (code_list *)sheet;
    int depth = 0;
    for (size_t i = 0; i < list->code_columns; i++)
        depth = *(cells[i] = sheet_bare(cells[i])) ? (int)i + 1 : depth;

    list->headings += depth == 0 && list->code_columns > 1;
    if (depth == 0 && list->code_columns == 1)
        sheet_report(sheet, "the column '%s' is empty", sheet->columns[0]);
    if (depth == 0)
        return;

    char joined[PKSEED_VALUE_SIZE],
        *printed = list->code_columns > 1 && join_parts(list, cells, depth, joined)
                       ? joined
                       : cells[depth - 1];
    survey_add(&list->survey, printed);
    if (!rule_has_separators(list->grades))
        sheet_drop_zero_fraction(printed);

    grade_code code;
    fault why;
    if (!code_read(list->grades, printed, &code, &why)) {
        list->misfits++;
        sheet_report(sheet, "%.400s%s", why.message, spreadsheet_hint(list->grades, printed));
    } else if (code.depth > 0) { /* a padded list may begin with the top itself */
        list->last = code;
        add_code(list, printed, code.depth, keep_label(list, cells[list->code_columns]));
    }
}

static int by_depth_and_code(const void *left, const void *right) {
    const listed_code *a = left, *b = right;
    return a->depth != b->depth ? a->depth - b->depth : strcmp(a->printed, b->printed);
}

/* A few bad rows are just that, and say nothing of the rule. */
static void judge(sheet *sheet) {
    code_list *list = (code_list *)sheet;
    bool padded = !list->grades->padded && !list->not_padded &&
                  survey_looks_padded(&list->survey, list->grades);
    SCOPED_BUFFER fitting = {0};
    if ((!padded && list->misfits * 2 <= list->survey.codes) || sheet->unreadable ||
        !survey_add_definition(&list->survey, list->grades, &fitting))
        return;

    for (size_t i = 0; strstr(fitting.data, "--separator") && i < json_array_size(sheet->problems);
         i++) {
        json_t *problem = json_array_get(sheet->problems, i);
        const char *text = json_string_value(problem), *blame = strstr(text, BLAME);
        if (blame)
            json_string_setn(problem, text, (size_t)(blame - text));
    }

    json_array_append_new(
        sheet->problems,
        json_sprintf("%s. This definition would fit: pkseed define-rule TYPE %s%s",
                     padded ? "the codes look padded with zeros, and the rule is not"
                            : "most of the codes do not fit the rule",
                     fitting.data, padded ? ". If they are not padded, add --not-padded" : ""));
    sheet->problem_count += padded;
    sheet->unreadable = true;
}

int code_file_read(code_list *list, const rule *grades, const invocation *call) {
    const json_t *columns = json_object_get(call->options, "column");
    *list = (code_list){{{"code"}, take_row, is_data, .judge = judge},
                        grades,
                        MAX(json_array_size(columns), 1),
                        .not_padded = get_flag(call->options, "not_padded"),
                        .codes = g_array_new(false, false, sizeof(listed_code)),
                        .places = g_hash_table_new(g_str_hash, g_str_equal),
                        .text = g_string_chunk_new(1 << 20)};
    if (list->code_columns >= SHEET_COLUMNS)
        return command_usage_error(
            call,
            &(fault){PKSEED_BAD_REQUEST, "--column is given more often than any rule has levels"});

    for (size_t i = 0; i < json_array_size(columns); i++)
        list->sheet.columns[i] = json_string_value(json_array_get(columns, i));
    list->sheet.columns[list->code_columns] = get_text(call->options, "label_column", NULL);

    int status = sheet_read_all(&list->sheet, call, 0);
    if (list->headings > 0 && status == EXIT_DONE)
        complain("%zu rows have no code in any of the columns, and were passed over as headings",
                 list->headings);
    g_array_sort(list->codes, by_depth_and_code);
    return status;
}

void code_list_free(code_list *list) {
    g_array_unref(list->codes);
    g_hash_table_unref(list->places);
    g_string_chunk_free(list->text);
}
