/* tbon-plot: an SVG picture of whatever result it is given. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/io.h"
#include "cli/outfile.h"
#include "cli/tables.h"
#include "plot/input.h"

/* clang-format off */
static const char help[] =
    "usage: tbon-plot [OPTION...] [FILE...]\n"
    "Draw a result as SVG. Its columns say what it is: peaks, labelled points, a histogram, a\n"
    "series of waves, a tree's --stats, a placement, scalability, or any other table.\n\n"
    "  --kind KIND         peaks, points, hist, lines, bars, tree, placement, scaling, decisions\n"
    "  --x COL             the column that goes across\n"
    "  --y COLS            those that go up; in a tree, the shade; in a placement, the load\n"
    "  -g COLS             a colour for each group of rows\n"
    "  --log x|y|xy        logarithmic axes\n"
    "  --capacity C        where a placement has its line\n"
    "  --title TEXT        also --x-title and --y-title\n"
    "  --size WxH          in pixels (default 800x560); the page grows down if it must\n"
    INPUT_HELP
    "  -o FILE             write to FILE\n\n"
    "example: meanshift -b 50 points.csv | tbon-plot > peaks.svg\n";
/* clang-format on */

enum {
    OPTION_KIND = OPTION_OWN,
    OPTION_X,
    OPTION_Y,
    OPTION_LOG,
    OPTION_CAPACITY,
    OPTION_TITLE,
    OPTION_X_TITLE,
    OPTION_Y_TITLE,
    OPTION_SIZE,
};

enum { WIDTH_MIN = 320, HEIGHT_MIN = 200, SIDE_MAX = 10000 };

static void size_read(struct plot_options *plot, char *text)
{
    char *cross = strpbrk(text, "xX");
    if (!cross)
        cli_usage("--size takes a width and a height, such as 800x560, not '%s'", text);
    *cross = '\0';
    plot->width = (double)cli_integer("the width of --size", text, WIDTH_MIN, SIDE_MAX);
    plot->height = (double)cli_integer("the height of --size", cross + 1, HEIGHT_MIN, SIDE_MAX);
}

static void log_read(struct plot_options *plot, const char *text)
{
    if (!strpbrk(text, "xy") || text[strspn(text, "xy,")])
        cli_usage("--log takes x, y or xy, not '%s'", text);
    plot->log_x = plot->log_x || strchr(text, 'x');
    plot->log_y = plot->log_y || strchr(text, 'y');
}

static const char *path_check(const char *path)
{
    static const char *const others[] = {".png", ".jpg", ".jpeg", ".pdf", ".eps", ".csv", ".rec"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(others); i++)
        if (strcasecmp(ending, others[i]) == 0)
            cli_usage("the picture is SVG, not %s; rsvg-convert makes other formats of it",
                      ending + 1);
    return path;
}

static bool plot_option(struct plot_options *plot, int option)
{
    switch (option) {
    case OPTION_KIND:
        plot->kind = plot_kind_find(optarg);
        if (!plot->kind)
            cli_usage("--kind takes peaks, points, hist, lines, bars, tree, placement, scaling or "
                      "decisions, "
                      "not '%s'",
                      optarg);
        break;
    case OPTION_X:
        plot->x = optarg;
        break;
    case OPTION_Y:
        plot->y = optarg;
        break;
    case 'g':
        plot->groups = optarg;
        break;
    case OPTION_LOG:
        log_read(plot, optarg);
        break;
    case OPTION_CAPACITY:
        plot->capacity = cli_number("--capacity", optarg, 1e-100, 1e100);
        break;
    case OPTION_TITLE:
        plot->title = optarg;
        break;
    case OPTION_X_TITLE:
        plot->x_title = optarg;
        break;
    case OPTION_Y_TITLE:
        plot->y_title = optarg;
        break;
    case OPTION_SIZE:
        size_read(plot, optarg);
        break;
    default:
        return false;
    }
    return true;
}

static void file_write(const char *path, struct span bytes)
{
    int fd = outfile_open(path);
    if (io_write(fd, bytes.data, bytes.length) < 0)
        cli_fail("%s: %s", path ? path : "stdout", strerror(errno));
    outfile_commit(fd);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"kind", required_argument, NULL, OPTION_KIND},
                                            {"x", required_argument, NULL, OPTION_X},
                                            {"y", required_argument, NULL, OPTION_Y},
                                            {"group", required_argument, NULL, 'g'},
                                            {"log", required_argument, NULL, OPTION_LOG},
                                            {"capacity", required_argument, NULL, OPTION_CAPACITY},
                                            {"title", required_argument, NULL, OPTION_TITLE},
                                            {"x-title", required_argument, NULL, OPTION_X_TITLE},
                                            {"y-title", required_argument, NULL, OPTION_Y_TITLE},
                                            {"size", required_argument, NULL, OPTION_SIZE},
                                            {"output", required_argument, NULL, 'o'},
                                            INPUT_OPTIONS,
                                            {0}};
    cli_start("tbon-plot", help);
    struct plot_options plot = {.width = 800, .height = 560};
    struct tables tables = {0};
    const char *path = NULL;
    for (int option; (option = cli_option(argc, argv, "g:o:" INPUT_LETTERS, options)) != -1;)
        if (option == 'o')
            path = path_check(optarg);
        else if (!plot_option(&plot, option))
            tables_option(&tables, option);

    struct plot_input input = {0};
    struct consumer consumer = plot_input_consumer(&input);
    tables_read(&tables, argv + optind, (size_t)(argc - optind), &consumer);
    plot_input_close(&input);
    char caveat[100];
    snprintf(caveat, sizeof caveat, "Partial: %s%" PRIu64 " of %" PRIu64 " leaves are missing.",
             tables.missing.waves > 1 ? "up to " : "", tables.missing.leaves,
             tables.missing.of_leaves);
    input.extras.caveat = tables.partial ? caveat : NULL;

    struct buffer svg = {0};
    struct error error;
    if (plot_write(&input.sheet, &plot, &input.extras, &svg, &error) < 0)
        cli_die(&error);
    file_write(path, buffer_span(&svg));
    buffer_free(&svg);
    plot_input_free(&input);
    return tables_finish(&tables, STATUS_COMPLETE);
}
