/* The end mark of a wave, added up from those of its parts. */
#include "wave/coverage.h"

void coverage_clear(struct coverage *coverage)
{
    coverage->mark = (struct wave_mark){.ranks = coverage->mark.ranks};
    coverage->mark.ranks.count = coverage->hosts.length = coverage->failed_hosts.length = 0;
}

void coverage_add_leaves(struct coverage *coverage, uint64_t count, const struct rank_set *ranks)
{
    coverage->mark.leaf_count += count;
    rank_set_union(&coverage->mark.ranks, ranks);
}

/* Returns the longer list, or NULL while it is empty. */
static const char *hosts_append(struct buffer *list, const char *hosts)
{
    if (hosts && *hosts)
        buffer_printf(list, "%s%s", list->length ? "," : "", hosts);
    return list->length ? buffer_string(list) : NULL;
}

void coverage_add_missing(struct coverage *coverage, uint64_t count, const char *hosts)
{
    coverage->mark.missing_count += count;
    coverage->mark.missing_hosts = hosts_append(&coverage->hosts, hosts);
}

void coverage_add_failed(struct coverage *coverage, uint64_t count, const char *hosts)
{
    coverage->mark.failed_count += count;
    coverage->mark.failed_hosts = hosts_append(&coverage->failed_hosts, hosts);
}

void coverage_add_losses(struct coverage *coverage, const struct wave_mark *mark)
{
    coverage_add_missing(coverage, mark->missing_count, mark->missing_hosts);
    coverage_add_failed(coverage, mark->failed_count, mark->failed_hosts);
}

void coverage_free(struct coverage *coverage)
{
    rank_set_free(&coverage->mark.ranks);
    buffer_free(&coverage->hosts);
    buffer_free(&coverage->failed_hosts);
}
