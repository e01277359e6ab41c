/* What is known of a wave once all its rows have come. */
#pragma once

#include "base/rank_set.h"

/* The end of a wave: its number, from 0, and the leaves that it does and does not cover. */
struct wave_mark {
    uint64_t number;
    bool live; /* more waves may follow at any time, so this one should go on at once */
    uint64_t leaf_count, missing_count;
    struct rank_set ranks;     /* of the covered leaves that were in a tree */
    const char *missing_hosts; /* folded; NULL or "" for none */
    bool followed;             /* it is not live, but another wave is known to come */
    uint64_t failed_count;    /* the covered leaves whose command failed, and may have given less */
    const char *failed_hosts; /* as missing_hosts */
    struct span reading;      /* how the leaves read their text (table/agreement.h), or empty */
};

/* Whether the wave may lack rows. */
static inline bool wave_mark_is_partial(const struct wave_mark *mark)
{
    return mark->missing_count || mark->failed_count;
}
