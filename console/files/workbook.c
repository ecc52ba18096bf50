#include "console/files/workbook.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

#define ZIP "PK\x03\x04"
#define COMPOUND_FILE "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
#define XML "<?xml"
#define OPEN_DOCUMENT "application/vnd.oasis.opendocument.spreadsheet"

enum { BYTES_SEARCHED = 1 << 20 };

/* The first that fits counts. A ZIP archive has the names of its members as plain text. */
static const struct {
    const char *start;
    const char *within;
    const char *kind;
} signs[] = {
    {ZIP, OPEN_DOCUMENT, "an OpenDocument workbook (.ods)"},
    {ZIP, "xl/workbook.bin", "an Excel workbook (.xlsb)"},
    {ZIP, "xl/workbook", "an Excel workbook (.xlsx)"},
    {ZIP, "xl/worksheets/", "an Excel workbook (.xlsx)"},
    {ZIP, "", "a ZIP archive"},
    {COMPOUND_FILE, "", "an Excel workbook (.xls, or one with a password) or another Office file"},
    {XML, "urn:schemas-microsoft-com:office:spreadsheet", "an Excel workbook (XML)"},
    {XML, OPEN_DOCUMENT, "an OpenDocument workbook (.fods)"},
};

const char *workbook_kind(const char *bytes, size_t size) {
    size = MIN(size, BYTES_SEARCHED);

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        size_t length = strlen(signs[i].start);
        if (size < length || memcmp(bytes, signs[i].start, length) != 0)
            continue;

        if (memmem(bytes, size, signs[i].within, strlen(signs[i].within)))
            return signs[i].kind;
    }

    return NULL;
}
