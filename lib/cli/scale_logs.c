/* Reads hyperfine's CSV export and GNU parallel's job log, which have no column for the scale. */
#include "cli/scale_job.h"

#include <math.h>
#include <strings.h>

#include "place/names.h"
#include "scale/commands.h"

/* A job log's times are rounded to milliseconds, so that jobs in turn may seem to overlap. */
#define OVERLAP_LEAST 0.002

static size_t column_called(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->field_count; i++)
        if (strcasecmp(table->fields[i].name, name) == 0)
            return i;
    return NO_COLUMN;
}

static bool table_has(const struct table *table, const char *const *names)
{
    while (*names && column_called(table, *names) != NO_COLUMN)
        names++;
    return !*names;
}

static size_t only_parameter(const struct table *table)
{
    size_t found = NO_COLUMN, count = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (strncmp(table->fields[i].name, "parameter_", strlen("parameter_")) == 0 &&
            column_type_is_number(table->fields[i].type) && count++ == 0)
            found = i;
    return count == 1 ? found : NO_COLUMN;
}

void scale_log_recognise(struct form *form, const struct table *table)
{
    static const char *const of_hyperfine[] = {"mean", "command", "stddev", "median", NULL};
    static const char *const of_parallel[] = {"JobRuntime", "Command", "Seq", "Starttime",
                                              "Exitval",    "Signal",  NULL};
    bool is_hyperfine = table_has(table, of_hyperfine);
    if (!is_hyperfine && !table_has(table, of_parallel))
        return;
    if (!form_has(form, ROLE_TIME))
        form->at[ROLE_TIME] = column_called(table, is_hyperfine ? *of_hyperfine : *of_parallel);
    for (size_t role = ROLE_COMMAND; role < (is_hyperfine ? ROLE_SEQ : ROLE_GROUPS); role++)
        form->at[role] = column_called(table, of_parallel[1 + role - ROLE_COMMAND]);
    if (is_hyperfine && !form_has(form, ROLE_SCALE))
        form->at[ROLE_SCALE] = only_parameter(table);
    if (form->at[ROLE_SCALE] == form->at[ROLE_COMMAND])
        form->at[ROLE_SCALE] = NO_COLUMN;
}

static double log_number(const struct form *form, size_t role, size_t row)
{
    return form_number(form, role, row, MEASUREMENT_MOST, NAN);
}

/* A job that was killed has the exit value -1. */
static bool job_failed(const struct form *form, size_t row)
{
    if (!form_has(form, ROLE_EXIT))
        return false;
    const struct column *exits = &form->rows.columns[form->at[ROLE_EXIT]];
    return column_is_missing(exits, row) || !column_type_is_number(exits->type) ||
           column_double(exits, row) != 0 || log_number(form, ROLE_SIGNAL, row) != 0;
}

/* The rows that one run of parallel logged. */
struct log {
    size_t first, count;
    size_t at_once; /* the most jobs that ran together */
    double time;    /* from the first start to the last end */
};

static int time_compare(const void *left, const void *right)
{
    const double *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

/* It ends with its file, or where a job's number comes again. */
static struct log log_at(const struct form *form, size_t first)
{
    struct log log = {first, 0, 1, 0};
    struct names seen = {0};
    for (size_t row = first; row < form->rows.row_count; row++, log.count++) {
        double seq = log_number(form, ROLE_SEQ, row);
        if (form_stretch_of(form, row) != form_stretch_of(form, first) ||
            names_add(&seen, (struct span){(const char *)&seq, sizeof seq}) < log.count)
            break;
    }
    names_free(&seen);
    double *starts = memory_new(2 * log.count, sizeof *starts), *ends = starts + log.count;
    for (size_t i = 0; i < log.count; i++) {
        starts[i] = log_number(form, ROLE_START, first + i);
        ends[i] = starts[i] + log_number(form, ROLE_TIME, first + i);
    }
    qsort(starts, log.count, sizeof *starts, time_compare);
    qsort(ends, log.count, sizeof *ends, time_compare);
    for (size_t started = 0, ended = 0; started < log.count; started++) {
        while (ended < started && ends[ended] < starts[started] + OVERLAP_LEAST)
            ended++;
        log.at_once = MAX(log.at_once, started + 1 - ended);
    }
    log.time = fmax(round((ends[log.count - 1] - starts[0]) * 1000), 1) / 1000;
    free(starts);
    return log;
}

/* Whether these are several runs of the same jobs, with different numbers of them at once. */
static bool logs_differ_in_width(const struct form *form)
{
    struct log first = log_at(form, 0), log = first;
    while (log.at_once == first.at_once && log.first + log.count < form->rows.row_count)
        log = log_at(form, log.first + log.count);
    return log.at_once != first.at_once;
}

static void failure_tell(struct scale_job *job, const struct form *form, size_t row,
                         const char *what)
{
    cli_warn("%s: the job failed, so %s is left out", form_place(form, row), what);
    job->incomplete = true;
}

/* Each log is one observation. Logs of unequal length compare by their jobs a second. */
static void logs_read(struct scale_job *job, const struct form *form)
{
    size_t length = log_at(form, 0).count;
    job->from_time = true;
    for (size_t first = 0; first < form->rows.row_count;) {
        struct log log = log_at(form, first);
        size_t row = first;
        first += log.count;
        while (row < first && !job_failed(form, row))
            row++;
        if (row < first) {
            failure_tell(job, form, row, "its log");
            continue;
        }
        double scale = (double)log.at_once;
        scale_job_add(
            job, (struct observation){scale, (double)log.count / log.time, 0, scale, log.time});
        scale_job_add_keys(job, form, log.first);
        job->from_time &= log.count == length;
    }
}

/* Whether some scale was run with two commands, which must not be averaged as repeats. */
static bool commands_compete(const struct command *commands, size_t count)
{
    struct names scales = {0};
    const char **pattern_of = memory_new(count, sizeof *pattern_of);
    bool compete = false;
    for (const struct command *at = commands; at < commands + count && !compete; at++) {
        const char **pattern = &pattern_of[names_add(
            &scales, (struct span){(const char *)&at->scale, sizeof at->scale})];
        compete = *pattern && strcmp(*pattern, at->pattern) != 0;
        *pattern = at->pattern;
    }
    free(pattern_of);
    names_free(&scales);
    return compete;
}

static void jobs_read(struct scale_job *job, const struct form *form,
                      const struct command *commands)
{
    bool by_pattern = !job->keys && commands_compete(commands, form->rows.row_count);
    if (by_pattern)
        job->keys = builder_new(&(struct table){"", 1, &(struct field){"command", COLUMN_TEXT}});
    for (size_t row = 0; row < form->rows.row_count; row++) {
        if (job_failed(form, row)) {
            failure_tell(job, form, row, "it");
            continue;
        }
        if (!(commands[row].scale > 0 && commands[row].scale <= SCALE_MOST))
            form_fail(form, row, "the number that varies, %g, cannot be a scale",
                      commands[row].scale);
        scale_job_add_time(job, commands[row].scale,
                           scale_positive(form, ROLE_TIME, row, MEASUREMENT_MOST));
        scale_job_add_keys(job, form, row);
        if (by_pattern)
            builder_text(job->keys, 0, span_of(commands[row].pattern));
    }
}

void scale_log_read(struct scale_job *job, const struct form *form)
{
    bool may_be_runs = form_has(form, ROLE_SEQ) && !form->roles[ROLE_SCALE].given;
    if (may_be_runs && logs_differ_in_width(form)) {
        logs_read(job, form);
        return;
    }
    size_t count = form->rows.row_count, odd = 0;
    struct command *commands = memory_new(count, sizeof *commands);
    for (size_t row = 0; row < count; row++)
        commands[row] = (struct command){
            form_text(form, ROLE_COMMAND, row),
            form_has(form, ROLE_SCALE) ? scale_positive(form, ROLE_SCALE, row, SCALE_MOST) : NAN,
            NULL};
    enum commands_outcome outcome = commands_read(commands, count, &odd);
    if (outcome != COMMANDS_READ)
        form_fail(
            form, odd, "%s between this command and those like it, so the scale is unknown; %s",
            outcome == COMMANDS_NONE_VARIES ? "no number varies" : "several numbers vary",
            may_be_runs ? "vary one, or give a log for each -j" : "--scale COL names its column");
    if (may_be_runs && log_at(form, 0).at_once > 1)
        cli_warn("the scale is the number that varies in the command, but jobs ran at once and may "
                 "have slowed each other; parallel -j1 avoids that");
    jobs_read(job, form, commands);
    for (size_t row = 0; row < count; row++)
        free(commands[row].pattern);
    free(commands);
}
