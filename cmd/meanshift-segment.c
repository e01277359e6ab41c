/* meanshift-segment: filter a photograph by mean shift, and divide it into regions. */
#include <errno.h>

#include "base/io.h"
#include "cli/answer.h"
#include "cli/outfile.h"
#include "cli/progress.h"
#include "image/colour_space.h"
#include "image/image_file.h"
#include "image/regions.h"

static const char help[] =
    "usage: meanshift-segment [OPTION...] [-o OUT] [IMAGE]\n"
    "Filter a PNG, JPEG or PNM picture by mean shift, and divide it into regions.\n\n"
    "  --spatial PIXELS    how far the window reaches to each side (default 8)\n"
    "  --range LEVELS      how far in colour, where black to white is 255 (default 16)\n"
    "  --space rgb|lab     where colours are compared (default lab; rgb with --filter-only)\n"
    "  --iterations N      the most moves from one pixel (default 5)\n"
    "  --min-area N        merge regions of fewer pixels into a neighbour (default: one\n"
    "                      1,200th of the picture)\n"
    "  --outline           write the picture with the regions' borders, not their mean colours\n"
    "  --filter-only       write the filtered picture, and find no regions\n"
    "  -o OUT              a picture (.png .jpg .pnm .pgm .ppm .pam), or the table of regions\n"
    "                      (.csv .tsv .json .rec); with no output named, the table on stdout\n"
    "  --to FORMAT         one of those endings, or table, whatever OUT is called\n"
    "  --labels FILE       also write a picture whose values are the regions' numbers\n"
    "  --regions FILE      also write the table of regions\n"
    "  -z                  deflate records\n"
    "  -j N                threads\n\n"
    "example: meanshift-segment --min-area 100 -o flat.png --regions regions.csv photo.jpg\n";

enum {
    OPTION_SPATIAL = OPTION_OWN,
    OPTION_RANGE,
    OPTION_SPACE,
    OPTION_ITERATIONS,
    OPTION_MIN_AREA,
    OPTION_FILTER_ONLY,
    OPTION_OUTLINE,
    OPTION_LABELS,
    OPTION_REGIONS,
};

/* By default a region is a share of the picture, so that a larger one has no more of them. */
enum { REGIONS_BY_DEFAULT_MAX = 1200, AREA_BY_DEFAULT_MIN = 20 };

/* An output without a format is not written. */
struct picture_output {
    const char *path;
    const struct image_format *format;
};

struct job {
    struct segment_options segment;
    enum colour_space space;
    bool filter_only, outline, wants_table;
    bool has_space, has_min_area; /* the user chose them */
    const char *input_path, *regions_path;
    struct picture_output picture, labels;
    struct tables tables;
};

static const char *path_ending(const char *path)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

static bool names_table_format(const char *name)
{
    static const char *const names[] = {"rec", "csv", "tsv", "json", "table"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

/* Decides whether -o and --to mean the picture or the table. */
static void outputs_assign(struct job *job)
{
    struct tables *tables = &job->tables;
    bool named =
        tables->format_name || (tables->output_path && strcmp(tables->output_path, "-") != 0);
    const char *format =
        tables->format_name ? tables->format_name : path_ending(tables->output_path);
    job->picture = (struct picture_output){tables->output_path, image_format_find(format)};
    if (named && !job->picture.format && !names_table_format(format))
        cli_usage("'%s' names no format: use png, jpg, pnm, pgm, ppm or pam for a picture, or csv, "
                  "tsv, json or rec for the regions",
                  tables->format_name ? format : tables->output_path);
    job->wants_table = !job->picture.format &&
                       (named || tables->output_path || !(job->labels.path || job->regions_path));
    if (job->filter_only && (!job->picture.format || job->labels.path || job->regions_path))
        cli_usage("--filter-only makes a picture and no regions: give -o OUT.png, or --to png");
    if (job->regions_path) {
        if (job->wants_table)
            cli_usage("--regions and the main output are both the table of regions");
        *tables = (struct tables){.output_path = job->regions_path, .deflate = tables->deflate};
        job->wants_table = true;
    }
    if (job->labels.path) {
        job->labels.format = image_format_find(path_ending(job->labels.path));
        if (!job->labels.format || job->labels.format->lossy || job->labels.format->colours == 3)
            cli_usage("--labels takes a file that ends in .png, .pnm, .pgm or .pam");
    }
}

static void option_take(struct job *job, int option)
{
    static const char *const spaces[] = {[SPACE_RGB] = "rgb", [SPACE_LAB] = "lab", NULL};
    switch (option) {
    case OPTION_SPATIAL:
        job->segment.spatial = (unsigned)cli_integer("--spatial", optarg, 1, SEGMENT_SPATIAL_MAX);
        break;
    case OPTION_RANGE:
        job->segment.range = cli_number("--range", optarg, 0, 1000);
        break;
    case OPTION_SPACE:
        job->space = cli_choice("--space", optarg, spaces);
        job->has_space = true;
        break;
    case OPTION_ITERATIONS:
        job->segment.iterations = (unsigned)cli_integer("--iterations", optarg, 0, 1000);
        break;
    case OPTION_MIN_AREA:
        job->segment.min_area = (size_t)cli_integer("--min-area", optarg, 0, INT32_MAX);
        job->has_min_area = true;
        break;
    case OPTION_FILTER_ONLY:
        job->filter_only = true;
        break;
    case OPTION_OUTLINE:
        job->outline = true;
        break;
    case OPTION_LABELS:
        job->labels.path = optarg;
        break;
    case OPTION_REGIONS:
        job->regions_path = optarg;
        break;
    case OPTION_TO:
        job->tables.format_name = optarg;
        break;
    default:
        tables_option(&job->tables, option);
    }
}

static void options_read(struct job *job, int argc, char **argv)
{
    static const struct option options[] = {
        {"spatial", required_argument, NULL, OPTION_SPATIAL},
        {"range", required_argument, NULL, OPTION_RANGE},
        {"space", required_argument, NULL, OPTION_SPACE},
        {"iterations", required_argument, NULL, OPTION_ITERATIONS},
        {"min-area", required_argument, NULL, OPTION_MIN_AREA},
        {"filter-only", no_argument, NULL, OPTION_FILTER_ONLY},
        {"outline", no_argument, NULL, OPTION_OUTLINE},
        {"labels", required_argument, NULL, OPTION_LABELS},
        {"regions", required_argument, NULL, OPTION_REGIONS},
        OUTPUT_OPTIONS,
        {0}};
    for (int option; (option = cli_option(argc, argv, OUTPUT_LETTERS, options)) != -1;)
        option_take(job, option);
    if (argc - optind > 1)
        cli_usage("give one picture, and name the output with -o");
    job->input_path = optind < argc ? argv[optind] : "-";
    outputs_assign(job);
    if (job->outline && (job->filter_only || !job->picture.format))
        cli_usage("--outline draws regions on a picture: give -o OUT.png, without --filter-only");
    if (!job->has_space)
        job->space = job->filter_only ? SPACE_RGB : SPACE_LAB;
}

static void rows_show(size_t row, size_t rows)
{
    progress_show("filtering: row %zu of %zu", row, rows);
}

static void picture_write(const struct picture_output *output, const struct image *image)
{
    const char *name = output->path ? output->path : "stdout";
    struct buffer file = {0};
    struct error error;
    if (image_has_alpha(image) && !output->format->alpha)
        cli_warn("%s: %s has no alpha, so the picture is put on white", name, output->format->name);
    if (image_encode(image, output->format, &file, &error) < 0)
        cli_fail("%s: %s", name, error.text);
    int fd = outfile_open(output->path);
    if (io_write(fd, file.data, file.length) < 0)
        cli_fail("%s: %s", name, strerror(errno));
    outfile_commit(fd);
    buffer_free(&file);
}

static void labels_write(const struct picture_output *output, const struct region_map *map,
                         const struct image *image)
{
    struct image labels;
    struct error error;
    if (regions_label_image(map, image, &labels, &error) < 0)
        cli_die(&error);
    if (labels.channels > 1 && output->format->colours == 1)
        cli_fail("%s: %zu regions do not fit in grey; use .png", output->path, map->count);
    if (labels.channels > 1)
        cli_warn("%s: with %zu regions, a label is 65536 * red + 256 * green + blue", output->path,
                 map->count);
    picture_write(output, &labels);
    image_free(&labels);
}

/* Writes the table and the labels, and paints the image. */
static void regions_make(struct job *job, const struct planes *filtered, struct image *image)
{
    size_t count = 0;
    progress_show("finding regions");
    uint32_t *labels = segment_label(filtered, &job->segment, &count);
    struct region_map map = regions_measure(image, labels, count);
    progress_clear();
    if (job->labels.format)
        labels_write(&job->labels, &map, image);
    if (job->wants_table)
        answer_write(&job->tables, regions_table(&map, image));
    if (job->outline)
        regions_outline(&map, image);
    else if (job->picture.format)
        regions_paint(&map, image);
    free(map.regions);
    free(labels);
}

int main(int argc, char **argv)
{
    cli_start("meanshift-segment", help);
    struct job job = {.segment = {.spatial = 8,
                                  .range = 16,
                                  .iterations = 5,
                                  .isa = segment_best_isa(),
                                  .progress = rows_show}};
    options_read(&job, argc, argv);
    struct image image;
    struct error error;
    if (image_read(job.input_path, &image, &error) < 0)
        cli_die(&error);
    if (!job.has_min_area)
        job.segment.min_area =
            MAX(image_pixels(&image) / REGIONS_BY_DEFAULT_MAX, AREA_BY_DEFAULT_MIN);

    struct planes source = planes_from_image(&image, job.space);
    struct planes filtered = segment_filter(&source, &job.segment);
    planes_free(&source);
    progress_clear();
    if (job.filter_only)
        planes_to_image(&filtered, job.space, &image);
    else
        regions_make(&job, &filtered, &image);
    planes_free(&filtered);
    if (job.picture.format)
        picture_write(&job.picture, &image);
    image_free(&image);
    return job.wants_table ? tables_finish(&job.tables, STATUS_COMPLETE)
                           : cli_finish(STATUS_COMPLETE);
}
