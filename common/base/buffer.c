#include "common/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void) {
    fputs("out of memory\n", stderr);
    abort();
}

void *must_have(void *allocated) {
    if (!allocated)
        out_of_memory();

    return allocated;
}

void *allocate(size_t size) {
    if (size == 0)
        size = 1; /* for which calloc may return NULL */

    return must_have(calloc(1, size));
}

char *duplicate(const char *text) {
    return must_have(strdup(text));
}

fault *fault_copy(const fault *why) {
    fault *copy = must_have(malloc(sizeof *copy));
    *copy = *why;

    return copy;
}

char *buffer_extend(buffer *text, size_t size) {
    size_t needed = text->length + size + 1;
    if (!text->data || needed > text->capacity) {
        text->capacity = needed + needed / 2 + 64;
        text->data = must_have(realloc(text->data, text->capacity));
    }

    char *added = text->data + text->length;
    text->length += size;
    text->data[text->length] = '\0';

    return added;
}

void buffer_add(buffer *text, const char *bytes, size_t size) {
    char *added = buffer_extend(text, size);
    memcpy(added, bytes, size);
}

void buffer_add_text(buffer *text, const char *more) {
    buffer_add(text, more, strlen(more));
}

void buffer_add_number(buffer *text, int64_t number) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%jd", number);

    buffer_add(text, digits, (size_t)length);
}

void buffer_printf(buffer *text, const char *format, ...) {
    char *printed = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (length < 0)
        out_of_memory();

    buffer_add(text, printed, (size_t)length);
    free(printed);
}

void buffer_cut(buffer *text, size_t length) {
    text->length = length;
    if (text->data)
        text->data[length] = '\0';
}

const char *buffer_text(const buffer *text) {
    return text->data ? text->data : "";
}

void buffer_free(buffer *text) {
    free(text->data);
    *text = (buffer){0};
}
