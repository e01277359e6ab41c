/* A round of k-means as a wave of records. */
#include "cluster/kmeans_wave.h"

#include <math.h>

#include "cluster/recipe.h"
#include "table/builder.h"

enum { RESULT_FIELDS = 2 };

static const char MAKER[] = "tbon-kmeans";
static const struct field state_fields[] = {{"stage", COLUMN_INT}, {"item", COLUMN_TEXT}};
static const struct table state_table = {"round", COUNT_OF(state_fields), state_fields};

static void maker_put(const struct kmeans_settings *settings, struct buffer *out)
{
    buffer_printf(out, "%s --clusters %zu --iterations %zu --seed %llu%s", MAKER,
                  settings->clusters, settings->iterations, (unsigned long long)settings->seed,
                  settings->start_given ? " --start" : "");
}

static uint64_t maker_number(const char *maker, const char *option)
{
    const char *at = strstr(maker, option);
    return at ? strtoull(at + strlen(option), NULL, 10) : 0;
}

static bool maker_is(const char *maker, const struct kmeans_settings *settings, struct buffer *text)
{
    text->length = 0;
    maker_put(settings, text);
    return strcmp(maker, buffer_string(text)) == 0;
}

static int settings_join(struct kmeans_wave *wave, const struct head *head, struct error *error)
{
    struct kmeans_settings offered = {
        maker_number(head->maker, " --clusters "), maker_number(head->maker, " --iterations "),
        maker_number(head->maker, " --seed "), strstr(head->maker, " --start") != NULL};
    struct buffer text = {0};
    int result = 0;
    if (!maker_is(head->maker, &offered, &text) || offered.clusters < 1 ||
        offered.clusters > KMEANS_CLUSTERS_MOST)
        result = error_usage(
            error, "to cluster points, give --clusters or --start; without them, the input "
                   "must be what tbon-kmeans writes under tbon-spawn --loop");
    else if (wave->settings.clusters && !maker_is(head->maker, &wave->settings, &text))
        result = error_set(error, "the leaves disagree: '%s' and '%s'", text.data, head->maker);
    else
        wave->settings = offered;
    buffer_free(&text);
    return result;
}

/* A leaf without a header agrees with any names. */
static int names_join(struct space *space, const struct table *result, struct error *error)
{
    size_t count = result->field_count - RESULT_FIELDS;
    if (space->column_count == 0) {
        space->column_count = count;
        space->names = memory_new(count, sizeof(char *));
    }
    if (space->column_count != count)
        return error_set(error, "one leaf has %zu coordinates and another %zu; choose with -c",
                         space->column_count, count);
    for (size_t j = 0; j < count; j++) {
        char *name = memory_string(result->fields[RESULT_FIELDS + j].name),
             *known = space->names[j];
        size_t length = strlen(name);
        if (length && name[length - 1] == '_' && name_is_taken(name))
            name[length - 1] = '\0';
        bool replaces = !known || name_is_default(known);
        int fault = 0;
        if (!replaces && !name_is_default(name) && strcasecmp(name, known) != 0)
            fault = error_set(error,
                              "coordinate %zu is %s at one leaf and %s at another; choose with -c",
                              j + 1, known, name);
        space->names[j] = replaces ? name : known;
        free(replaces ? known : name);
        if (fault)
            return -1;
    }
    return 0;
}

int kmeans_wave_offer(struct kmeans_wave *wave, const struct head *head, struct error *error)
{
    if (settings_join(wave, head, error) < 0)
        return -1;
    if (head->table_count == 1)
        return error_set(error, "these centroids are finished and do not merge; to cluster the "
                                "points of several hosts, use tbon-spawn --loop");
    const struct table *result = &head->tables[0], *state = &head->tables[1];
    if (head->table_count != 2 || result->field_count <= RESULT_FIELDS ||
        result->field_count > RESULT_FIELDS + DIMENSIONS_MOST || state->field_count != 2 ||
        state->fields[0].type != COLUMN_INT || state->fields[1].type != COLUMN_TEXT)
        return error_set(error, "the tables are not those of %s", MAKER);
    return names_join(&wave->space, result, error);
}

/* A cluster's item is its number, its centre, and its sums. False if the centre is another. */
static bool cluster_take(struct kmeans_report *report, struct cursor *cursor)
{
    struct cloud *centres = &report->centres;
    size_t cluster = cursor_bounded(cursor, MIN(centres->count, report->tally.clusters - 1));
    bool known = cluster < centres->count, same = true;
    if (!known)
        cloud_extend(centres, 1);
    centres->weights[cluster] = 1;
    for (size_t j = 0; j < centres->dimensions; j++) {
        double value = cursor_double(cursor);
        if (!(fabs(value) <= 2 * KMEANS_COORDINATE_MOST))
            cursor_fail(cursor);
        same = same && (!known || cloud_point(centres, cluster)[j] == value);
        cloud_point(centres, cluster)[j] = value;
    }
    for (size_t j = 0; j <= centres->dimensions; j++)
        exact_sum_add_encoded(&tally_of(&report->tally, cluster)[j], cursor);
    return same;
}

static void cluster_put(const struct kmeans_report *report, size_t cluster, struct buffer *out)
{
    buffer_put_varint(out, cluster);
    for (size_t j = 0; j < report->centres.dimensions; j++)
        buffer_put_double(out, cloud_point(&report->centres, cluster)[j]);
    for (size_t j = 0; j <= report->centres.dimensions; j++)
        exact_sum_encode(&tally_of(&report->tally, cluster)[j], out);
}

int kmeans_wave_rows(struct kmeans_wave *wave, const struct batch *batch, struct error *error)
{
    struct kmeans_report *report = &wave->report;
    for (size_t row = 0; row < batch->row_count; row++) {
        int64_t stage = ((const int64_t *)batch->columns[0].values)[row];
        struct cursor cursor = cursor_of(column_text(&batch->columns[1], row));
        if (stage < STAGE_SAMPLE || stage > STAGE_LAST)
            return error_set(error, "the state of %s has an unknown stage", MAKER);
        if (report->stage == STAGE_NONE)
            kmeans_report_begin(report, (enum kmeans_stage)stage, wave->settings.clusters,
                                wave->space.column_count);
        if (stage != report->stage)
            return error_set(error, "the leaves are not in the same round");
        bool same = true;
        if (stage == STAGE_SAMPLE)
            summary_take_item(&report->sample, &cursor);
        else
            same = cluster_take(report, &cursor);
        if (!cursor_done(&cursor))
            return error_set(error, "the state of %s is malformed", MAKER);
        if (!same)
            return error_set(error, "the leaves have different centroids: is --start the same?");
    }
    return 0;
}

static struct builder *result_new(const struct kmeans_wave *wave)
{
    size_t count = RESULT_FIELDS + wave->space.column_count;
    struct field *fields = memory_new(count, sizeof *fields);
    struct buffer *names = memory_new(count, sizeof *names);
    fields[0] = (struct field){"peak", COLUMN_INT};
    fields[1] = (struct field){"size", COLUMN_FLOAT};
    for (size_t i = RESULT_FIELDS; i < count; i++) {
        const char *name = wave->space.names[i - RESULT_FIELDS];
        buffer_printf(&names[i], "%s%s", name, name_is_taken(name) ? "_" : "");
        fields[i] = (struct field){buffer_string(&names[i]), COLUMN_FLOAT};
    }
    struct builder *rows = builder_new(&(struct table){"centroids", count, fields});
    for (size_t i = 0; i < count; i++)
        buffer_free(&names[i]);
    free(names);
    free(fields);
    return rows;
}

static void result_fill(const struct kmeans_wave *wave, struct builder *rows)
{
    struct cloud result = kmeans_result(&wave->settings, &wave->report);
    for (size_t c = 0; c < result.count; c++) {
        builder_int(rows, 0, (int64_t)c);
        builder_float(rows, 1, result.weights[c]);
        for (size_t j = 0; j < result.dimensions; j++)
            builder_float(rows, RESULT_FIELDS + j, cloud_point(&result, c)[j]);
    }
    cloud_free(&result);
}

static void state_fill(struct kmeans_report *report, struct builder *rows)
{
    bool sampling = report->stage == STAGE_SAMPLE;
    if (sampling)
        summary_settle(&report->sample);
    size_t count = sampling ? summary_item_count(&report->sample) : report->centres.count;
    struct buffer item = {0};
    for (size_t i = 0; i < count; i++) {
        item.length = 0;
        if (sampling)
            summary_put_item(&report->sample, i, &item);
        else
            cluster_put(report, i, &item);
        builder_int(rows, 0, report->stage);
        builder_text(rows, 1, buffer_span(&item));
    }
    buffer_free(&item);
}

int kmeans_wave_write(struct kmeans_wave *wave, bool with_state, struct writer *writer,
                      struct error *error)
{
    if (wave->report.stage == STAGE_NONE)
        return 0;
    struct builder *rows[] = {result_new(wave), builder_new(&state_table)};
    if (wave->report.stage == STAGE_LAST)
        result_fill(wave, rows[0]);
    if (with_state)
        state_fill(&wave->report, rows[1]);
    struct buffer maker = {0};
    maker_put(&wave->settings, &maker);
    struct table tables[] = {*builder_table(rows[0]), state_table};
    struct head head = {buffer_string(&maker), with_state ? 2 : 1, tables};
    int result = writer_head(writer, &head, error);
    for (size_t table = 0; table < COUNT_OF(rows); table++) {
        struct batch batch = builder_batch(rows[table]);
        batch.table = table;
        if (result == 0 && batch.row_count)
            result = writer_rows(writer, &batch, error);
        builder_free(rows[table]);
    }
    buffer_free(&maker);
    return result;
}

void kmeans_wave_free(struct kmeans_wave *wave)
{
    space_free(&wave->space);
    kmeans_report_free(&wave->report);
}
