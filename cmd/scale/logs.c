/* Reads hyperfine's exports and GNU parallel's job log, which have no column for the scale. */
#include "cmd/scale/job.h"

#include <math.h>
#include <strings.h>

#include "base/map.h"
#include "place/meaning.h"
#include "scale/commands.h"

/* A job log's times are rounded to milliseconds, so that jobs in turn may seem to overlap. */
#define OVERLAP_MIN 0.002
/* If no job runs for this long, parallel was stopped and resumed. */
#define PAUSE_MIN 0.15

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

/* The numeric parameter that is most like a scale, by its name; NO_COLUMN if two are equally so. */
static size_t scale_parameter(const struct table *table)
{
    size_t found = NO_COLUMN;
    int best = 0;
    for (size_t i = 0; i < table->field_count; i++) {
        const char *name = table->fields[i].name;
        if (strncmp(name, "parameter", strlen("parameter")) != 0 || !strpbrk(name, "_.") ||
            !column_type_is_number(table->fields[i].type))
            continue;
        int likeness = 2;
        for (struct span rest = span_of(name), word; item_take(&rest, "_.-", &word);)
            if (word_is_among(word, "scale threads thread nthreads jobs j t p np procs processes "
                                    "cores cpus workers nodes ranks"))
                likeness = 3;
            else if (word_is_among(word, "size bytes rows level"))
                likeness = 1;
        found = likeness > best ? i : likeness == best ? NO_COLUMN : found;
        best = MAX(best, likeness);
    }
    return found;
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
    for (size_t role = ROLE_COMMAND; role < (is_hyperfine ? ROLE_SEQ : ROLE_STDDEV); role++)
        form->at[role] = column_called(table, of_parallel[1 + role - ROLE_COMMAND]);
    if (is_hyperfine && !form_has(form, ROLE_SCALE))
        form->at[ROLE_SCALE] = scale_parameter(table);
    if (is_hyperfine && !form->roles[ROLE_TIME].given) {
        form->at[ROLE_STDDEV] = column_called(table, "stddev");
        form->at[ROLE_TIMES] = column_called(table, "times");
    }
    if (form->at[ROLE_SCALE] == form->at[ROLE_COMMAND])
        form->at[ROLE_SCALE] = NO_COLUMN;
}

static double log_number(const struct form *form, size_t role, size_t row)
{
    return form_number(form, role, row, MEASUREMENT_MAX, NAN);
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

/* The rows that one run of parallel logged, with what --resume and --resume-failed added. */
struct log {
    size_t first, count;
    size_t jobs;    /* its rows, without the attempts that were repeated */
    size_t failure; /* the row of a job that never succeeded, or SIZE_MAX */
    size_t at_once; /* the most jobs that ran together */
    double time;    /* from the first start to the last end, had it not been resumed */
};

/* Sets `at_once` and `time` from the clock. Returns whether there was a pause. */
static bool log_time(const struct form *form, struct log *log)
{
    double *starts = memory_new(2 * log->count, sizeof *starts), *ends = starts + log->count;
    for (size_t i = 0; i < log->count; i++) {
        starts[i] = log_number(form, ROLE_START, log->first + i);
        ends[i] = starts[i] + log_number(form, ROLE_TIME, log->first + i);
    }
    qsort(starts, log->count, sizeof *starts, doubles_compare);
    qsort(ends, log->count, sizeof *ends, doubles_compare);
    bool paused = false;
    for (size_t started = 0, ended = 0; started < log->count; started++) {
        while (ended < started && ends[ended] < starts[started] + OVERLAP_MIN)
            ended++;
        log->at_once = MAX(log->at_once, started + 1 - ended);
        paused |= started && starts[started] > ends[started - 1] + PAUSE_MIN;
    }
    log->time = ends[log->count - 1] - starts[0];
    free(starts);
    return paused;
}

/* The time that the jobs would have taken in one go. `rows` maps each job to its last row. */
static double jobs_replay(const struct form *form, const struct map *rows, size_t at_once)
{
    double *slots = memory_new(at_once, sizeof *slots), time = 0;
    for (size_t job = 0; job < rows->count; job++) {
        double *slot = slots;
        for (double *other = slots; other < slots + at_once; other++)
            slot = *other < *slot ? other : slot;
        time = fmax(time, *slot += log_number(form, ROLE_TIME, *(size_t *)map_value(rows, job)));
    }
    free(slots);
    return time;
}

/* Reads the log that starts at a row. It ends with its file, or where a finished job comes again.
 */
static struct log log_at(const struct form *form, size_t first)
{
    struct log log = {.first = first, .failure = SIZE_MAX};
    struct map rows = {.value_size = sizeof(size_t)};
    for (size_t row = first;
         row < form->rows.row_count && form_source_of(form, row) == form_source_of(form, first);
         row++, log.count++) {
        double seq = log_number(form, ROLE_SEQ, row);
        size_t known = rows.count, *last = map_get(&rows, MAP_KEY(seq));
        if (rows.count == known && !job_failed(form, *last))
            break;
        *last = row;
    }
    log.jobs = rows.count;
    for (size_t job = 0; job < rows.count; job++)
        if (job_failed(form, *(size_t *)map_value(&rows, job)))
            log.failure = MIN(log.failure, *(size_t *)map_value(&rows, job));
    if (log_time(form, &log) || log.jobs < log.count)
        log.time = jobs_replay(form, &rows, log.at_once);
    log.time = fmax(round(log.time * 1000), 1) / 1000;
    map_free(&rows);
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
    size_t length = log_at(form, 0).jobs;
    scale_keys_start(job, form, NULL);
    job->from_time = true;
    for (size_t first = 0; first < form->rows.row_count;) {
        struct log log = log_at(form, first);
        first += log.count;
        if (log.failure != SIZE_MAX) {
            failure_tell(job, form, log.failure, "its log");
            continue;
        }
        double scale = (double)log.at_once, jobs = (double)log.jobs;
        scale_job_add(job, (struct observation){.scale = scale,
                                                .throughput = jobs / log.time,
                                                .cost = scale,
                                                .time = log.time,
                                                .work = job->weak ? jobs : 0});
        scale_job_add_keys(job, form, log.first);
        job->from_time &= log.jobs == length || job->weak;
    }
}

/* Whether a group ran two commands at one scale, or has one without a scale, such as a reference.
 */
static bool commands_compete(const struct form *form, const struct command *commands)
{
    struct map patterns = {.value_size = sizeof(const char *)};
    struct buffer key = {0};
    bool compete = false;
    for (size_t row = 0; row < form->rows.row_count && !compete; row++) {
        key.length = 0;
        buffer_put_double(&key, commands[row].scale);
        scale_key_put(form, row, &key);
        const char **pattern = map_get(&patterns, buffer_span(&key));
        compete = isnan(commands[row].scale) ||
                  (*pattern && strcmp(*pattern, commands[row].pattern) != 0);
        *pattern = commands[row].pattern;
    }
    buffer_free(&key);
    map_free(&patterns);
    return compete;
}

/* Whether a later row has the same job, as after --resume-failed. */
static bool job_was_retried(const struct form *form, const struct map *last_rows, size_t row)
{
    struct span command = form_text(form, ROLE_COMMAND, row);
    return *(size_t *)map_value(last_rows, map_find(last_rows, command)) > row;
}

/* Adds the row's time, or each run's if hyperfine lists them. Returns how many it added. */
static size_t times_add(struct scale_job *job, const struct form *form, size_t row, double scale)
{
    const struct column *times =
        form_has(form, ROLE_TIMES) ? &form->rows.columns[form->at[ROLE_TIMES]] : NULL;
    if (times && times->type == COLUMN_FLOAT_ARRAY &&
        times->offsets[row + 1] > times->offsets[row]) {
        for (size_t i = times->offsets[row]; i < times->offsets[row + 1]; i++)
            scale_job_add_time(job, scale, fmax(((const double *)times->values)[i], 1e-9));
        return times->offsets[row + 1] - times->offsets[row];
    }
    scale_job_add_time(job, scale, scale_positive(form, ROLE_TIME, row, MEASUREMENT_MAX));
    job->observations[job->count - 1].time_sd =
        form_number(form, ROLE_STDDEV, row, MEASUREMENT_MAX, 0);
    return 1;
}

static void jobs_read(struct scale_job *job, const struct form *form,
                      const struct command *commands)
{
    bool by_pattern = commands_compete(form, commands);
    scale_keys_start(job, form, by_pattern ? &(struct field){"command", COLUMN_TEXT} : NULL);
    struct map last_rows = {.value_size = sizeof(size_t)};
    for (size_t row = 0; row < form->rows.row_count; row++)
        *(size_t *)map_get(&last_rows, form_text(form, ROLE_COMMAND, row)) = row;
    for (size_t row = 0; row < form->rows.row_count; row++) {
        if (job_failed(form, row)) {
            if (!job_was_retried(form, &last_rows, row))
                failure_tell(job, form, row, "it");
            continue;
        }
        double scale = isnan(commands[row].scale) ? 1 : commands[row].scale;
        if (!(scale > 0 && scale <= SCALE_MAX))
            form_fail(form, row, "the number that varies, %g, cannot be a scale", scale);
        for (size_t added = times_add(job, form, row, scale); added > 0; added--) {
            scale_job_add_keys(job, form, row);
            if (by_pattern)
                builder_text(job->keys, form->role_count - ROLE_GROUPS,
                             span_of(commands[row].pattern));
        }
    }
    map_free(&last_rows);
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
            form_has(form, ROLE_SCALE) &&
                    !column_is_missing(&form->rows.columns[form->at[ROLE_SCALE]], row)
                ? scale_positive(form, ROLE_SCALE, row, SCALE_MAX)
                : NAN,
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
