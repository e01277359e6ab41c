/* The exit status of a run, and the names of the leaves that did not succeed. */
#include "cmd/spawn/report.h"

#include <errno.h>

#include "base/io.h"
#include "cli/outfile.h"
#include "launch/shell.h"

void report_put_hosts(const struct plan *plan, const struct rank_set *ranks, struct buffer *out)
{
    struct hostlist *names = plan_names_of(plan, ranks);
    hostlist_fold(names, out);
    hostlist_free(names);
}

int report_write(struct tables *tables, struct builder *rows)
{
    answer_write(tables, rows);
    return tables_finish(tables, STATUS_COMPLETE);
}

static void rejected_fail(struct report *report)
{
    struct outcome *outcome = &report->outcome;
    for (size_t i = 0; i < outcome->count; i++) {
        if (outcome->groups[i].state == STATE_OK)
            rank_set_subtract(&outcome->groups[i].ranks, &report->rejected);
        else
            rank_set_subtract(&report->rejected, &outcome->groups[i].ranks);
    }
    rank_set_union(outcome_ranks(outcome, STATE_FAILED, EXIT_NONE), &report->rejected);
}

void report_complete(struct report *report)
{
    struct outcome *outcome = &report->outcome;
    const struct rank_set *selected = &report->job->selected;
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
    rejected_fail(report);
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
    report_put_hosts(report->client->plan, ranks, line);
}

static bool inner_name(const char *what, struct inner_leaves *leaves)
{
    if (leaves->count == 0)
        return false;
    struct buffer hosts = {0};
    tables_put_hosts(buffer_string(&leaves->hosts), &hosts);
    cli_warn("%s in an inner tree: %s", what, buffer_string(&hosts));
    buffer_free(&hosts);
    return true;
}

static bool some_leaf_succeeded(const struct outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++)
        if (outcome->groups[i].state == STATE_OK && outcome->groups[i].ranks.count)
            return true;
    return false;
}

enum status report_conclude(struct report *report)
{
    struct rank_set *unsuccessful = &report->unsuccessful;
    struct outcome *outcome = &report->outcome;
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
    bool has_gaps = inner_name("missing", &report->inner.inner_missing);
    has_gaps |= inner_name("failed", &report->inner.inner_failed);
    report->has_result = !outcome->fault && !report->refuted && !report->interrupted &&
                         (report->has_output || !unsuccessful->count);
    if (!report->has_result || (!has_gaps && !some_leaf_succeeded(outcome)))
        return STATUS_FAILED;
    return unsuccessful->count || has_gaps ? STATUS_PARTIAL : STATUS_COMPLETE;
}

int report_worst_exit(const struct report *report, enum status status)
{
    int worst = 0;
    for (size_t i = 0; i < report->outcome.count; i++) {
        const struct outcome_group *group = &report->outcome.groups[i];
        if (group->ranks.count && group->state != STATE_OK && group->state != STATE_SKIPPED)
            worst = MAX(worst, group->exit > 0 ? group->exit : EXIT_UNKNOWN);
    }
    return worst ? worst : (int)status;
}

static const char *quoted(struct buffer *out, const char *word)
{
    shell_quote(out, word);
    return buffer_string(out);
}

void report_refuted(const char *reducer, const char *command)
{
    struct buffer reducer_word = {0}, command_word = {0};
    cli_warn("%s is not a reducer: run on its own output, as it is at each level of the tree, it "
             "gives other lines",
             quoted(&reducer_word, reducer));
    cli_warn("to run it once, on all the lines: tbon-spawn -N ... -- %s | %s",
             quoted(&command_word, command), reducer);
    if (strstr(reducer, "uniq"))
        cli_warn("to count equal lines in the tree: -r 'tbon-reduce --from lines -g 1 count'");
    else if (strstr(reducer, "wc") || strstr(reducer, "grep -c"))
        cli_warn("to count in the tree, count in the command and add up: -r 'tbon-reduce sum:1'");
    else if (strstr(reducer, "NR"))
        cli_warn("for a mean or a median in the tree: -r 'tbon-reduce mean:1,p50:1'");
    cli_warn("if it is meant to run at every level, add --unchecked");
    buffer_free(&reducer_word);
    buffer_free(&command_word);
}

void report_write_failed(const struct report *report, int fd, const char *path)
{
    struct hostlist *hosts = plan_names_of(report->client->plan, &report->unsuccessful);
    struct buffer lines = {0};
    for (size_t i = 0; i < hostlist_count(hosts); i++) {
        hostlist_name(hosts, i, &lines);
        buffer_put_u8(&lines, '\n');
    }
    if (io_write(fd, lines.data, lines.length) < 0)
        cli_fail("%s: %s", path, strerror(errno));
    outfile_commit(fd);
    buffer_free(&lines);
    hostlist_free(hosts);
}

void report_free(struct report *report)
{
    rank_set_free(&report->unsuccessful);
    rank_set_free(&report->missed);
    rank_set_free(&report->rejected);
    portion_free(&report->inner);
    outcome_free(&report->outcome);
    buffer_free(&report->usages);
}
