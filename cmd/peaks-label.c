/* peaks-label: gives each point its peak. */
#include <math.h>
#include <strings.h>

#include "cli/peaks_job.h"
#include "cluster/basin.h"
#include "cluster/nearest.h"

/* clang-format off */
static const char help[] =
    "usage: peaks-label [OPTION...] PEAKS [FILE...]\n"
    "Adds the column peak to each row: the nearest of the PEAKS, numbered from 0. PEAKS is a\n"
    "result of meanshift, peaks-merge or tbon-kmeans, or any table of centres.\n\n"
    "  --max-distance D    give -1 to a point that is further than D from its peak\n"
    "  --basin             the peak that mean shift carries the point to; PEAKS must be records\n"
    "  -c COLS             the coordinates in FILE (default: those named as in PEAKS)\n"
    INPUT_HELP OUTPUT_HELP
    "  -j N                threads\n"
    "For PEAKS that are text, and so do not say how they were made:\n"
    SPACE_HELP
    "\nexample: meanshift -b 25 points.csv | peaks-label --to csv - points.csv\n";
/* clang-format on */

enum { OPTION_MAX_DISTANCE = OPTION_OWN, OPTION_BASIN };

static const struct option options[] = {
    {"max-distance", required_argument, NULL, OPTION_MAX_DISTANCE},
    {"basin", no_argument, NULL, OPTION_BASIN},
    COLUMNS_OPTIONS,
    SPACE_OPTIONS,
    INPUT_OPTIONS,
    OUTPUT_OPTIONS,
    {0},
};

#define NO_COLUMN SIZE_MAX

/* What PEAKS holds. */
struct listing {
    struct coordinates coordinates;
    bool by_basin, has_recipe;
    bool wave_ended; /* further rows replace those so far */
    struct part part;
    struct cloud peaks;
    struct buffer numbers; /* an int64_t for each peak */
    size_t number_column;
};

struct labelling {
    struct tables tables;
    struct coordinates coordinates;
    double max_distance;
    struct listing listing;
    struct point_tree peaks;
    struct density density;
    struct basins basins;
    struct cloud points;
    size_t field_count, label_column; /* of the output */
};

static size_t peak_column_find(const struct table *table)
{
    for (size_t i = 0; i < table->field_count; i++)
        if (strcasecmp(table->fields[i].name, "peak") == 0)
            return i;
    return NO_COLUMN;
}

static int recipe_offer(struct listing *listing, struct offer *offer, struct error *error)
{
    if (part_offer(&listing->part, offer->head, error) < 0)
        return -1;
    if (!recipe_shows_coordinates(&listing->part.offered))
        return error_set(error, "these are bandwidths, not peaks");
    if (listing->by_basin && head_is_merged_down(offer->head))
        return error_set(error, "centres that --clusters has merged have no basins");
    offer->want_both = listing->by_basin;
    space_free(&listing->coordinates.space);
    listing->coordinates.space = space_copy(&listing->part.offered.space);
    return 0;
}

static int listing_offer(void *context, struct offer *offer, struct error *error)
{
    struct listing *listing = context;
    listing->has_recipe = head_has_recipe(offer->head);
    if (listing->has_recipe && recipe_offer(listing, offer, error) < 0)
        return error_prefix(error, "%s", offer->origin->file);
    if (listing->by_basin && !listing->has_recipe)
        return error_set(error, "%s: --basin needs the density that meanshift's records carry",
                         offer->origin->file);
    listing->number_column = peak_column_find(&offer->head->tables[0]);
    if (listing->number_column != NO_COLUMN)
        offer->wants[listing->number_column] = WANT_FLOAT;
    return coordinates_offer(&listing->coordinates, offer, error);
}

static int numbers_read(struct listing *listing, const struct batch *batch, struct error *error)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        size_t place = listing->numbers.length / sizeof(int64_t);
        double number = (double)place;
        if (listing->number_column != NO_COLUMN) {
            const struct column *column = &batch->columns[listing->number_column];
            number = column_is_missing(column, row) ? -1 : column_double(column, row);
        }
        if (!(number >= 0 && number < 0x1p53 && number == floor(number)))
            return batch_error(batch, row, error, "a peak's number is a whole one, from 0");
        if (number == 0 && place && !*(const int64_t *)(void *)listing->numbers.data)
            return batch_error(batch, row, error,
                               "peak 0 comes twice; pass the results of parts through peaks-merge");
        buffer_put_u64(&listing->numbers, (uint64_t)number);
    }
    return 0;
}

static int listing_rows(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    (void)worker;
    struct listing *listing = context;
    if (listing->wave_ended && batch->row_count) {
        listing->wave_ended = false;
        listing->peaks.count = listing->numbers.length = 0;
        part_clear(&listing->part);
    }
    if (batch->table > 0)
        return part_rows(&listing->part, batch, error);
    if (coordinates_read(&listing->coordinates, batch, &listing->peaks, error) < 0)
        return -1;
    return numbers_read(listing, batch, error);
}

static int listing_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    (void)mark, (void)error;
    ((struct listing *)context)->wave_ended = true;
    return 0;
}

static void peaks_load(struct labelling *job, char *path)
{
    struct listing *listing = &job->listing;
    struct text_options of_points = job->tables.input.text;
    job->tables.input.text = (struct text_options){0};
    tables_read_aside(&job->tables, &path, 1,
                      &(struct consumer){.context = listing,
                                         .offer = listing_offer,
                                         .rows = listing_rows,
                                         .wave = listing_wave});
    job->tables.input.text = of_points;
    struct space *space = &listing->coordinates.space;
    if (!listing->has_recipe && !space->column_count)
        cli_fail("%s: there are no peaks in it", path);
    if (!space->unit && !space->geo && !listing->by_basin) {
        space->unit = space_unit_for(cloud_magnitude(&listing->peaks));
        cloud_scale(&listing->peaks, ldexp(1, space->unit));
    }
    job->coordinates.space = space_copy(space);
    job->peaks = point_tree_new(&listing->peaks, NULL);
}

static void basins_prepare(struct labelling *job)
{
    struct cloud room;
    const struct cloud *points = part_cloud(&job->listing.part, &room, NULL);
    struct search search = part_search(&job->listing.part);
    job->density = search_density(&search, points);
    job->basins = (struct basins){.density = &job->density, .peaks = &job->peaks};
    cloud_free(&room);
    if (job->peaks.root && !job->density.tree.root)
        cli_fail("the records of PEAKS have no density in them");
}

static int points_offer(void *context, struct offer *offer, struct error *error)
{
    struct labelling *job = context;
    const struct table *table = &offer->head->tables[0];
    if (job->peaks.root && coordinates_offer(&job->coordinates, offer, error) < 0)
        return -1;
    struct field *fields = memory_new(table->field_count + 1, sizeof *fields);
    for (size_t i = 0; i < table->field_count; i++) {
        offer->wants[i] = offer->wants[i] == WANT_FLOAT ? WANT_NUMBER : WANT_ANY;
        fields[i] = table->fields[i];
    }
    job->label_column = MIN(peak_column_find(table), table->field_count);
    job->field_count = MAX(table->field_count, job->label_column + 1);
    fields[job->label_column] = (struct field){"peak", COLUMN_INT};
    struct writer *writer = tables_writer(&job->tables);
    struct head head = {"", 1, &(struct table){"points", job->field_count, fields}};
    int result = writer_head(writer, &head, error);
    if (offer->origin->in_tree)
        writer_origin(writer, offer->origin);
    free(fields);
    return result;
}

static void labels_find(struct labelling *job, int64_t *labels)
{
    const struct cloud *points = &job->points, *peaks = &job->listing.peaks;
    const int64_t *numbers = (const void *)job->listing.numbers.data;
    uint32_t *found = memory_new(points->count, sizeof *found);
    if (job->listing.by_basin)
        basins_label(&job->basins, points, found);
    else
        nearest_find_all(&job->peaks, points, found);
    bool bounded = isfinite(job->max_distance);
    double most = bounded ? space_length(&job->coordinates.space, job->max_distance) : 0;
    for (size_t i = 0; i < points->count; i++)
        if (found[i] != BASIN_NONE &&
            (!bounded || distance_squared(cloud_point(points, i), cloud_point(peaks, found[i]),
                                          points->dimensions) <= most * most))
            labels[i] = numbers[found[i]];
    free(found);
}

static int points_rows(void *context, unsigned worker, const struct batch *batch,
                       struct error *error)
{
    (void)worker;
    struct labelling *job = context;
    job->points.count = 0;
    if (job->peaks.root && coordinates_read(&job->coordinates, batch, &job->points, error) < 0)
        return -1;
    int64_t *labels = memory_new(batch->row_count, sizeof *labels);
    for (size_t row = 0; row < batch->row_count; row++)
        labels[row] = -1;
    labels_find(job, labels);
    struct column *columns = memory_new(job->field_count, sizeof *columns);
    for (size_t i = 0; i < job->field_count; i++)
        columns[i] = i == job->label_column ? (struct column){.type = COLUMN_INT, .values = labels}
                                            : batch->columns[i];
    int result =
        writer_rows(tables_writer(&job->tables),
                    &(struct batch){.row_count = batch->row_count, .columns = columns}, error);
    free(columns);
    free(labels);
    return result;
}

static int points_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    return writer_wave(tables_writer(&((struct labelling *)context)->tables), mark, error);
}

static void labelling_free(struct labelling *job)
{
    basins_free(&job->basins);
    density_free(&job->density);
    point_tree_free(&job->peaks);
    cloud_free(&job->points);
    coordinates_free(&job->coordinates);
    coordinates_free(&job->listing.coordinates);
    part_free(&job->listing.part);
    cloud_free(&job->listing.peaks);
    buffer_free(&job->listing.numbers);
}

int main(int argc, char **argv)
{
    cli_start("peaks-label", help);
    struct labelling job = {.max_distance = INFINITY, .listing.coordinates.of_centres = true};
    const char *letters = COLUMNS_LETTERS INPUT_LETTERS OUTPUT_LETTERS;
    for (int option; (option = cli_option(argc, argv, letters, options)) != -1;)
        if (option == OPTION_MAX_DISTANCE)
            job.max_distance = cli_number("--max-distance", optarg, 0, COORDINATE_MOST);
        else if (option == OPTION_BASIN)
            job.listing.by_basin = true;
        else if (!tables_option(&job.tables, option))
            coordinates_option(option == 'c' ? &job.coordinates : &job.listing.coordinates, option);
    if (optind == argc)
        cli_usage("PEAKS is missing");
    char *peaks_path = argv[optind++];
    if (strcmp(peaks_path, "-") == 0 && (optind == argc || strcmp(argv[optind], "-") == 0))
        cli_usage("the peaks and the points cannot both come from stdin");
    vectors_choose();
    peaks_load(&job, peaks_path);
    if (job.listing.by_basin)
        basins_prepare(&job);
    job.tables.input.prompt = true;
    tables_read(&job.tables, argv + optind, (size_t)(argc - optind),
                &(struct consumer){.context = &job,
                                   .offer = points_offer,
                                   .rows = points_rows,
                                   .wave = points_wave,
                                   .names = coordinates_given_names(&job.coordinates)});
    labelling_free(&job);
    return tables_finish(&job.tables, STATUS_COMPLETE);
}
