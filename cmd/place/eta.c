/* Reads the correction table. */
#include "cmd/place/job.h"

#include <math.h>

enum { ETA_TYPE, ETA_STREAMS, ETA_FACTOR, ETA_HOST, ETA_ROLES };

enum stream_type place_type_read(const struct form *form, size_t role, size_t row)
{
    struct span text = form_text(form, role, row);
    enum stream_type type = STREAM_PAL;
    if (text.length && !stream_type_parse(text.data, text.length, &type))
        form_fail(form, row, "%s must be pal, hd or nil, not '%.*s'", form_name(form, role),
                  (int)MIN(text.length, 80), text.data);
    return type;
}

uint32_t place_streams_read(const struct form *form, size_t role, size_t row, double most)
{
    double streams = form_number(form, role, row, most, form->roles[role].required ? NAN : 1);
    if (streams != floor(streams))
        form_fail(form, row, "%s must be a whole number, not %.15g", form_name(form, role),
                  streams);
    return (uint32_t)streams;
}

static void columns_by_position(struct form *form, const struct table *table)
{
    for (size_t role = 0; form->headerless && table->field_count == 3 && role < 3; role++)
        form->at[role] = role;
}

void place_eta_load(struct place_job *job)
{
    struct form form = {
        .roles =
            {[ETA_TYPE] = {NULL, {"type"}, .projection = PROJECT_TEXT},
             [ETA_STREAMS] = {NULL, {"streams"}, .projection = PROJECT_FLOAT, .required = true},
             [ETA_FACTOR] = {NULL, {"factor"}, .projection = PROJECT_SHARE, .required = true},
             [ETA_HOST] = {NULL, {"host", "_host"}, .projection = PROJECT_NONE}},
        .role_count = ETA_ROLES,
        .complete = columns_by_position};
    struct text_options for_tasks = job->tables.input.text;
    job->tables.input.text = (struct text_options){0};
    form_load(&form, &job->tables, &job->eta_path, 1);
    job->tables.input.text = for_tasks;
    if (form.table->field_count == 0)
        cli_fail("%s: it is empty; a correction table has type, streams and factor", job->eta_path);
    size_t count = form.rows.row_count;
    if (count == 0)
        cli_warn("%s: it has no rows, so every factor is 1", job->eta_path);
    struct correction_row *rows = memory_new(count, sizeof *rows);
    for (size_t row = 0; row < count; row++)
        rows[row] = (struct correction_row){
            place_type_read(&form, ETA_TYPE, row),
            place_streams_read(&form, ETA_STREAMS, row, CORRECTION_STREAMS_MAX),
            form_number(&form, ETA_FACTOR, row, CORRECTION_FACTOR_MAX, NAN)};
    struct error error;
    if (correction_build(&job->problem.correction, rows, count, form_has(&form, ETA_HOST), &error) <
        0)
        cli_fail("%s: %s", job->eta_path, error.text);
    free(rows);
    form_free(&form);
}
