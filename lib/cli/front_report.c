/* The verdict on a stream. */
#include "cli/front_report.h"

void report_put_hosts(const struct plan *plan, const struct rank_set *ranks, struct buffer *out)
{
    struct hostlist *names = plan_names_of(plan, ranks);
    hostlist_fold(names, out);
    hostlist_free(names);
}

int report_write(struct tables *tables, struct builder *rows)
{
    struct writer *writer = tables_writer(tables);
    struct batch batch = builder_batch(rows);
    struct error error;
    if (writer_head(writer, &(struct head){"", 1, builder_table(rows)}, &error) < 0 ||
        writer_rows(writer, &batch, &error) < 0)
        cli_die(&error);
    builder_free(rows);
    return tables_finish(tables, STATUS_COMPLETE);
}

/* Gives each leaf one group: the first that has it, or that of the lost. */
static void outcome_complete(struct outcome *outcome, const struct rank_set *selected)
{
    struct rank_set seen = {0};
    for (size_t i = 0; i < outcome->count; i++) {
        rank_set_subtract(&outcome->groups[i].ranks, &seen);
        rank_set_union(&seen, &outcome->groups[i].ranks);
    }
    struct rank_set *lost = outcome_ranks(outcome, STATE_LOST, EXIT_NONE), unseen = {0};
    rank_set_copy(&unseen, selected);
    rank_set_subtract(&unseen, &seen);
    rank_set_union(lost, &unseen);
    rank_set_free(&unseen);
    rank_set_free(&seen);
}

static void clause_put(const struct report *report, const char *what, int exit,
                       const struct rank_set *ranks, struct buffer *line)
{
    if (ranks->count == 0)
        return;
    buffer_printf(line, "%s%s", line->length ? "; " : "", what);
    if (exit != EXIT_NONE)
        buffer_printf(line, " (exit %d)", exit);
    buffer_put_text(line, ": ");
    report_put_hosts(report->front->plan, ranks, line);
}

enum status report_conclude(struct report *report, struct rank_set *unsuccessful)
{
    struct outcome *outcome = &report->outcome;
    outcome_complete(outcome, &report->job->selected);
    struct buffer line = {0};
    for (size_t i = 0; i < outcome->count; i++) {
        const struct outcome_group *group = &outcome->groups[i];
        if (group->state == STATE_OK)
            continue;
        clause_put(report, state_name(group->state), group->exit, &group->ranks, &line);
        rank_set_union(unsuccessful, &group->ranks);
    }
    rank_set_subtract(&report->missed, unsuccessful);
    clause_put(report, "missing from a wave", EXIT_NONE, &report->missed, &line);
    rank_set_union(unsuccessful, &report->missed);
    if (line.length)
        cli_warn("%u of %u leaves did not succeed: %s", rank_set_size(unsuccessful),
                 report->job->size, buffer_string(&line));
    buffer_free(&line);
    if (outcome->fault || (unsuccessful->count && !report->given))
        return STATUS_FAILED;
    return unsuccessful->count ? STATUS_PARTIAL : STATUS_COMPLETE;
}
