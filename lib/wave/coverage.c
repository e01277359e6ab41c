/* The end mark of a wave, added up from those of its parts. */
#include "wave/coverage.h"

void coverage_clear(struct coverage *coverage)
{
    coverage->mark = (struct wave_mark){.ranks = coverage->mark.ranks};
    coverage->mark.ranks.count = coverage->hosts.length = 0;
}

void coverage_add_leaves(struct coverage *coverage, uint64_t count, const struct rank_set *ranks)
{
    coverage->mark.leaf_count += count;
    rank_set_union(&coverage->mark.ranks, ranks);
}

void coverage_add_missing(struct coverage *coverage, uint64_t count, const char *hosts)
{
    coverage->mark.missing_count += count;
    if (!hosts || !*hosts)
        return;
    if (coverage->hosts.length)
        buffer_put_u8(&coverage->hosts, ',');
    buffer_put_text(&coverage->hosts, hosts);
    coverage->mark.missing_hosts = buffer_string(&coverage->hosts);
}

void coverage_free(struct coverage *coverage)
{
    rank_set_free(&coverage->mark.ranks);
    buffer_free(&coverage->hosts);
}
