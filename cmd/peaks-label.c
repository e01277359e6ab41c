/* peaks-label: gives each point its peak. */
#include <math.h>

#include "cmd/peaks/label.h"
#include "meanshift/result.h"
#include "points/simd.h"

/* clang-format off */
static const char help[] =
    "usage: peaks-label [OPTION...] PEAKS [FILE...]\n"
    "Adds the column peak to each row: which of the PEAKS it belongs to, numbered from 0, or -1.\n"
    "PEAKS is a result of meanshift, peaks-merge or tbon-kmeans, or any table of centres.\n\n"
    "  --basin             by the density that the records of meanshift carry (their default)\n"
    "  --nearest           by the nearest peak (the default for other PEAKS)\n"
    "  --max-distance D    give -1 to a point that is further than D from its peak\n"
    "  --min-size N        give -1 to the points of smaller clusters\n"
    "  --skip-missing      give -1 to a row that lacks a coordinate\n"
    "  -c COLS             the coordinates in FILE (default: those named as in PEAKS)\n"
    "  --exclude COLS      columns of FILE that are no coordinates\n"
    INPUT_HELP OUTPUT_HELP
    "  -j N                threads\n"
    "For PEAKS that are text, and so do not say how they were made:\n"
    SPACE_HELP
    "\nexample: meanshift points.csv | peaks-label --to csv - points.csv\n";
/* clang-format on */

enum { OPTION_MAX_DISTANCE = OPTION_OWN, OPTION_BASIN, OPTION_NEAREST, OPTION_MIN_SIZE };

static const struct option options[] = {
    {"max-distance", required_argument, NULL, OPTION_MAX_DISTANCE},
    {"basin", no_argument, NULL, OPTION_BASIN},
    {"nearest", no_argument, NULL, OPTION_NEAREST},
    {"min-size", required_argument, NULL, OPTION_MIN_SIZE},
    COLUMNS_OPTIONS,
    SPACE_OPTIONS,
    INPUT_OPTIONS,
    OUTPUT_OPTIONS,
    {0},
};

#define NO_COLUMN SIZE_MAX

/* The contents of the PEAKS file. */
struct peak_list {
    struct coordinates coordinates;
    enum { RULE_OF_PEAKS, RULE_BASIN, RULE_NEAREST } rule;
    double min_size;
    bool has_parameters, merged_down;
    bool wave_ended; /* further rows replace those so far */
    struct part part;
    struct point_set peaks;
    struct buffer numbers; /* an int64_t for each peak; -1 if it is too small */
    bool has_zero;         /* peak 0 has come */
    size_t number_column, size_column;
};

struct labelling {
    struct tables tables;
    struct coordinates coordinates;
    double max_distance;
    struct peak_list list;
    struct solution solution;
    struct table *table; /* of the points that are coming */
};

/* Finds a column of PEAKS and asks for it as numbers. */
static size_t number_column_find(struct schema *schema, const char *name)
{
    size_t index;
    if (!table_find_exact(&schema->head->tables[0], name, &index))
        return NO_COLUMN;
    schema->projections[index] = PROJECT_FLOAT;
    return index;
}

static int parameters_on_schema(struct peak_list *list, struct schema *schema, struct error *error)
{
    if (part_on_schema(&list->part, schema->head, error) < 0)
        return -1;
    if (!parameters_shows_coordinates(&list->part.incoming))
        return error_set(error, "these are bandwidths, not peaks");
    list->merged_down = head_is_merged_down(schema->head);
    if (list->rule == RULE_BASIN && list->merged_down)
        return error_set(error, "centres that --clusters has merged have no basins");
    schema->want_both = true;
    space_free(&list->coordinates.space);
    list->coordinates.space = space_copy(&list->part.incoming.space);
    return 0;
}

static int list_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct peak_list *list = context;
    list->has_parameters = head_has_parameters(schema->head);
    if (list->has_parameters && parameters_on_schema(list, schema, error) < 0)
        return error_prefix(error, "%s", schema->origin->file);
    if (list->rule == RULE_BASIN && !list->has_parameters)
        return error_set(error, "%s: --basin needs the density that meanshift's records carry",
                         schema->origin->file);
    list->number_column = number_column_find(schema, "peak");
    list->size_column = list->min_size > 0 ? number_column_find(schema, "size") : NO_COLUMN;
    if (list->min_size > 0 && list->size_column == NO_COLUMN)
        return error_set(error, "%s: --min-size needs the column size", schema->origin->file);
    return coordinates_on_schema(&list->coordinates, schema, error);
}

static int numbers_read(struct peak_list *list, const struct batch *batch, struct error *error)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        size_t place = list->numbers.length / sizeof(int64_t);
        double number = (double)place;
        if (list->number_column != NO_COLUMN) {
            const struct column *column = &batch->columns[list->number_column];
            number = column_is_missing(column, row) ? -1 : column_double(column, row);
        }
        if (!(number >= 0 && number < 0x1p53 && number == floor(number)))
            return batch_error(batch, row, error, "a peak's number is a whole one, from 0");
        if (number == 0 && list->has_zero)
            return batch_error(batch, row, error,
                               "peak 0 comes twice; pass the results of parts through peaks-merge");
        list->has_zero |= number == 0;
        bool is_small = list->size_column != NO_COLUMN &&
                        column_double(&batch->columns[list->size_column], row) < list->min_size;
        buffer_put_u64(&list->numbers, is_small ? UINT64_MAX : (uint64_t)number);
    }
    return 0;
}

static int list_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct peak_list *list = context;
    if (list->wave_ended && batch->row_count) {
        list->wave_ended = list->has_zero = false;
        list->peaks.count = list->numbers.length = 0;
        part_clear(&list->part);
    }
    if (batch->table > 0)
        return part_rows(&list->part, batch, error);
    if (coordinates_append(&list->coordinates, batch, &list->peaks, error) < 0)
        return -1;
    return numbers_read(list, batch, error);
}

static int list_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    (void)mark, (void)error;
    ((struct peak_list *)context)->wave_ended = true;
    return 0;
}

static void peaks_load(struct labelling *job, char *path)
{
    struct peak_list *list = &job->list;
    struct text_options of_points = job->tables.input.text;
    job->tables.input.text = (struct text_options){0};
    tables_read_aside(
        &job->tables, &path, 1,
        &(struct consumer){
            .context = list, .schema = list_on_schema, .rows = list_rows, .wave = list_wave});
    job->tables.input.text = of_points;
    if (!list->has_parameters && !list->coordinates.space.column_count)
        cli_fail("%s: there are no peaks in it", path);
}

static enum peak_membership membership_choose(const struct peak_list *list)
{
    if (!list->has_parameters || list->merged_down || list->rule == RULE_NEAREST)
        return MEMBERSHIP_NEAREST;
    if (list->rule == RULE_OF_PEAKS)
        return part_membership(&list->part);
    return list->part.parameters.goal == GOAL_MODES ? MEMBERSHIP_CLUSTER : MEMBERSHIP_BASIN;
}

/* The listed peaks do not show the shapes of modes, nor the peaks that were too small to list. */
static bool needs_search(const struct peak_list *list, enum peak_membership membership)
{
    return list->has_parameters && !list->merged_down &&
           (membership == MEMBERSHIP_CLUSTER || list->part.parameters.min_size > 0);
}

/* Finds the peaks again from the records' state, and numbers them as they are listed. */
static void solution_search(struct labelling *job, const struct point_set *points)
{
    struct solution *solution = &job->solution;
    const int64_t *listed = (const void *)job->list.numbers.data;
    solution_find(solution, &job->list.part, points, true);
    size_t shown = 0;
    for (size_t i = 0; i < solution->peaks.points.count; i++)
        if (solution->numbers[i] >= 0 && shown++ < job->list.peaks.count)
            solution->numbers[i] = listed[shown - 1];
    if (shown != job->list.peaks.count)
        cli_fail("the density in PEAKS does not give its peaks; pass it through peaks-merge");
}

static void solution_make(struct labelling *job)
{
    struct peak_list *list = &job->list;
    struct solution *solution = &job->solution;
    enum peak_membership membership = membership_choose(list);
    struct point_set room;
    const struct point_set *points = part_point_set(&list->part, &room, NULL);
    if (list->peaks.count && !points->count && membership != MEMBERSHIP_NEAREST)
        cli_fail("the records of PEAKS have no density in them");
    struct space *space = &job->coordinates.space;
    *space = space_copy(points->count ? &list->part.space : &list->coordinates.space);
    if (needs_search(list, membership)) {
        solution_search(job, points);
    } else {
        part_rescale(&list->part, &list->peaks);
        if (!space->unit && !space->geo && membership == MEMBERSHIP_NEAREST) {
            space->unit = space_unit_for(point_set_magnitude(&list->peaks));
            point_set_scale(&list->peaks, ldexp(1, space->unit));
        }
        solution->peaks.points = list->peaks;
        solution->numbers = (void *)list->numbers.data;
        list->peaks = (struct point_set){0};
        list->numbers = (struct buffer){0};
    }
    solution_prepare(solution, membership, &list->part, points);
    solution->basins.strict = list->rule == RULE_BASIN;
    point_set_free(&room);
}

static int points_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct labelling *job = context;
    if (job->solution.peaks.points.count &&
        coordinates_on_schema(&job->coordinates, schema, error) < 0)
        return -1;
    label_project(schema);
    free(job->table);
    job->table = table_copy(&schema->head->tables[0]);
    return label_head(tables_writer(&job->tables), job->table, schema->origin, error);
}

static int points_rows(void *context, unsigned worker, const struct batch *batch,
                       struct error *error)
{
    (void)worker;
    struct labelling *job = context;
    return label_rows(tables_writer(&job->tables), job->table, batch, &job->coordinates,
                      &job->solution, job->max_distance, error);
}

static int points_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    return writer_wave(tables_writer(&((struct labelling *)context)->tables), mark, error);
}

static void labelling_free(struct labelling *job)
{
    solution_free(&job->solution);
    free(job->table);
    coordinates_free(&job->coordinates);
    coordinates_free(&job->list.coordinates);
    part_free(&job->list.part);
    point_set_free(&job->list.peaks);
    buffer_free(&job->list.numbers);
}

/* Returns the value of --max-distance, whose unit depends on PEAKS; or NULL. */
static const char *options_read(struct labelling *job, int argc, char **argv)
{
    const char *letters = COLUMNS_LETTERS INPUT_LETTERS OUTPUT_LETTERS, *max_distance = NULL;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;)
        if (option == OPTION_MAX_DISTANCE)
            coordinates_distance("--max-distance", max_distance = optarg, true, 0, COORDINATE_MAX);
        else if (option == OPTION_BASIN || option == OPTION_NEAREST)
            job->list.rule = option == OPTION_BASIN ? RULE_BASIN : RULE_NEAREST;
        else if (option == OPTION_MIN_SIZE)
            job->list.min_size = cli_number("--min-size", optarg, 0, WEIGHT_MAX);
        else if (option == OPTION_GEO || option == OPTION_COLUMN_SCALE)
            coordinates_option(&job->list.coordinates, option);
        else if (!coordinates_option(&job->coordinates, option))
            tables_option(&job->tables, option);
    return max_distance;
}

int main(int argc, char **argv)
{
    cli_start("peaks-label", help);
    struct labelling job = {.max_distance = INFINITY, .list.coordinates.of_centres = true};
    const char *max_distance = options_read(&job, argc, argv);
    if (optind == argc)
        cli_usage("PEAKS is missing");
    char *peaks_path = argv[optind++];
    if (strcmp(peaks_path, "-") == 0 && (optind == argc || strcmp(argv[optind], "-") == 0))
        cli_usage("the peaks and the points cannot both come from stdin");
    struct error error;
    if (simd_choose_from_environment(&error) < 0)
        cli_die(&error);
    peaks_load(&job, peaks_path);
    solution_make(&job);
    const struct space *space = &job.coordinates.space;
    if (max_distance)
        job.max_distance = space_length(space, coordinates_distance("--max-distance", max_distance,
                                                                    space->geo, 0, COORDINATE_MAX));
    job.tables.input.prompt = true;
    tables_read(&job.tables, argv + optind, (size_t)(argc - optind),
                &(struct consumer){.context = &job,
                                   .schema = points_on_schema,
                                   .rows = points_rows,
                                   .wave = points_wave,
                                   .names = coordinates_given_names(&job.coordinates)});
    labelling_free(&job);
    return tables_finish(&job.tables, STATUS_COMPLETE);
}
