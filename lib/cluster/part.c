/* State tables: each has one column of bytes, whose rows hold whole items one after another. */
#include "cluster/part.h"

#include <math.h>

#include "table/builder.h"

enum { TABLE_SUMMARY = 1, TABLE_POINTS, TABLE_SEEDS, TABLE_COUNT };
enum { ROW_BYTES = 60000 };

#define MERGED_DOWN "clusters"

static const struct field items_field = {"items", COLUMN_TEXT};
static const char *const table_names[TABLE_COUNT] = {"peaks", "summary", "points", "seeds"};

int part_join(struct part *part, const struct recipe *recipe, struct error *error)
{
    if (part->begun)
        return recipe_join(&part->recipe, recipe, error);
    recipe_copy(&part->recipe, recipe);
    part->summary = recipe_summary(recipe);
    part->points.dimensions = part->seeds.dimensions = space_dimensions(&recipe->space);
    part->begun = true;
    return 0;
}

int part_offer(struct part *part, const struct head *head, struct error *error)
{
    if (recipe_read(&part->offered, head, error) < 0)
        return -1;
    bool sound = head->table_count == TABLE_COUNT;
    for (size_t t = 1; sound && t < TABLE_COUNT; t++)
        sound = head->tables[t].field_count == 1 && head->tables[t].fields[0].type == COLUMN_TEXT;
    if (!sound)
        return error_set(error, "these records lack the state that meanshift writes");
    if (!part->begun && part->offered.space.column_count >= part->recipe.space.column_count)
        recipe_copy(&part->recipe, &part->offered);
    return 0;
}

static void point_take(struct cloud *cloud, struct cursor *cursor)
{
    double point[DIMENSIONS_MOST], weight = cursor_double(cursor);
    for (size_t j = 0; j < cloud->dimensions; j++) {
        point[j] = cursor_double(cursor);
        if (!(fabs(point[j]) <= COORDINATE_MOST))
            cursor_fail(cursor);
    }
    if (!(weight >= WEIGHT_LEAST && weight <= WEIGHT_MOST))
        cursor_fail(cursor);
    if (!cursor->failed)
        cloud_add(cloud, point, weight);
}

static bool table_suits(const struct recipe *recipe, size_t table)
{
    if (!recipe->space.column_count || (recipe->goal == GOAL_PEAKS && !recipe->kernel.bandwidth))
        return false;
    return table == TABLE_SEEDS ||
           table == (recipe_keeps_points(recipe) ? TABLE_POINTS : TABLE_SUMMARY);
}

int part_rows(struct part *part, const struct batch *batch, struct error *error)
{
    if (!batch->row_count)
        return 0;
    if (!table_suits(&part->offered, batch->table))
        return error_set(error, "the state in these records does not match their settings");
    if (part_join(part, &part->offered, error) < 0)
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

const struct cloud *part_cloud(struct part *part, struct cloud *room, double *fairness)
{
    *room = (struct cloud){.dimensions = space_dimensions(&part->recipe.space)};
    bool summarised = part->begun && !recipe_keeps_points(&part->recipe);
    if (summarised)
        summary_settle(&part->summary);
    double ratio = summarised ? summary_cloud(&part->summary, room) : 1;
    if (fairness)
        *fairness = ratio;
    return part->begun && !summarised ? &part->points : room;
}

struct search part_search(const struct part *part)
{
    struct search search = recipe_search(&part->recipe);
    search.blur = part->summary.entries.count ? summary_blur(&part->summary) : 0;
    return search;
}

struct cloud part_values(struct part *part)
{
    struct cloud room, values = {.dimensions = part->recipe.space.column_count};
    const struct cloud *points = part_cloud(part, &room, NULL);
    cloud_extend(&values, points->count);
    for (size_t i = 0; i < points->count; i++) {
        space_restore(&part->recipe.space, cloud_point(points, i), 0, cloud_point(&values, i));
        values.weights[i] = points->weights[i];
    }
    cloud_free(&room);
    return values;
}

static struct builder *result_new(const struct recipe *recipe, const char *table_name)
{
    const struct field *leading;
    size_t before = recipe_result_fields(recipe, &leading);
    size_t count = before + (recipe_shows_coordinates(recipe) ? recipe->space.column_count : 0);
    struct field *fields = memory_new(count, sizeof *fields);
    memcpy(fields, leading, before * sizeof *fields);
    for (size_t i = before; i < count; i++) {
        const char *name = recipe->space.names[i - before];
        struct buffer shown = {0};
        buffer_printf(&shown, "%s%s", name, name_is_taken(name) ? "_" : "");
        fields[i] = (struct field){buffer_string(&shown), COLUMN_FLOAT};
    }
    struct builder *result = builder_new(&(struct table){table_name, count, fields});
    for (size_t i = before; i < count; i++)
        free((char *)fields[i].name);
    free(fields);
    return result;
}

bool head_is_merged_down(const struct head *head)
{
    return strcmp(head->tables[0].name, MERGED_DOWN) == 0;
}

struct builder *part_write_head(const struct part *part, bool merged_down, struct writer *writer,
                                struct error *error)
{
    struct builder *result = result_new(&part->recipe, merged_down ? MERGED_DOWN : table_names[0]);
    struct table tables[TABLE_COUNT] = {*builder_table(result)};
    for (size_t t = 1; t < TABLE_COUNT; t++)
        tables[t] = (struct table){table_names[t], 1, &items_field};
    struct buffer maker = {0};
    recipe_put_maker(&part->recipe, &maker);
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
    const struct cloud *cloud = table == TABLE_POINTS ? &part->points : &part->seeds;
    buffer_put_double(out, table == TABLE_POINTS ? cloud->weights[index] : 1);
    buffer_put(out, cloud_point(cloud, index), cloud->dimensions * sizeof(double));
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
    cloud_free(&part->points);
    cloud_free(&part->seeds);
    part->begun = false;
}

void part_free(struct part *part)
{
    part_clear(part);
    recipe_free(&part->recipe);
    recipe_free(&part->offered);
}
