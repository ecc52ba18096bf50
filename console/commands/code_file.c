#include "console/commands/code_file.h"

#include <ctype.h>
#include <string.h>

static const char *spreadsheet_hint(const rule *grades, const char *code) {
    size_t length = strlen(code), digits = strspn(code, "0123456789");
    if (digits > 0 && digits < length && code[strspn(code, "0123456789.,Ee+ ")] == '\0')
        return "; a spreadsheet seems to have rewritten it as a number: save the column as text";

    for (int levels = 1; digits == length && levels <= grades->levels; levels++) {
        size_t wanted = rule_length(grades, levels);
        if (wanted > length && wanted - length < (size_t)grades->width[0] && *code != '0')
            return "; a spreadsheet seems to have dropped its leading zeros: save the column as "
                   "text";
    }
    return "";
}

static bool is_data(sheet *sheet, char **cells) {
    fault ignored;
    int depth;
    return isdigit((uint8_t)*cells[0]) &&
           rule_depth(((code_list *)sheet)->grades, cells[0], &depth, &ignored);
}

static void take_row(sheet *sheet, char **cells) {
    code_list *list = (code_list *)sheet;
    char *code = sheet_bare(cells[0]);
    fault why;
    int depth;
    sheet_drop_zero_fraction(code);
    if (!*code) {
        sheet_report(sheet, "the column '%s' is empty", sheet->columns[0]);
    } else if (!rule_depth(list->grades, code, &depth, &why)) {
        sheet_report(sheet, "%.400s%s", why.message, spreadsheet_hint(list->grades, code));
    } else {
        buffer_add(&list->codes, code, strlen(code) + 1);
        list->count++;
    }
}

int code_file_read(code_list *list, const invocation *call) {
    list->sheet =
        (sheet){{get_text(call->options, "column", "code")}, take_row, .is_data = is_data};
    return sheet_read_all(&list->sheet, call, 0);
}
