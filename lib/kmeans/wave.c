/* A round of k-means as a wave of records; tbon-records(5) has the layout. */
#include <math.h>

#include "kmeans/kmeans.h"
#include "table/maker.h"

enum { RESULT_FIELDS = 2 };

static const char MAKER[] = "tbon-kmeans";
static const struct field result_fields[] = {{"peak", COLUMN_INT}, {"size", COLUMN_FLOAT}};
static const struct table result_table = {"centroids", RESULT_FIELDS, result_fields};
static const struct field state_fields[] = {{"stage", COLUMN_INT}, {"item", COLUMN_TEXT}};
static const struct table state_table = {"round", COUNT_OF(state_fields), state_fields};

static void maker_put(const struct kmeans_settings *settings, struct buffer *out)
{
    buffer_printf(out, "%s --clusters %zu --iterations %zu --seed %llu%s", MAKER,
                  settings->clusters, settings->iterations, (unsigned long long)settings->seed,
                  settings->start_given ? " --start" : "");
}

static bool maker_matches(const char *maker, const struct kmeans_settings *settings,
                          struct buffer *text)
{
    text->length = 0;
    maker_put(settings, text);
    return strcmp(maker, buffer_string(text)) == 0;
}

static int settings_join(struct kmeans *kmeans, const struct head *head, struct error *error)
{
    struct kmeans_settings incoming = {maker_count(head->maker, "--clusters", KMEANS_CLUSTERS_MAX),
                                       maker_count(head->maker, "--iterations", INT32_MAX),
                                       maker_count(head->maker, "--seed", INT64_MAX),
                                       maker_value(head->maker, "--start").data != NULL};
    struct buffer text = {0};
    int result = 0;
    if (!maker_matches(head->maker, &incoming, &text) || incoming.clusters < 1)
        result = error_usage(
            error, "to cluster points, give --clusters or --start; without them, the input "
                   "must be what tbon-kmeans writes under tbon-spawn --loop");
    else if (kmeans->settings.clusters && !maker_matches(head->maker, &kmeans->settings, &text))
        result = error_set(error, "the leaves disagree: '%s' and '%s'", text.data, head->maker);
    else
        kmeans->settings = incoming;
    buffer_free(&text);
    return result;
}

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
    int status = 0;
    for (size_t j = 0; j < count && status == 0; j++) {
        char *name = name_from_result(result->fields[RESULT_FIELDS + j].name);
        if (!space_join_name(space, j, name))
            status = error_set(error,
                               "coordinate %zu is %s at one leaf and %s at another; choose with -c",
                               j + 1, space->names[j], name);
        free(name);
    }
    return status;
}

int kmeans_merge_head(void *state, const struct head *head, struct error *error)
{
    struct kmeans *kmeans = state;
    if (settings_join(kmeans, head, error) < 0)
        return -1;
    if (head->table_count == 1)
        return error_set(error, "these centroids are finished and do not merge; to cluster the "
                                "points of several hosts, use tbon-spawn --loop");
    const struct table *result = &head->tables[0], *items = &head->tables[1];
    if (head->table_count != 2 || result->field_count <= RESULT_FIELDS ||
        result->field_count > RESULT_FIELDS + DIMENSIONS_MAX || items->field_count != 2 ||
        items->fields[0].type != COLUMN_INT || items->fields[1].type != COLUMN_TEXT)
        return error_set(error, "the tables are not those of %s", MAKER);
    return names_join(&kmeans->space, result, error);
}

/* A cluster's item is its number, its centre, and its sums. Returns false if the centre differs
 * from the one that is known. */
static bool cluster_take(struct kmeans_report *report, struct cursor *cursor)
{
    struct point_set *centres = &report->centres;
    size_t cluster = cursor_bounded(cursor, MIN(centres->count, report->sums.clusters - 1));
    bool known = cluster < centres->count, same = true;
    if (!known)
        point_set_extend(centres, 1);
    centres->weights[cluster] = 1;
    for (size_t j = 0; j < centres->dimensions; j++) {
        double value = cursor_double(cursor);
        if (!(fabs(value) <= 2 * KMEANS_COORDINATE_MAX))
            cursor_fail(cursor);
        same = same && (!known || point_set_point(centres, cluster)[j] == value);
        point_set_point(centres, cluster)[j] = value;
    }
    for (size_t j = 0; j <= centres->dimensions; j++)
        exact_sum_add_encoded(&centre_sums_of(&report->sums, cluster)[j], cursor);
    return same;
}

static void cluster_put(const struct kmeans_report *report, size_t cluster, struct buffer *out)
{
    buffer_put_varint(out, cluster);
    for (size_t j = 0; j < report->centres.dimensions; j++)
        buffer_put_double(out, point_set_point(&report->centres, cluster)[j]);
    for (size_t j = 0; j <= report->centres.dimensions; j++)
        exact_sum_encode(&centre_sums_of(&report->sums, cluster)[j], out);
}

int kmeans_merge_rows(void *state, const struct batch *batch, struct error *error)
{
    struct kmeans *kmeans = state;
    struct kmeans_report *report = &kmeans->report;
    for (size_t row = 0; row < batch->row_count; row++) {
        int64_t stage = ((const int64_t *)batch->columns[0].values)[row];
        struct cursor cursor = cursor_of(column_text(&batch->columns[1], row));
        if (stage < STAGE_SAMPLE || stage > STAGE_LAST)
            return error_set(error, "the state of %s has an unknown stage", MAKER);
        if (report->stage == STAGE_NONE)
            kmeans_report_begin(kmeans, (enum kmeans_stage)stage);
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

/* The centres and their sizes: in the order of a given start, or else largest first. */
static void result_fill(const struct kmeans *kmeans, struct builder *rows)
{
    const struct kmeans_report *last = &kmeans->report;
    struct point_set result = {.dimensions = last->centres.dimensions};
    for (size_t c = 0; c < last->centres.count; c++)
        point_set_add(&result, point_set_point(&last->centres, c),
                      exact_sum_value(centre_sums_of(&last->sums, c)));
    if (!kmeans->settings.start_given)
        point_set_sort(&result, ORDER_HEAVIEST);
    for (size_t c = 0; c < result.count; c++) {
        builder_int(rows, 0, (int64_t)c);
        builder_float(rows, 1, result.weights[c]);
        for (size_t j = 0; j < result.dimensions; j++)
            builder_float(rows, RESULT_FIELDS + j, point_set_point(&result, c)[j]);
    }
    point_set_free(&result);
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

int kmeans_write(void *state, bool with_report, struct writer *writer, struct error *error)
{
    struct kmeans *kmeans = state;
    if (kmeans->report.stage == STAGE_NONE)
        return 0;
    struct builder *rows[] = {space_result_new(&kmeans->space, &result_table),
                              builder_new(&state_table)};
    if (kmeans->report.stage == STAGE_LAST)
        result_fill(kmeans, rows[0]);
    if (with_report)
        state_fill(&kmeans->report, rows[1]);
    struct buffer maker = {0};
    maker_put(&kmeans->settings, &maker);
    struct table tables[] = {*builder_table(rows[0]), state_table};
    struct head head = {buffer_string(&maker), with_report ? 2 : 1, tables};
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
