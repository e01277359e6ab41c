/* Writing the end marks of the result's waves. */
#include "cmd/spawn/marks.h"

void result_marks_open(struct result_marks *marks, const struct portion *portion,
                       const struct rank_set *missing)
{
    marks->is_open = true;
    rank_set_copy(&marks->covered, &portion->covered);
    rank_set_copy(&marks->missing, missing);
    portion_add_inner(&marks->inner, portion);
}

static void leaves_name(struct result_marks *marks, const struct rank_set *ranks,
                        struct inner_leaves *all)
{
    if (ranks->count == 0)
        return;
    buffer_put(&all->hosts, ",", all->hosts.length > 0);
    report_put_hosts(marks->report->client->plan, ranks, &all->hosts);
    all->count += rank_set_size(ranks);
    rank_set_union(&marks->recorded, ranks);
}

static void mark_put(struct result_marks *marks, const struct rank_set *failed, struct buffer *out)
{
    const struct rank_set *covered = &marks->covered;
    marks->ranks.count = 0;
    for (size_t i = 0; i < covered->count; i++) {
        uint32_t first = job_rank(marks->report->job, covered->runs[i].first);
        rank_set_add(&marks->ranks, first, first + covered->runs[i].end - covered->runs[i].first);
    }
    struct inner_leaves *all_missing = &marks->inner.inner_missing,
                        *all_failed = &marks->inner.inner_failed;
    leaves_name(marks, &marks->missing, all_missing);
    leaves_name(marks, failed, all_failed);
    frame_put_wave(out, &(struct wave_mark){.number = marks->wave_count++,
                                            .leaf_count = rank_set_size(covered),
                                            .ranks = marks->ranks,
                                            .missing_count = all_missing->count,
                                            .missing_hosts = buffer_string(&all_missing->hosts),
                                            .failed_count = all_failed->count,
                                            .failed_hosts = buffer_string(&all_failed->hosts)});
    portion_clear_inner(&marks->inner);
    marks->covered.count = marks->missing.count = 0;
    marks->is_open = false;
}

void result_marks_close(struct result_marks *marks, struct buffer *out)
{
    if (marks->is_open)
        mark_put(marks, &(struct rank_set){0}, out);
}

/* A live wave is marked at once, so leaves that fail after the last one need an empty wave. */
void result_marks_finish(struct result_marks *marks, struct buffer *out)
{
    const struct report *report = marks->report;
    struct rank_set unnamed = {0}, failed = {0};
    rank_set_copy(&unnamed, &report->unsuccessful);
    rank_set_subtract(&unnamed, &marks->recorded);
    rank_set_subtract(&unnamed, &marks->missing);
    rank_set_copy(&failed, &unnamed);
    rank_set_subtract(&unnamed, &marks->covered);
    rank_set_subtract(&failed, &unnamed);
    rank_set_union(&marks->missing, &unnamed);
    if (marks->is_open || unnamed.count)
        mark_put(marks, &failed, out);
    rank_set_free(&unnamed);
    rank_set_free(&failed);
}

void result_marks_free(struct result_marks *marks)
{
    rank_set_free(&marks->covered);
    rank_set_free(&marks->missing);
    rank_set_free(&marks->recorded);
    rank_set_free(&marks->ranks);
    portion_free(&marks->inner);
}
