/* tbon-cat: shows records as text, turns text into records, and checks a stream. */
#include <inttypes.h>

#include "cli/derive_options.h"
#include "cli/role.h"
#include "cli/tables.h"
#include "output/view.h"
#include "table/builder.h"
#include "table/columns.h"
#include "table/layout.h"
#include "table/value.h"

static const char help[] =
    "usage: tbon-cat [OPTION...] [FILE...]\n"
    "Show records or delimited text as csv (a table on a terminal), or convert them.\n\n"
    "  -c COLS             show these columns, by name or number; also _host, _rank, "
    "_file\n" DERIVE_HELP
    "  --select LIST, --order LIST   the columns and the order, as SQL has them\n"
    "  --sort COLS         sort the rows of each wave\n"
    "  --reverse           largest first\n"
    "  --limit K           show at most K rows of each wave\n"
    "  --offset N          after passing over N\n"
    "  --stop              stop reading text at the limit\n"
    "  --partial           write records that the same command merges\n"
    "  --label COL         in --to prom, a label even if it holds numbers\n"
    "  --waves             begin each row with wave,leaves, as for a live stream\n"
    "  --every N|DURATION  cut the rows into live waves\n"
    "  --coverage          show wave,leaves,missing for each wave, and no rows\n"
    "  --check             show nothing; only the exit status tells\n"
    "  --quiet             do not name missing leaves, or warn of values kept as text\n" INPUT_HELP
        REDUCER_HELP OUTPUT_HELP "\n"
    "example: tbon-reduce -g path count log.csv | tbon-cat --sort count --reverse --limit 10\n";

enum {
    OPTION_SORT = OPTION_OWN,
    OPTION_REVERSE,
    OPTION_LIMIT,
    OPTION_OFFSET,
    OPTION_STOP,
    OPTION_LABEL,
    OPTION_PARTIAL,
    OPTION_WAVES,
    OPTION_EVERY,
    OPTION_COVERAGE,
    OPTION_CHECK,
    OPTION_QUIET,
};

struct cat {
    struct tables tables;
    const char *columns, *keys;
    struct column_list names; /* the columns and then the keys */
    struct column_list labels;
    struct view_options options;
    struct derivation *derivation;
    struct sort_direction *order;
    struct buffer maker; /* of the records that --partial writes */
    bool waves, coverage, check, selects, stops, partial;
    bool computes; /* a second run would change the rows again */

    struct view *view;
    const struct table *table;      /* of the current input */
    size_t *numeric, numeric_count; /* its projected columns that are mostly numbers */
    bool has_warned;
    bool is_text;
    struct layout layout;
    bool has_state;      /* the current input has state tables */
    bool origins_differ; /* rows of more than one anonymous leaf have come */
    struct builder *marks;
    struct buffer hosts;
};

static void order_settle(struct cat *cat)
{
    struct view_options *view = &cat->options;
    const struct expr_list *order = derivation_order(cat->derivation);
    if ((order->count || cat->partial) && (cat->names.count || view->reverse))
        cli_usage("--order and --partial go with --select, not with -c, --sort or --reverse");
    view->order = cat->order = memory_new(order->count, sizeof *cat->order);
    view->order_count = order->count;
    for (size_t i = 0; i < order->count; i++)
        cat->order[i] =
            (struct sort_direction){order->items[i].descending, order->items[i].missing_first};
    buffer_put_text(&cat->maker, "tbon-cat --partial");
    derivation_put_identity(cat->derivation, &cat->maker);
    buffer_printf(&cat->maker, " --limit %" PRIu64 " --offset %" PRIu64, view->limit, view->offset);
    view->maker = cat->partial ? buffer_string(&cat->maker) : NULL;
    cat->tables.text_by_default = !cat->partial;
}

static void options_settle(struct cat *cat)
{
    struct view_options *view = &cat->options;
    struct error error;
    if (column_list_parse(&cat->names, "-c", cat->columns, &error) < 0)
        cli_die(&error);
    view->column_count = cat->names.count;
    if (column_list_parse(&cat->names, "--sort", cat->keys, &error) < 0)
        cli_die(&error);
    view->key_count = cat->names.count - view->column_count;
    view->names = (const char *const *)cat->names.names;
    order_settle(cat);
    cat->tables.input.prompt =
        !cat->check && !cat->coverage && !view->key_count && !view->order_count && !view->reverse;
    cat->tables.input.refuse_empty = cat->check;
}

static bool rows_change(const struct cat *cat)
{
    return cat->columns || cat->keys || cat->options.reverse || cat->options.limit != UINT64_MAX ||
           cat->options.offset || cat->partial || !derivation_is_empty(cat->derivation);
}

static void options_read(struct cat *cat, int argc, char **argv)
{
    static const struct option options[] = {
        {"columns", required_argument, NULL, 'c'},
        {"sort", required_argument, NULL, OPTION_SORT},
        {"reverse", no_argument, NULL, OPTION_REVERSE},
        {"limit", required_argument, NULL, OPTION_LIMIT},
        {"offset", required_argument, NULL, OPTION_OFFSET},
        {"label", required_argument, NULL, OPTION_LABEL},
        {"stop", no_argument, NULL, OPTION_STOP},
        {"partial", no_argument, NULL, OPTION_PARTIAL},
        {"select", required_argument, NULL, OPTION_DERIVE + DERIVE_SELECT},
        {"order", required_argument, NULL, OPTION_DERIVE + DERIVE_ORDER},
        DERIVE_OPTIONS,
        {"waves", no_argument, NULL, OPTION_WAVES},
        {"every", required_argument, NULL, OPTION_EVERY},
        {"coverage", no_argument, NULL, OPTION_COVERAGE},
        {"check", no_argument, NULL, OPTION_CHECK},
        {"quiet", no_argument, NULL, OPTION_QUIET},
        INPUT_OPTIONS,
        REDUCER_OPTIONS,
        OUTPUT_OPTIONS,
        {0}};
    for (int option;
         (option = cli_option(argc, argv, "c:" INPUT_LETTERS OUTPUT_LETTERS, options)) != -1;) {
        if (option == 'c')
            cat->columns = optarg;
        else if (option == OPTION_SORT)
            cat->keys = optarg;
        else if (option == OPTION_LIMIT)
            cat->options.limit = (uint64_t)cli_integer("--limit", optarg, 0, INT64_MAX);
        else if (option == OPTION_LABEL)
            column_list_add(&cat->labels, span_of(optarg));
        else if (option == OPTION_OFFSET)
            cat->options.offset = (uint64_t)cli_integer("--offset", optarg, 0, INT64_MAX);
        else if (option == OPTION_EVERY)
            tables_set_every(&cat->tables, optarg);
        else if (!derive_option(cat->derivation, option))
            tables_option(&cat->tables, option);
        cat->selects |= option == OPTION_DERIVE + DERIVE_SELECT;
        cat->computes |=
            option >= OPTION_DERIVE + DERIVE_SET && option <= OPTION_DERIVE + DERIVE_SELECT;
        cat->stops |= option == OPTION_STOP;
        cat->partial |= option == OPTION_PARTIAL;
        cat->options.reverse |= option == OPTION_REVERSE;
        cat->waves |= option == OPTION_WAVES;
        cat->coverage |= option == OPTION_COVERAGE;
        cat->check |= option == OPTION_CHECK;
        cat->tables.quiet |= option == OPTION_QUIET;
    }
    if (cat->coverage + cat->check + rows_change(cat) > 1)
        cli_usage("--coverage and --check go neither together nor with options that pick rows");
    if (cat->check && cat->tables.output_path)
        cli_usage("--check writes nothing, so -o has no use");
    options_settle(cat);
    if ((cat->computes || cat->options.offset) && !cat->partial && role_repeats(&cat->tables))
        cli_usage("in a reducer, --set, --select, --join and --offset would apply again at each "
                  "level; add --partial, or move them to the command or after tbon-spawn");
}

static void numeric_columns_find(struct cat *cat, const struct schema *schema)
{
    const struct table *table = cat->table = schema->head->tables;
    cat->numeric_count = 0;
    if (!schema->is_text || cat->has_warned || cat->tables.quiet || cat->selects)
        return;
    cat->numeric = memory_resize(cat->numeric, table->field_count, sizeof *cat->numeric);
    for (size_t i = 0; i < table->field_count; i++)
        if (schema->projections[i] && table->fields[i].type != COLUMN_TEXT)
            cat->numeric[cat->numeric_count++] = i;
}

/* Warns of the first value that makes text of a column of numbers. Codes such as 007 pass. */
static void stray_text_warn(struct cat *cat, const struct batch *batch)
{
    for (size_t i = 0; i < cat->numeric_count && !cat->has_warned; i++) {
        const struct column *column = &batch->columns[cat->numeric[i]];
        for (size_t row = 0; column->type == COLUMN_TEXT && row < batch->row_count; row++) {
            struct span text = column_text(column, row);
            struct number number;
            struct error warning;
            if (batch_number(batch, text, PROJECT_FLOAT, &number) != NUMBER_INVALID)
                continue;
            batch_error(batch, row, &warning, "column %s is kept as text: \"%.*s\" %s",
                        cat->table->fields[cat->numeric[i]].name, (int)MIN(text.length, 60),
                        text.data, text_number_fault(text, batch_marks(batch)));
            cli_warn("%s", warning.text);
            cat->has_warned = true;
            break;
        }
    }
}

/* Leaves must have the same columns, unless they have state, which its own reducer checks. */
static int checked_on_schema(void *context, struct schema *schema, struct error *error)
{
    (void)error;
    struct cat *cat = context;
    const struct table *table = &schema->head->tables[0];
    cat->has_state = schema->head->table_count > 1;
    schema->want_both = true;
    schema->keep_waves = cat->has_state;
    for (size_t i = 0; !cat->has_state && i < table->field_count; i++)
        schema->projections[i] = PROJECT_ANY;
    numeric_columns_find(cat, schema);
    layout_set_input(&cat->layout, table);
    return 0;
}

static int checked_rows(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    (void)worker;
    struct cat *cat = context;
    stray_text_warn(cat, batch);
    return cat->has_state || batch->row_count == 0 ? 0 : layout_fit(&cat->layout, batch, error);
}

static int fault_ignore(void *context, const char *reason, struct error *error)
{
    (void)context, (void)reason, (void)error;
    return 0;
}

/* In a tree, rows from several FILEs are all this leaf's, and the node above will say so. */
static int copy_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct cat *cat = context;
    cat->origins_differ |= schema->origin->rank > 0 && !getenv("TBON_RANK");
    if (schema->origin->in_tree || cat->origins_differ)
        writer_origin(cat->tables.writer, schema->origin);
    if (checked_on_schema(cat, schema, error) < 0)
        return -1;
    return writer_head(cat->tables.writer, schema->head, error);
}

static int copy_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    struct cat *cat = context;
    if (checked_rows(cat, worker, batch, error) < 0)
        return -1;
    return writer_rows(cat->tables.writer, batch, error);
}

static int copy_fault(void *context, const char *reason, struct error *error)
{
    return writer_fault(((struct cat *)context)->tables.writer, reason, error);
}

static int copy_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    return writer_wave(((struct cat *)context)->tables.writer, mark, error);
}

static int coverage_on_schema(void *context, struct schema *schema, struct error *error)
{
    (void)context, (void)error;
    schema->want_state = schema->head->table_count > 1;
    return 0;
}

static int coverage_rows(void *context, unsigned worker, const struct batch *batch,
                         struct error *error)
{
    (void)context, (void)worker, (void)batch, (void)error;
    return 0;
}

static int coverage_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct cat *cat = context;
    cat->hosts.length = 0;
    if (mark->missing_hosts)
        tables_put_hosts(mark->missing_hosts, &cat->hosts);
    builder_clear(cat->marks);
    builder_int(cat->marks, 0, (int64_t)mark->number);
    builder_int(cat->marks, 1, (int64_t)mark->leaf_count);
    builder_text(cat->marks, 2, buffer_span(&cat->hosts));
    struct batch batch = builder_batch(cat->marks);
    return writer_rows(cat->tables.writer, &batch, error);
}

static void coverage_show(struct cat *cat, char *const *paths, size_t count)
{
    static const struct field fields[] = {
        {"wave", COLUMN_INT}, {"leaves", COLUMN_INT}, {"missing", COLUMN_TEXT}};
    static const struct table table = {"coverage", COUNT_OF(fields), fields};
    struct error error;
    if (writer_head(tables_writer(&cat->tables), &(struct head){"", 1, &table}, &error) < 0)
        cli_die(&error);
    cat->marks = builder_new(&table);
    tables_read_aside(&cat->tables, paths, count,
                      &(struct consumer){.context = cat,
                                         .schema = coverage_on_schema,
                                         .rows = coverage_rows,
                                         .wave = coverage_wave,
                                         .fault = fault_ignore,
                                         .any_order = true});
    builder_free(cat->marks);
    buffer_free(&cat->hosts);
}

static void stream_check(struct cat *cat, char *const *paths, size_t count)
{
    struct consumer consumer = {
        .context = cat, .schema = checked_on_schema, .rows = checked_rows, .fault = fault_ignore};
    tables_read(&cat->tables, paths, count, &consumer);
}

static void stream_copy(struct cat *cat, char *const *paths, size_t count)
{
    tables_read(&cat->tables, paths, count,
                &(struct consumer){.context = cat,
                                   .schema = copy_on_schema,
                                   .rows = copy_rows,
                                   .wave = copy_wave,
                                   .fault = copy_fault});
}

static int values_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct cat *cat = context;
    cat->is_text = schema->is_text;
    int status = view_on_schema(cat->view, schema, error);
    numeric_columns_find(cat, schema);
    return status;
}

static int values_rows(void *context, unsigned worker, const struct batch *batch,
                       struct error *error)
{
    struct cat *cat = context;
    stray_text_warn(cat, batch);
    if (view_rows(cat->view, worker, batch, error) < 0)
        return -1;
    if (cat->stops && cat->is_text && !cat->tables.live && view_is_full(cat->view))
        exit(tables_finish(&cat->tables, STATUS_COMPLETE));
    return 0;
}

static bool input_is_raw(void *context, const struct schema *schema)
{
    struct cat *cat = context;
    bool is_raw = strcmp(schema->head->maker, buffer_string(&cat->maker)) != 0;
    cat->options.merges |= !is_raw;
    return is_raw;
}

static int values_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    return view_wave(((struct cat *)context)->view, mark, error);
}

/*
 * Parts hold text, so that leaves never differ in their types. Only output that has types needs
 * numbers to be found in it again.
 */
static void values_show(struct cat *cat, char *const *paths, size_t count)
{
    enum format format = tables_format(&cat->tables, cat->tables.output_fd);
    cat->options.as_written =
        cat->partial || (cat->selects && (format == FORMAT_CSV || format == FORMAT_TSV));
    for (size_t i = 0; i < cat->labels.count; i++)
        writer_add_key(cat->tables.writer, cat->labels.names[i]);
    derivation_retype_own(cat->derivation);
    cat->view = view_new(&cat->options, cat->tables.writer);
    if (cat->waves)
        writer_set_series(cat->tables.writer);
    struct consumer consumer = {.context = cat,
                                .schema = values_on_schema,
                                .rows = values_rows,
                                .wave = values_wave,
                                .names = cat->options.names,
                                .defers_keys = cat->partial && role_is_part(&cat->tables)};
    tables_read(&cat->tables, paths, count,
                derivation_consumer(cat->derivation, &consumer, input_is_raw));
    view_free(cat->view);
}

int main(int argc, char **argv)
{
    cli_start("tbon-cat", help);
    struct cat cat = {.tables.text_by_default = true,
                      .options.limit = UINT64_MAX,
                      .derivation = derivation_new()};
    role_start(&cat.tables, ROLE_WRITER);
    options_read(&cat, argc, argv);
    char *const *paths = argv + optind;
    size_t count = (size_t)(argc - optind);
    if (cat.check)
        stream_check(&cat, paths, count);
    else if (cat.coverage)
        coverage_show(&cat, paths, count);
    else if (writer_keeps_state(tables_writer(&cat.tables)) && !rows_change(&cat))
        stream_copy(&cat, paths, count);
    else
        values_show(&cat, paths, count);
    layout_free(&cat.layout);
    free(cat.numeric);
    free(cat.order);
    buffer_free(&cat.maker);
    derivation_free(cat.derivation);
    column_list_free(&cat.names);
    column_list_free(&cat.labels);
    return tables_finish(&cat.tables, STATUS_COMPLETE);
}
