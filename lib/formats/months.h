/* The months as logs write them. */
#pragma once

#include <string.h>

/* The number, from 1, of the month whose three letters are there; or 0. */
static inline int month_number(const char *at)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t month = 0; month < 12; month++)
        if (memcmp(at, names + 3 * month, 3) == 0)
            return (int)month + 1;
    return 0;
}
