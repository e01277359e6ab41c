/* Finds the columns that are settings of an experiment, so that unlike runs are not averaged. */
#include "cmd/scale/job.h"

#include "base/map.h"
#include "place/meaning.h"
#include "table/cells.h"

static const char setting_words[] = "n size problem parameter parameters";
/* Words for columns that count repeats, or hold further measurements. */
static const char other_words[] =
    "round run runs rep reps repeat repetition replicate trial try attempt iteration iter seed "
    "sample seq id pid jobid index date timestamp start started end time times seconds elapsed "
    "wall real cpu user sys system rss maxrss mean median min max stddev sd stdev error errors "
    "latency p50 p90 p95 p99 throughput loss cost speedup efficiency exit exitcode status codes "
    "usage";

static void cell_put(const struct form *form, size_t column, size_t row, struct buffer *out)
{
    if (!column_is_missing(&form->rows.columns[column], row))
        column_put_text(&form->rows.columns[column], row, out);
    buffer_put_u8(out, 0);
}

void scale_key_put(const struct form *form, size_t row, struct buffer *out)
{
    for (size_t role = ROLE_GROUPS; role < form->role_count; role++)
        cell_put(form, form->at[role], row, out);
}

static bool name_has(const char *name, const char *words)
{
    for (struct span rest = span_of(name), word; item_take(&rest, " _.-()", &word);)
        if (word_is_among(word, words))
            return true;
    return false;
}

struct value_use {
    size_t scale; /* the last at which the value occurs, from 1 */
    size_t rows;
    bool recurs; /* at another scale */
};

struct variation {
    bool varies; /* among rows of one group and scale */
    bool recurs; /* at least half the rows have a value that occurs at several scales */
};

static struct variation variation_find(const struct scale_job *job, const struct form *form,
                                       size_t column)
{
    struct map scales = {0}, values = {.value_size = sizeof(struct value_use)};
    struct map cells = {.value_size = sizeof(size_t)}; /* from a group and scale to a value + 1 */
    struct buffer key = {0}, text = {0};
    struct variation found = {0};
    for (size_t row = 0; row < form->rows.row_count; row++) {
        if (job->is_left_out[row])
            continue;
        key.length = text.length = 0;
        cell_put(form, form->at[ROLE_SCALE], row, &key);
        size_t scale = map_add(&scales, buffer_span(&key)) + 1;
        scale_key_put(form, row, &key);
        cell_put(form, column, row, &text);
        size_t value = map_add(&values, buffer_span(&text)),
               *known = map_get(&cells, buffer_span(&key));
        found.varies |= *known && *known != value + 1;
        *known = value + 1;
        struct value_use *use = map_value(&values, value);
        use->recurs |= use->scale && use->scale != scale;
        use->scale = scale;
        use->rows++;
    }
    size_t recurring = 0, rows = 0;
    for (size_t value = 0; value < values.count; value++) {
        const struct value_use *use = map_value(&values, value);
        recurring += use->recurs ? use->rows : 0;
        rows += use->rows;
    }
    found.recurs = 2 * recurring >= rows;
    map_free(&scales);
    map_free(&values);
    map_free(&cells);
    buffer_free(&key);
    buffer_free(&text);
    return found;
}

static bool column_is_setting(const struct scale_job *job, const struct form *form, size_t column)
{
    const struct field *field = &form->table->fields[column];
    bool is_parameter = strncmp(field->name, "parameter", strlen("parameter")) == 0;
    if (form_uses(form, column) || column_type_is_array(field->type) ||
        (!is_parameter && (form_has(form, ROLE_COMMAND) || name_has(field->name, other_words))))
        return false;
    struct variation variation = variation_find(job, form, column);
    return variation.varies && (variation.recurs || name_has(field->name, setting_words));
}

static void group_add(struct form *form, size_t column)
{
    for (size_t role = ROLE_GROUPS; role < form->role_count; role++)
        if (form->at[role] == column)
            return;
    if (form->role_count == ROLE_GROUPS + GROUPS_MAX)
        cli_fail("the rows differ in more than %d settings", GROUPS_MAX);
    form->at[form->role_count++] = column;
}

/* Whether, in some group, the column has several values and is not just the scale again. */
static bool column_follows_scale(const struct scale_job *job, const struct form *form,
                                 size_t column)
{
    struct map values = {0}, groups = {.value_size = sizeof(size_t)};
    struct buffer key = {0}, text = {0};
    bool changes = false, is_scale = true;
    for (size_t row = 0; row < form->rows.row_count; row++) {
        if (job->is_left_out[row])
            continue;
        key.length = text.length = 0;
        cell_put(form, form->at[ROLE_SCALE], row, &key);
        cell_put(form, column, row, &text);
        is_scale &= span_equal(buffer_span(&key), buffer_span(&text));
        key.length = 0;
        buffer_put_u8(&key, 0);
        scale_key_put(form, row, &key);
        size_t value = map_add(&values, buffer_span(&text)) + 1,
               *known = map_get(&groups, buffer_span(&key));
        changes |= *known && *known != value;
        *known = value;
    }
    map_free(&values);
    map_free(&groups);
    buffer_free(&key);
    buffer_free(&text);
    return changes && !is_scale;
}

/* The times of unlike problems give no speed-up. */
static void sizes_check(const struct scale_job *job, const struct form *form)
{
    if (job->weak || !form_has(form, ROLE_TIME) || !form_has(form, ROLE_SCALE) ||
        form_has(form, ROLE_COMMAND))
        return;
    for (size_t column = 0; column < form->table->field_count; column++) {
        const struct field *field = &form->table->fields[column];
        if (!form_uses(form, column) && !column_type_is_array(field->type) &&
            word_is_among(span_of(field->name), "n size problem_size") &&
            column_follows_scale(job, form, column))
            cli_fail(
                "%s changes with the scale, so the times are of unlike problems; --weak --size %s "
                "compares the work done in a second; if it is no size, leave the column out",
                field->name, field->name);
    }
}

void scale_settings_find(const struct scale_job *job, struct form *form)
{
    if (form_has(form, ROLE_SIZE) && !job->weak)
        group_add(form, form->at[ROLE_SIZE]);
    for (size_t column = 0; form_has(form, ROLE_SCALE) && column < form->table->field_count;
         column++) {
        if (!column_is_setting(job, form, column))
            continue;
        if (job->weak && !form_has(form, ROLE_SIZE) &&
            name_has(form->table->fields[column].name, "n size"))
            cli_fail("a scale has several values of %s; --size names the size of the problem",
                     form->table->fields[column].name);
        group_add(form, column);
        cli_warn("rows of one scale differ in %s, so each value has its own result",
                 form->table->fields[column].name);
    }
    sizes_check(job, form);
}
