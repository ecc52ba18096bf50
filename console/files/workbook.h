/* Tells a spreadsheet's own file from text, by its content. */
#pragma once

#include <stddef.h>

/* NULL unless these are a file's first bytes, and it is a workbook or another ZIP archive. Then it
 * says which, as "an Excel workbook (.xlsx)". Give it 64 kB, or the whole file. */
const char *workbook_kind(const char *bytes, size_t size);
