/* Writing a character as UTF-8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Writes up to four bytes, and returns their end. */
static inline char *utf8_put(char *to, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more--)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}
