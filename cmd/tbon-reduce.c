/* tbon-reduce: mergeable aggregations. */
#include <math.h>
#include <strings.h>

#include "base/budget.h"
#include "cli/derive_options.h"
#include "cli/outfile.h"
#include "cli/role.h"
#include "reduce/reducer.h"

static const char help[] =
    "usage: tbon-reduce [-g COLS] [--where CONDITION]... [OPTION...] OPS [FILE...]\n"
    "Aggregate rows of text or records. The output is valid input to the same command.\n\n"
    "OPS, with commas between them; NAME= before a measure names its column:\n"
    "  count  count:COL  min:COL  max:COL  sum:COL  mean:COL  var:COL  sd:COL\n"
    "  varp:COL  sdp:COL  corr:COL:COL  least:COL  greatest:COL  argmin:COL:BY  argmax:COL:BY\n"
    "  median:COL  p99.9:COL (any percentile)  distinct:COL   from sketches\n"
    "  quantile:COL:0.5  unique:COL                           exact\n"
    "  hosts               the group's hosts, folded\n"
    "  hist:COL:WIDTH      a row for each bin\n"
    "  align:TIME:WIDTH    samples shared out over common intervals\n"
    "or one of these alone:\n"
    "  top:COL:K           the K rows with the largest COL\n"
    "  first:K             the first K rows by --order COL[:desc],...\n"
    "  concat              all rows, in rank order\n"
    "  classes             leaves with identical output\n"
    "  fold                call paths (a;b;c 12) or edges (a -> b) as one graph\n\n"
    "  -g COLS             group by these columns; every row also has _host, _rank and "
    "_file\n" DERIVE_HELP "  --keep COLS         top, first, concat: keep only these columns\n"
    "  --number NAME       top, first: add a column that numbers each group's rows\n"
    "  --sql               a sum of no values is missing, and the missing group is last\n"
    "  --final             write no state, only the finished values\n"
    "  --every N|DURATION  cut raw rows into live waves\n"
    "  --diff              classes: show how each differs from the largest\n"
    "  -j N                use N threads\n" INPUT_HELP REDUCER_HELP OUTPUT_HELP
    "  --to folded|dot     fold: write folded stacks, or Graphviz\n\n"
    "example: tbon-reduce -g path --where 'status >= 500' count,p99:ms app.csv\n";

enum {
    OPTION_EVERY = OPTION_OWN,
    OPTION_DIFF,
    OPTION_ORDER,
    OPTION_KEEP,
    OPTION_NUMBER,
    OPTION_SQL,
    OPTION_FINAL
};

struct request {
    struct tables tables;
    struct plan_request plan;
    bool shows_diff, is_final;
    enum drawing drawing;
};

static enum drawing drawing_named(const char *name)
{
    if (strcasecmp(name, "folded") == 0)
        return DRAWING_FOLDED;
    return strcasecmp(name, "dot") == 0 ? DRAWING_DOT : DRAWING_NONE;
}

static void options_read(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {{"group", required_argument, NULL, 'g'},
                                            {"order", required_argument, NULL, OPTION_ORDER},
                                            {"keep", required_argument, NULL, OPTION_KEEP},
                                            {"number", required_argument, NULL, OPTION_NUMBER},
                                            {"sql", no_argument, NULL, OPTION_SQL},
                                            {"final", no_argument, NULL, OPTION_FINAL},
                                            DERIVE_OPTIONS,
                                            {"every", required_argument, NULL, OPTION_EVERY},
                                            {"diff", no_argument, NULL, OPTION_DIFF},
                                            INPUT_OPTIONS,
                                            REDUCER_OPTIONS,
                                            OUTPUT_OPTIONS,
                                            {0}};
    request->plan.derivation = derivation_new();
    for (int option, group_options = 0;
         (option = cli_option(argc, argv, "g:" INPUT_LETTERS OUTPUT_LETTERS, options)) != -1;) {
        if (option == OPTION_TO && (request->drawing = drawing_named(optarg)) != DRAWING_NONE)
            continue;
        if (option == 'g' && group_options++)
            cli_usage("give -g once, with commas between the columns");
        else if (option == 'g')
            request->plan.groups = optarg;
        else if (option == OPTION_ORDER)
            request->plan.order = optarg;
        else if (option == OPTION_KEEP)
            request->plan.keep = optarg;
        else if (option == OPTION_NUMBER)
            request->plan.number = optarg;
        else if (option == OPTION_SQL)
            request->plan.follows_sql = true;
        else if (option == OPTION_FINAL)
            request->is_final = true;
        else if (option == OPTION_EVERY)
            tables_set_every(&request->tables, optarg);
        else if (option == OPTION_DIFF)
            request->shows_diff = true;
        else if (!derive_option(request->plan.derivation, option))
            tables_option(&request->tables, option);
    }
    if (optind == argc)
        cli_usage("name the OPS, such as count,mean:COL");
    request->plan.ops = argv[optind++];
    const char *path = request->tables.output_path, *ending = path ? strrchr(path, '.') : NULL;
    if (ending && !request->drawing && !request->tables.format_name)
        request->drawing = drawing_named(ending + 1);
    request->tables.text_by_default = request->drawing != DRAWING_NONE;
}

/* The seconds by which this host's clock is ahead of the root's, from tbon-spawn --clocks. */
static double clock_offset(void)
{
    const char *text = getenv("TBON_CLOCK_OFFSET");
    return text && *text ? cli_number("TBON_CLOCK_OFFSET", text, -INFINITY, INFINITY) : 0;
}

static void plan_make(struct reduce_plan *plan, const struct request *request)
{
    struct error error;
    if (plan_parse(plan, &request->plan, &error) < 0 || memory_budget_check(&error) < 0)
        cli_die(&error);
    if (request->shows_diff && plan->shape != OP_CLASSES)
        cli_usage("--diff goes with classes");
    if (request->drawing && plan->shape != OP_FOLD)
        cli_usage("only fold writes folded stacks or dot");
    plan->shows_diff = request->shows_diff;
    if (plan->shape == OP_ALIGN)
        plan->clock_offset = clock_offset();
}

static struct reducer_output output_open(struct request *request)
{
    const char *path = request->tables.output_path;
    if (!request->drawing)
        return (struct reducer_output){.writer = tables_writer(&request->tables),
                                       .is_final = request->is_final};
    return (struct reducer_output){
        .drawing = request->drawing, .fd = outfile_open(path), .name = path ? path : "stdout"};
}

int main(int argc, char **argv)
{
    cli_start("tbon-reduce", help);
    struct request request = {0};
    role_start(&request.tables, ROLE_REDUCER);
    options_read(&request, argc, argv);
    struct reduce_plan plan;
    plan_make(&plan, &request);
    struct reducer_output output = output_open(&request);
    struct reducer *reducer = reducer_new(&plan, output);
    struct consumer consumer = *reducer_consumer(reducer);
    consumer.defers_keys = !request.is_final && role_is_part(&request.tables);
    tables_read(&request.tables, argv + optind, (size_t)(argc - optind), &consumer);
    if (output.drawing)
        outfile_commit(output.fd);
    reducer_free(reducer);
    plan_release(&plan);
    return tables_finish(&request.tables, STATUS_COMPLETE);
}
