/* Reads measurements from a table. */
#include "cli/scale_job.h"

#include <math.h>

#define MEASUREMENT_LEAST 1e-100

void scale_job_add(struct scale_job *job, struct observation observation)
{
    job->observations =
        memory_grow(job->observations, &job->capacity, job->count + 1, sizeof observation);
    job->observations[job->count++] = observation;
}

void scale_job_add_time(struct scale_job *job, double scale, double time)
{
    job->from_time = true;
    scale_job_add(job, (struct observation){.scale = scale, .time = time});
}

void scale_job_add_keys(struct scale_job *job, const struct form *form, size_t row)
{
    for (size_t role = ROLE_GROUPS; role < form->role_count; role++)
        builder_copy(job->keys, role - ROLE_GROUPS, &form->rows.columns[form->at[role]], row);
}

double scale_positive(const struct form *form, size_t role, size_t row, double most)
{
    double value = form_number(form, role, row, most, NAN);
    if (value < MEASUREMENT_LEAST)
        form_fail(form, row, "%s must be over 0, not %g", form_name(form, role), value);
    return value;
}

static void columns_complete(struct form *form, const struct table *table)
{
    if (form->roles[ROLE_TIME].given) {
        form->at[ROLE_THROUGHPUT] = NO_COLUMN;
    } else if (form_has(form, ROLE_THROUGHPUT)) {
        form->at[ROLE_TIME] = NO_COLUMN;
    }
    if (!form_has(form, ROLE_THROUGHPUT)) {
        form->at[ROLE_LOSS] = form->at[ROLE_COST] = NO_COLUMN;
        scale_log_recognise(form, table);
    }
    bool has_metric = form_has(form, ROLE_THROUGHPUT) || form_has(form, ROLE_TIME);
    form->roles[ROLE_SCALE].required = has_metric && !form_has(form, ROLE_COMMAND);
    if (form_has(form, ROLE_SCALE) || !has_metric)
        return;
    /* The one column that is left can only be the scale. */
    size_t left = 0, last = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (!form_uses(form, i)) {
            left++;
            last = i;
        }
    if (left == 1)
        form->at[ROLE_SCALE] = last;
}

static void keys_start(struct scale_job *job, const struct form *form)
{
    struct field fields[ROLES_MOST];
    size_t count = form->role_count - ROLE_GROUPS;
    for (size_t i = 0; i < count; i++)
        fields[i] = form->table->fields[form->at[ROLE_GROUPS + i]];
    if (count)
        job->keys = builder_new(&(struct table){"", count, fields});
}

static void rows_read(struct scale_job *job, const struct form *form)
{
    for (size_t row = 0; row < form->rows.row_count; row++) {
        double scale = scale_positive(form, ROLE_SCALE, row, SCALE_MOST);
        scale_job_add_keys(job, form, row);
        if (form_has(form, ROLE_TIME)) {
            scale_job_add_time(job, scale, scale_positive(form, ROLE_TIME, row, MEASUREMENT_MOST));
            continue;
        }
        struct observation seen = {.scale = scale, .cost = scale};
        seen.throughput = form_number(form, ROLE_THROUGHPUT, row, MEASUREMENT_MOST, NAN);
        if (form_has(form, ROLE_LOSS))
            seen.loss = form_number(form, ROLE_LOSS, row, MEASUREMENT_MOST, NAN);
        if (seen.loss > 1)
            form_fail(form, row, "%s is a share, such as 0.02 or 2%%, and cannot be %g",
                      form_name(form, ROLE_LOSS), seen.loss);
        if (form_has(form, ROLE_COST))
            seen.cost = scale_positive(form, ROLE_COST, row, MEASUREMENT_MOST);
        scale_job_add(job, seen);
    }
}

void scale_job_read(struct scale_job *job, char *const *paths, size_t path_count)
{
    struct form form = {
        .roles = {[ROLE_SCALE] = {"--scale", {"scale"}, .want = WANT_FLOAT},
                  [ROLE_THROUGHPUT] = {"--throughput", {"throughput"}, .want = WANT_FLOAT},
                  [ROLE_LOSS] = {"--loss", {"loss"}, .want = WANT_SHARE},
                  [ROLE_COST] = {"--cost", {"cost"}, .want = WANT_FLOAT},
                  [ROLE_TIME] = {"--time", {"time"}, .want = WANT_FLOAT},
                  [ROLE_COMMAND] = {.want = WANT_TEXT}},
        .role_count = ROLE_GROUPS,
        .complete = columns_complete};
    for (size_t role = 0; role < ROLES_NAMED; role++)
        form.roles[role].given = job->columns[role];
    for (size_t role = ROLE_SEQ; role < ROLE_GROUPS; role++)
        form.roles[role].want = WANT_FLOAT;
    char *groups = memory_string(job->groups ? job->groups : ""), *rest = NULL;
    for (char *name = strtok_r(groups, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
        if (form.role_count == ROLES_MOST)
            cli_usage("-g takes at most %d columns", ROLES_MOST - ROLE_GROUPS);
        form.roles[form.role_count++] = (struct role){.want = WANT_ANY, .given = name};
    }
    form_load(&form, &job->tables, paths, path_count);
    if (form.rows.row_count == 0)
        cli_fail("the input has no measurements");
    if (!form_has(&form, ROLE_THROUGHPUT) && !form_has(&form, ROLE_TIME)) {
        struct buffer names = {0};
        table_put_names(form.table, &names);
        cli_warn("%s: no column 'throughput' or 'time'; the columns are %s", form.stretches->name,
                 buffer_string(&names));
        buffer_free(&names);
        cli_fail("--throughput COL or --time COL names another");
    }
    keys_start(job, &form);
    if (form_has(&form, ROLE_COMMAND))
        scale_log_read(job, &form);
    else
        rows_read(job, &form);
    free(groups);
    form_free(&form);
}

void scale_job_free(struct scale_job *job)
{
    free(job->predicted.scales);
    free(job->scales.scales);
    free(job->observations);
    builder_free(job->keys);
}
