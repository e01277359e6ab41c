/* State tables: each has one column of bytes, whose rows hold whole items one after another. */
#include "meanshift/part.h"

#include <math.h>

#include "meanshift/uneven.h"
#include "points/spread.h"

enum { TABLE_SUMMARY = 1, TABLE_POINTS, TABLE_SEEDS, TABLE_COUNT };
enum { ROW_BYTES = 60000 };

#define MERGED_DOWN "clusters"

static const struct field items_field = {"items", COLUMN_TEXT};
static const char *const table_names[TABLE_COUNT] = {"peaks", "summary", "points", "seeds"};

int part_join(struct part *part, const struct parameters *parameters, struct error *error)
{
    if (part->begun)
        return parameters_join(&part->parameters, parameters, error);
    parameters_copy(&part->parameters, parameters);
    part->summary = parameters_summary(parameters);
    part->points.dimensions = part->seeds.dimensions = space_dimensions(&parameters->space);
    part->begun = true;
    return 0;
}

int part_on_schema(struct part *part, const struct head *head, struct error *error)
{
    if (parameters_read(&part->incoming, head, error) < 0)
        return -1;
    bool sound = head->table_count == TABLE_COUNT;
    for (size_t t = 1; sound && t < TABLE_COUNT; t++)
        sound = head->tables[t].field_count == 1 && head->tables[t].fields[0].type == COLUMN_TEXT;
    if (!sound)
        return error_set(error, "these records lack the state that meanshift writes");
    if (!part->begun && part->incoming.space.column_count >= part->parameters.space.column_count)
        parameters_copy(&part->parameters, &part->incoming);
    return 0;
}

static void point_take(struct point_set *points, struct cursor *cursor)
{
    double point[DIMENSIONS_MAX], weight = cursor_double(cursor);
    for (size_t j = 0; j < points->dimensions; j++) {
        point[j] = cursor_double(cursor);
        if (!(fabs(point[j]) <= COORDINATE_MAX))
            cursor_fail(cursor);
    }
    if (!(weight >= WEIGHT_MIN && weight <= WEIGHT_MAX))
        cursor_fail(cursor);
    if (!cursor->failed)
        point_set_add(points, point, weight);
}

static bool table_suits(const struct parameters *parameters, size_t table)
{
    if (!parameters->space.column_count ||
        (parameters->goal == GOAL_PEAKS && !parameters->kernel.bandwidth))
        return false;
    return table == TABLE_SEEDS ||
           table == (parameters_keeps_points(parameters) ? TABLE_POINTS : TABLE_SUMMARY);
}

int part_rows(struct part *part, const struct batch *batch, struct error *error)
{
    if (!batch->row_count)
        return 0;
    if (!table_suits(&part->incoming, batch->table))
        return error_set(error, "the state in these records does not match their settings");
    if (part_join(part, &part->incoming, error) < 0)
        return -1;
    for (size_t row = 0; row < batch->row_count; row++) {
        struct cursor items = cursor_of(column_text(&batch->columns[0], row));
        while (items.left)
            if (batch->table == TABLE_SUMMARY)
                summary_take_item(&part->summary, &items);
            else
                point_take(batch->table == TABLE_POINTS ? &part->points : &part->seeds, &items);
        if (items.failed)
            return error_set(error, "the state in these records is malformed");
    }
    return 0;
}

static bool part_is_rescaled(const struct part *part)
{
    return part->space.unit != part->parameters.space.unit ||
           (part->space.scales && !part->parameters.space.scales);
}

void part_rescale(const struct part *part, struct point_set *points)
{
    const double *scales = part->parameters.space.scales ? NULL : part->space.scales;
    for (size_t i = 0; scales && i < points->count; i++)
        for (size_t j = 0; j < points->dimensions; j++) {
            double *value = &point_set_point(points, i)[j];
            *value = fmax(-COORDINATE_MAX, fmin(*value / scales[j], COORDINATE_MAX));
        }
    point_set_scale(points, ldexp(1, part->space.unit - part->parameters.space.unit));
}

/* Modes are found from squared distances in single precision, which needs a moderate unit. */
static int modes_unit(const struct point_set *points)
{
    double usual = spread_usual(points);
    return usual == 0 || (usual > 1e-6 && usual < 1e9) ? 0 : MIN(-ilogb(usual), 1000);
}

static void space_settle(struct part *part, const struct point_set *points)
{
    const struct parameters *parameters = &part->parameters;
    struct space *space = &part->space;
    space_free(space);
    *space = space_copy(&parameters->space);
    bool modes = parameters->goal == GOAL_MODES && !space->geo && points->count;
    if (points->count && (parameters->standardise || (modes && !space->scales))) {
        double *deviations = spread_deviations(points);
        if (parameters->standardise || columns_are_uneven(points, deviations)) {
            for (size_t j = 0; j < points->dimensions; j++)
                deviations[j] = deviations[j] > 0 ? deviations[j] : 1;
            space->scales = deviations;
            return;
        }
        free(deviations);
    }
    if (modes)
        space->unit = modes_unit(points);
}

const struct point_set *part_point_set(struct part *part, struct point_set *room,
                                       double *weight_ratio)
{
    *room = (struct point_set){.dimensions = space_dimensions(&part->parameters.space)};
    bool summarised = part->begun && !parameters_keeps_points(&part->parameters);
    if (summarised)
        summary_settle(&part->summary);
    double ratio = summarised ? summary_point_set(&part->summary, room) : 1;
    if (weight_ratio)
        *weight_ratio = ratio;
    const struct point_set *points = part->begun && !summarised ? &part->points : room;
    space_settle(part, points);
    if (!part_is_rescaled(part))
        return points;
    if (points != room)
        point_set_append(room, points);
    part_rescale(part, room);
    return room;
}

struct search part_search(const struct part *part)
{
    struct search search = parameters_search(&part->parameters);
    search.blur = part->summary.entries.count ? summary_blur(&part->summary) : 0;
    return search;
}

struct point_set part_values(struct part *part)
{
    struct point_set room, values = {.dimensions = part->parameters.space.column_count};
    const struct point_set *points = part_point_set(part, &room, NULL);
    point_set_extend(&values, points->count);
    for (size_t i = 0; i < points->count; i++) {
        space_restore(&part->space, point_set_point(points, i), 0, point_set_point(&values, i));
        values.weights[i] = points->weights[i];
    }
    point_set_free(&room);
    return values;
}

static struct builder *result_new(const struct parameters *parameters, const char *table_name)
{
    struct table leading = {.name = table_name};
    leading.field_count = parameters_result_fields(parameters, &leading.fields);
    return parameters_shows_coordinates(parameters) ? space_result_new(&parameters->space, &leading)
                                                    : builder_new(&leading);
}

bool head_is_merged_down(const struct head *head)
{
    return strcmp(head->tables[0].name, MERGED_DOWN) == 0;
}

struct builder *part_write_head(const struct part *part, bool merged_down, struct writer *writer,
                                struct error *error)
{
    struct builder *result =
        result_new(&part->parameters, merged_down ? MERGED_DOWN : table_names[0]);
    struct table tables[TABLE_COUNT] = {*builder_table(result)};
    for (size_t t = 1; t < TABLE_COUNT; t++)
        tables[t] = (struct table){table_names[t], 1, &items_field};
    struct buffer maker = {0};
    parameters_put_maker(&part->parameters, &maker);
    if (writer_head(writer, &(struct head){buffer_string(&maker), TABLE_COUNT, tables}, error) <
        0) {
        builder_free(result);
        result = NULL;
    }
    buffer_free(&maker);
    return result;
}

static void item_put(const struct part *part, size_t table, size_t index, struct buffer *out)
{
    if (table == TABLE_SUMMARY) {
        summary_put_item(&part->summary, index, out);
        return;
    }
    const struct point_set *points = table == TABLE_POINTS ? &part->points : &part->seeds;
    buffer_put_double(out, table == TABLE_POINTS ? points->weights[index] : 1);
    buffer_put(out, point_set_point(points, index), points->dimensions * sizeof(double));
}

static int items_write(const struct part *part, size_t table, size_t count, struct writer *writer,
                       struct error *error)
{
    struct buffer row = {0};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        item_put(part, table, i, &row);
        if (row.length < ROW_BYTES && i + 1 < count)
            continue;
        uint32_t offsets[] = {0, (uint32_t)row.length};
        struct column column = {.type = COLUMN_TEXT, .values = row.data, .offsets = offsets};
        result = writer_rows(
            writer, &(struct batch){.table = table, .row_count = 1, .columns = &column}, error);
        row.length = 0;
    }
    buffer_free(&row);
    return result;
}

int part_write_state(const struct part *part, struct writer *writer, struct error *error)
{
    size_t counts[TABLE_COUNT] = {0, summary_item_count(&part->summary), part->points.count,
                                  part->seeds.count};
    for (size_t t = 1; t < TABLE_COUNT && writer_keeps_state(writer); t++)
        if (items_write(part, t, counts[t], writer, error) < 0)
            return -1;
    return 0;
}

void part_clear(struct part *part)
{
    summary_free(&part->summary);
    point_set_free(&part->points);
    point_set_free(&part->seeds);
    part->begun = false;
}

void part_free(struct part *part)
{
    part_clear(part);
    space_free(&part->space);
    parameters_free(&part->parameters);
    parameters_free(&part->incoming);
}
