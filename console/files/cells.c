#include "console/files/cells.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "console/base/values.h"

/* The bytes of the blank that the text starts with, or 0. */
static size_t leading_blank(const char *text) {
    if (*text == ' ' || *text == '\t')
        return 1;
    if (text_starts(text, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);

    return 0;
}

static size_t trailing_blank(const char *text, size_t length) {
    for (size_t size = 1; size <= MIN(length, strlen(NO_BREAK_SPACE)); size++)
        if (leading_blank(text + length - size) == size)
            return size;

    return 0;
}

char *cell_trim(char *cell) {
    while (leading_blank(cell) > 0)
        cell += leading_blank(cell);

    size_t length = strlen(cell);
    while (trailing_blank(cell, length) > 0)
        length -= trailing_blank(cell, length);

    cell[length] = '\0';
    return cell;
}

char *cell_bare(char *cell) {
    if (*cell == '\'')
        return cell + 1;
    if (!text_starts(cell, "=\""))
        return cell;

    char *inside = cell + strlen("=\"");
    char *end = strchrnul(inside, '"');
    *end = '\0';

    return cell_trim(inside);
}

static bool is_formula(const char *text) {
    text += strspn(text, "'");

    return *text && strchr("=+-@", *text);
}

char *cell_text(char *cell) {
    if (*cell == '\'' && is_formula(cell))
        return cell + 1;

    return cell;
}

void cell_drop_zero_fraction(char *cell) {
    char *point = cell + strspn(cell, "0123456789");
    if (point == cell || !text_starts(point, ".0"))
        return;

    const char *fraction = point + 1;
    if (strspn(fraction, "0") == strlen(fraction))
        *point = '\0';
}

bool cell_is_total(const char *cell) {
    static const char *const words[] = {"total", "totals", "grand total", "sum",  "summe", "gesamt",
                                        "合计",  "总计",   "共计",        "合計", "總計"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(cell, words[i], length) == 0 && !isalpha((uint8_t)cell[length]))
            return true;
    }

    return false;
}

/* In capitals, any of these may be a code. */
bool cell_is_missing_number(const char *cell) {
    static const char *const words[] = {"NaN", "nan", "Inf", "inf", "Infinity", "null", "None"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_equal(cell, words[i]))
            return true;
    }

    return false;
}

static void write_cell(FILE *file, const json_t *value) {
    SCOPED_BUFFER cell = {0};
    const char *text = json_string_value(value);

    /* A spreadsheet would run a cell that begins like a formula. */
    if (text && is_formula(text))
        buffer_printf(&cell, "'%s", text);
    else if (text)
        buffer_add_text(&cell, text);
    else if (value && !json_is_null(value))
        value_add(&cell, value);

    if (strpbrk(buffer_text(&cell), ",\";"))
        csv_fwrite(file, cell.data, cell.length);
    else
        fputs(buffer_text(&cell), file);
}

void cells_write_header(FILE *file, const char *const *names) {
    for (size_t i = 0; names[i]; i++) {
        if (i > 0)
            fputc(',', file);
        fputs(names[i], file);
    }

    fputs("\r\n", file);
}

void cells_write_row(FILE *file, const char *const *names, const json_t *row) {
    for (size_t i = 0; names[i]; i++) {
        if (i > 0)
            fputc(',', file);
        write_cell(file, json_object_get(row, names[i]));
    }

    fputs("\r\n", file);
}
