/* Growing text, and allocation that ends the program when memory runs out. */
#pragma once

#include "common/base/fault.h"

#include <stdarg.h>

_Noreturn void out_of_memory(void);
void *must_have(void *allocated) __attribute__((returns_nonnull));
void *allocate(size_t size) __attribute__((returns_nonnull)); /* zeroed */
char *duplicate(const char *text) __attribute__((returns_nonnull));

/* A heap copy, to be freed. */
fault *fault_copy(const fault *why) __attribute__((returns_nonnull));

/* Starts zeroed. `data` is terminated once anything has been added. */
typedef struct {
    char *data;
    size_t length, capacity;
} buffer;

/* Makes the text `size` bytes longer and returns those bytes, for the caller to fill. */
char *buffer_extend(buffer *text, size_t size);
void buffer_add(buffer *text, const char *bytes, size_t size);
void buffer_add_text(buffer *text, const char *more);
void buffer_add_number(buffer *text, int64_t number);
void buffer_printf(buffer *text, const char *format, ...) PRINTF_LIKE(2);
void buffer_cut(buffer *text, size_t length);
const char *buffer_text(const buffer *text);
void buffer_free(buffer *text);

#define SCOPED_BUFFER __attribute__((cleanup(buffer_free))) buffer
