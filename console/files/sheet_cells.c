/* What spreadsheets do to a cell, and what must be done for them. */
#include "console/files/sheet.h"

#include <csv.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

char *sheet_trim(char *cell) {
    while (*cell == ' ' || *cell == '\t' || text_starts(cell, NO_BREAK_SPACE))
        cell += *cell == NO_BREAK_SPACE[0] ? 2 : 1;

    for (size_t end = strlen(cell); end > 0; cell[end] = '\0')
        if (strchr(" \t", cell[end - 1]))
            end--;
        else if (end > 1 && text_equal(cell + end - 2, NO_BREAK_SPACE))
            end -= 2;
        else
            break;
    return cell;
}

char *sheet_bare(char *cell) {
    if (!text_starts(cell, "=\""))
        return cell + (*cell == '\'');

    *strchrnul(cell + 2, '"') = '\0';
    return sheet_trim(cell + 2);
}

static bool is_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@", *text);
}

char *sheet_text(char *cell) {
    return cell + (*cell == '\'' && is_formula(cell));
}

bool sheet_drop_zero_fraction(char *cell) {
    char *point = cell + strspn(cell, "0123456789");
    bool whole = point > cell && text_starts(point, ".0") && !point[1 + strspn(point + 1, "0")];
    if (whole)
        *point = '\0';
    return whole;
}

bool sheet_is_total(const char *cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum",  "summe", "gesamt",
                                        "合计",  "总计",   "共计",        "合計", "總計"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strncasecmp(cell, words[i], strlen(words[i])) == 0 &&
            !isalpha((uint8_t)cell[strlen(words[i])]))
            return true;
    return false;
}

/* A spreadsheet would run a cell that begins like a formula, so such text gets a leading quote. */
void sheet_write_row(FILE *file, const char *const *names, const json_t *row) {
    for (size_t i = 0; names[i]; i++) {
        const json_t *value = json_object_get(row, names[i]);
        const char *text = row ? json_string_value(value) : names[i];
        SCOPED_BUFFER cell = {0};
        if (text)
            buffer_printf(&cell, "%s%s", is_formula(text) ? "'" : "", text);
        else if (value && !json_is_null(value))
            value_add(&cell, value);

        fputs(i ? "," : "", file);
        if (strpbrk(buffer_text(&cell), ",\";"))
            csv_fwrite(file, cell.data, cell.length);
        else
            fputs(buffer_text(&cell), file);
    }
    fputs("\r\n", file);
}
