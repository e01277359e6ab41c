/* Allocation that does not return without memory. What it gives is released with free. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Sets what is called when memory runs out, before the process aborts. */
void memory_on_exhaustion(void (*handler)(void));

/* Fails as when memory runs out. It is for containers that reach the limit of their indexes. */
_Noreturn void memory_fail(void);

/* count * size bytes of zeros. */
NEVER_NULL void *memory_new(size_t count, size_t size);
/* As realloc, to count * size bytes; the new ones are not cleared. */
NEVER_NULL void *memory_resize(void *old, size_t count, size_t size);
/* Makes an array hold at least `wanted` items, growing it geometrically. */
NEVER_NULL void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t size);
/* A copy, with a NUL after it. */
NEVER_NULL void *memory_copy(const void *bytes, size_t length);
NEVER_NULL char *memory_string(const char *text);
