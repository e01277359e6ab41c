/* Allocation that does not return without memory. */
#include "base/memory.h"

#include <stdint.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

void memory_fail(void)
{
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

static void *memory_check(void *memory)
{
    if (!memory)
        memory_fail();
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return memory_check(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_resize(void *old, size_t count, size_t size)
{
    return memory_check(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *memory_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    size_t doubled = *capacity > SIZE_MAX / 2 ? wanted : *capacity * 2;
    *capacity = MAX(MAX(wanted, doubled), 4);
    return memory_resize(items, *capacity, size);
}

void *memory_copy(const void *bytes, size_t length)
{
    char *copy = memory_resize(NULL, length + 1, 1);
    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *memory_string(const char *text)
{
    return memory_copy(text, strlen(text));
}
