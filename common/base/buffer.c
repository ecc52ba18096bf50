#include "common/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must_have(void *allocated) {
    if (!allocated) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *allocate(size_t size) {
    return must_have(calloc(1, size ? size : 1));
}

char *duplicate(const char *text) {
    return must_have(strdup(text));
}

fault *fault_copy(const fault *why) {
    return memcpy(must_have(malloc(sizeof *why)), why, sizeof *why);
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
    memcpy(buffer_extend(text, size), bytes, size);
}

void buffer_add_text(buffer *text, const char *more) {
    buffer_add(text, more, strlen(more));
}

void buffer_add_number(buffer *text, int64_t number) {
    char digits[24];
    buffer_add(text, digits, (size_t)snprintf(digits, sizeof digits, "%jd", number));
}

void buffer_printf(buffer *text, const char *format, ...) {
    va_list arguments;
    char *printed = NULL;
    va_start(arguments, format);
    int length = vasprintf(&printed, format, arguments);
    va_end(arguments);
    buffer_add(text, must_have(length < 0 ? NULL : printed), (size_t)length);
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
