/* Reads measurements from a table. */
#include "cmd/scale/job.h"

#include <math.h>

#include "base/map.h"
#include "cli/answer.h"
#include "place/meaning.h"
#include "table/columns.h"

#define MEASUREMENT_MIN 1e-100

void scale_job_add(struct scale_job *job, struct observation observation)
{
    job->observations =
        memory_grow(job->observations, &job->capacity, job->count + 1, sizeof observation);
    job->observations[job->count++] = observation;
}

void scale_job_add_time(struct scale_job *job, double scale, double time)
{
    job->from_time = true;
    scale_job_add(
        job, (struct observation){.scale = scale, .time = time, .work = job->weak ? scale : 0});
}

void scale_job_add_keys(struct scale_job *job, const struct form *form, size_t row)
{
    for (size_t role = ROLE_GROUPS; role < form->role_count; role++)
        builder_copy(job->keys, role - ROLE_GROUPS, &form->rows.columns[form->at[role]], row);
}

double scale_positive(const struct form *form, size_t role, size_t row, double most)
{
    double value = form_number(form, role, row, most, NAN);
    if (value < MEASUREMENT_MIN)
        form_fail(form, row, "%s must be over 0, not %g", form_name(form, role), value);
    return value;
}

/* A loss whose name says that it is in percent is read without applying a % in its cells. */
static void loss_find(struct form *form, const struct table *table)
{
    for (size_t i = 0; i < table->field_count && !form_has(form, ROLE_LOSS); i++)
        if (!form_uses(form, i) &&
            strcmp(meaning_of(table->fields[i].name).resource, meaning_of("loss").resource) == 0)
            form->at[ROLE_LOSS] = i;
    bool is_percent =
        form_has(form, ROLE_LOSS) && meaning_of(table->fields[form->at[ROLE_LOSS]].name).is_percent;
    form->roles[ROLE_LOSS].projection = is_percent ? PROJECT_FLOAT : PROJECT_SHARE;
}

/* The only column whose name is nothing but words for a run's time, such as elapsed_s, is that. */
static void time_find(struct form *form, const struct table *table)
{
    static const char words[] = "time elapsed runtime walltime wall duration seconds secs sec";
    size_t count = 0, last = NO_COLUMN;
    for (size_t i = 0; i < table->field_count; i++) {
        bool is_time = !form_uses(form, i) && name_has_word(table->fields[i].name, words);
        for (struct span rest = span_of(table->fields[i].name), word;
             item_take(&rest, " _.-()[]", &word);)
            is_time &=
                !word.length || word_is_among(word, words) || word_is_among(word, "run s ms us");
        count += is_time;
        last = is_time ? i : last;
    }
    if (count == 1)
        form->at[ROLE_TIME] = last;
}

static void columns_complete(struct form *form, const struct table *table)
{
    loss_find(form, table);
    if (form->roles[ROLE_TIME].given) {
        form->at[ROLE_THROUGHPUT] = NO_COLUMN;
    } else if (form_has(form, ROLE_THROUGHPUT)) {
        form->at[ROLE_TIME] = NO_COLUMN;
    }
    if (!form_has(form, ROLE_THROUGHPUT)) {
        form->at[ROLE_LOSS] = form->at[ROLE_COST] = NO_COLUMN;
        scale_log_recognise(form, table);
    }
    if (!form_has(form, ROLE_THROUGHPUT) && !form_has(form, ROLE_TIME))
        time_find(form, table);
    bool has_metric = form_has(form, ROLE_THROUGHPUT) || form_has(form, ROLE_TIME);
    form->roles[ROLE_SCALE].required = has_metric && !form_has(form, ROLE_COMMAND);
    if (form_has(form, ROLE_SCALE) || !has_metric)
        return;
    /* The one column that is left, or the one that is named like a scale, can only be the scale. */
    size_t left = 0, last = 0, named = 0, last_named = 0;
    for (size_t i = 0; i < table->field_count; i++) {
        if (form_uses(form, i))
            continue;
        left++;
        last = i;
        if (word_is_among(
                span_of(table->fields[i].name),
                "threads nodes procs processes processors cores cpus ranks workers users p np")) {
            named++;
            last_named = i;
        }
    }
    if (left == 1 || named == 1)
        form->at[ROLE_SCALE] = left == 1 ? last : last_named;
}

void scale_keys_start(struct scale_job *job, const struct form *form, const struct field *last)
{
    struct field fields[ROLES_MAX + 1];
    size_t count = form->role_count - ROLE_GROUPS;
    for (size_t i = 0; i < count; i++)
        fields[i] = form->table->fields[form->at[ROLE_GROUPS + i]];
    if (last)
        fields[count++] = *last;
    if (count)
        job->keys = builder_new(&(struct table){"", count, fields});
}

/* Whether some scale was run with two sizes. */
static bool sizes_compete(const struct scale_job *job, const struct form *form)
{
    struct map sizes = {.value_size = sizeof(double)};
    struct buffer key = {0};
    bool compete = false;
    for (size_t row = 0; row < form->rows.row_count && !compete; row++) {
        if (job->is_left_out[row])
            continue;
        key.length = 0;
        buffer_put_double(&key, scale_positive(form, ROLE_SCALE, row, SCALE_MAX));
        scale_key_put(form, row, &key);
        double *known = map_get(&sizes, buffer_span(&key)),
               size = scale_positive(form, ROLE_SIZE, row, MEASUREMENT_MAX);
        compete = *known > 0 && *known != size;
        *known = size;
    }
    buffer_free(&key);
    map_free(&sizes);
    return compete;
}

static void rows_read(struct scale_job *job, const struct form *form)
{
    bool has_work = job->weak && form_has(form, ROLE_SIZE),
         by_share = has_work && sizes_compete(job, form);
    scale_keys_start(job, form, by_share ? &(struct field){"size_per_scale", COLUMN_FLOAT} : NULL);
    for (size_t row = 0; row < form->rows.row_count; row++) {
        if (job->is_left_out[row])
            continue;
        double scale = scale_positive(form, ROLE_SCALE, row, SCALE_MAX);
        double size = has_work ? scale_positive(form, ROLE_SIZE, row, MEASUREMENT_MAX) : NAN;
        scale_job_add_keys(job, form, row);
        if (by_share)
            builder_float(job->keys, form->role_count - ROLE_GROUPS, digits_keep(size / scale, 6));
        if (form_has(form, ROLE_TIME)) {
            scale_job_add_time(job, scale, scale_positive(form, ROLE_TIME, row, MEASUREMENT_MAX));
            if (has_work)
                job->observations[job->count - 1].work = size;
            continue;
        }
        struct observation seen = {.scale = scale, .cost = scale};
        seen.throughput = form_number(form, ROLE_THROUGHPUT, row, MEASUREMENT_MAX, NAN);
        if (form_has(form, ROLE_LOSS))
            seen.loss = form_number(form, ROLE_LOSS, row, MEASUREMENT_MAX, NAN);
        if (form->roles[ROLE_LOSS].projection == PROJECT_FLOAT)
            seen.loss = digits_keep(seen.loss / 100, 15);
        if (seen.loss > 1)
            form_fail(form, row, "%s is a share, such as 0.02 or 2%%, and cannot be %g",
                      form_name(form, ROLE_LOSS), seen.loss);
        if (form_has(form, ROLE_COST))
            seen.cost = scale_positive(form, ROLE_COST, row, MEASUREMENT_MAX);
        scale_job_add(job, seen);
    }
}

void scale_job_read(struct scale_job *job, char *const *paths, size_t path_count)
{
    struct form form = {
        .roles = {[ROLE_SCALE] = {"--scale", {"scale"}, .projection = PROJECT_FLOAT},
                  [ROLE_THROUGHPUT] = {"--throughput", {"throughput"}, .projection = PROJECT_FLOAT},
                  [ROLE_LOSS] = {"--loss",
                                 {"loss", "loss_rate", "loss_ratio", "loss_fraction"},
                                 .projection = PROJECT_SHARE},
                  [ROLE_COST] = {"--cost", {"cost"}, .projection = PROJECT_FLOAT},
                  [ROLE_TIME] = {"--time", {"time"}, .projection = PROJECT_FLOAT},
                  [ROLE_SIZE] = {"--size", .projection = job->weak ? PROJECT_FLOAT : PROJECT_ANY},
                  [ROLE_COMMAND] = {.projection = PROJECT_TEXT}},
        .role_count = ROLE_GROUPS,
        .others = PROJECT_ANY,
        .complete = columns_complete};
    for (size_t role = 0; role < ROLES_NAMED; role++)
        form.roles[role].given = job->columns[role];
    for (size_t role = ROLE_SEQ; role < ROLE_GROUPS; role++)
        form.roles[role].projection = PROJECT_FLOAT;
    form.roles[ROLE_TIMES].projection = PROJECT_ANY;
    struct column_list groups = {0};
    struct error error;
    if (column_list_parse(&groups, "-g", job->groups, &error) < 0)
        cli_die(&error);
    if (groups.count > GROUPS_MAX)
        cli_usage("-g takes at most %d columns", GROUPS_MAX);
    for (size_t i = 0; i < groups.count; i++)
        form.roles[form.role_count++] =
            (struct role){.projection = PROJECT_ANY, .given = groups.names[i]};
    form_load(&form, &job->tables, paths, path_count);
    if (form.rows.row_count == 0)
        cli_fail("the input has no measurements");
    if (!form_has(&form, ROLE_THROUGHPUT) && !form_has(&form, ROLE_TIME)) {
        struct buffer names = {0};
        table_put_names(form.table, &names);
        cli_warn("%s: no column 'throughput' or 'time'; the columns are %s", form.sources->name,
                 buffer_string(&names));
        buffer_free(&names);
        cli_fail("--throughput COL or --time COL names another");
    }
    scale_failures_find(job, &form);
    scale_settings_find(job, &form);
    if (form_has(&form, ROLE_COMMAND))
        scale_log_read(job, &form);
    else
        rows_read(job, &form);
    column_list_free(&groups);
    form_free(&form);
}

void scale_job_free(struct scale_job *job)
{
    free(job->predicted.scales);
    free(job->scales.scales);
    free(job->observations);
    free(job->is_left_out);
    builder_free(job->keys);
}
