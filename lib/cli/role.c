/* Leaving word of a failure in the records, and knowing a reducer's level in a tree. */
#include "cli/role.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "records/frame.h"

/* The tables of the program's result, until their output is open. */
static const struct tables *result_tables;
static const struct tables *reducer_tables;
static bool stdout_has_records;

static bool writes_records_to_stdout(const struct tables *tables)
{
    return (!tables->output_path || strcmp(tables->output_path, "-") == 0) &&
           tables_format(tables, STDOUT_FILENO) == FORMAT_RECORDS;
}

/* Then a person reads it, and any message spoils the records. */
static bool stdout_is_stderr(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static void failure_record(const char *message)
{
    if (!(result_tables ? writes_records_to_stdout(result_tables) : stdout_has_records) ||
        stdout_is_stderr())
        return;
    struct buffer frames = {0};
    frame_put_abort(&frames, message);
    io_write(STDOUT_FILENO, frames.data, frames.length);
    buffer_free(&frames);
}

void role_start(const struct tables *tables, enum pipeline_role role)
{
    result_tables = tables;
    reducer_tables = role == ROLE_REDUCER ? tables : NULL;
    cli_on_failure(failure_record);
}

void role_on_output(const struct tables *tables)
{
    if (tables == result_tables)
        result_tables = NULL;
    if (!tables->writer || tables->output_fd != STDOUT_FILENO)
        return;
    stdout_has_records = writer_keeps_state(tables->writer);
    cli_on_failure(failure_record);
    /* Now even a program that is killed leaves a cut stream. A tree sees a reducer's end itself. */
    struct error error;
    if (!getenv("TBON_LEVEL") && !stdout_is_stderr() && writer_announce(tables->writer, &error) < 0)
        cli_die(&error);
}

/* tbon-spawn says where a reducer is: at a "leaf", at a "merge", or in its "check". */
static bool level_is(const char *name)
{
    const char *level = getenv("TBON_LEVEL");
    return level && strcmp(level, name) == 0;
}

void role_end_check(const struct tables *tables)
{
    if (!level_is("check"))
        return;
    if (!writes_records_to_stdout(tables))
        cli_usage("a reducer must write records to its stdout; give --to and -o to tbon-spawn, or "
                  "to a program after it");
    exit(STATUS_COMPLETE);
}

bool role_repeats(const struct tables *tables)
{
    return level_is("merge") && writes_records_to_stdout(tables);
}

bool role_is_part(const struct tables *tables)
{
    return getenv("TBON_SIZE") && writes_records_to_stdout(tables);
}

bool role_needs_state(const struct tables *tables)
{
    return tables == reducer_tables && level_is("merge");
}

int role_refuse(const char *maker, struct error *error)
{
    struct buffer what = {0};
    if (maker && *maker)
        buffer_printf(&what, "the result of '%s'", maker);
    else
        buffer_put_text(&what, maker ? "plain rows" : "text");
    error_describe(error, false,
                   "above the leaves a reducer takes only its own state, but this is %s; end -r "
                   "with this program writing records, and put the rest after tbon-spawn",
                   buffer_string(&what));
    buffer_free(&what);
    return -1;
}
