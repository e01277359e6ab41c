/* tbon-cat: shows records as text, turns text into records, and checks a stream. */
#include "cli/tables.h"
#include "table/builder.h"
#include "table/layout.h"
#include "table/text_value.h"
#include "table/view.h"

static const char help[] =
    "usage: tbon-cat [OPTION...] [FILE...]\n"
    "Show records or delimited text as csv (a table on a terminal), or convert them.\n\n"
    "  -c COLS             show these columns, by name or number; also _host and _rank\n"
    "  --sort COLS         sort the rows of each wave\n"
    "  --reverse           largest first\n"
    "  --limit K           show at most K rows of each wave\n"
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
    OPTION_WAVES,
    OPTION_EVERY,
    OPTION_COVERAGE,
    OPTION_CHECK,
    OPTION_QUIET,
};

struct cat {
    struct tables tables;
    char *picks, *keys;
    const char **names; /* the picks and then the keys */
    struct view_options view;
    bool waves, coverage, check;

    struct view *shown;
    const struct table *table;      /* of the last offer */
    size_t *numeric, numeric_count; /* its wanted columns that are mostly numbers */
    bool stray_told;
    struct layout layout;
    bool has_state;      /* the last offer */
    bool origins_differ; /* rows of more than one anonymous leaf have come */
    struct builder *marks;
    struct buffer hosts;
};

/* Splits a list at its commas, in place. */
static size_t names_split(const char *option, char *list, const char **names)
{
    size_t count = 0;
    while (list) {
        const char *name = strsep(&list, ",");
        names[count] = name + strspn(name, " ");
        if (!*names[count++])
            cli_usage("%s takes columns with commas between them", option);
    }
    return count;
}

static void options_settle(struct cat *cat)
{
    size_t most = (cat->picks ? strlen(cat->picks) : 0) + (cat->keys ? strlen(cat->keys) : 0) + 3;
    struct view_options *view = &cat->view;
    view->names = cat->names = (const char **)memory_new(most, sizeof *cat->names);
    view->pick_count = names_split("-c", cat->picks, cat->names);
    view->key_count = names_split("--sort", cat->keys, cat->names + view->pick_count);
    cat->tables.input.prompt = !cat->check && !cat->coverage && !view->key_count && !view->reverse;
    cat->tables.input.refuse_empty = cat->check;
}

static bool rows_change(const struct cat *cat)
{
    return cat->picks || cat->keys || cat->view.reverse || cat->view.limit != UINT64_MAX;
}

static void options_read(struct cat *cat, int argc, char **argv)
{
    static const struct option options[] = {{"columns", required_argument, NULL, 'c'},
                                            {"sort", required_argument, NULL, OPTION_SORT},
                                            {"reverse", no_argument, NULL, OPTION_REVERSE},
                                            {"limit", required_argument, NULL, OPTION_LIMIT},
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
            cat->picks = optarg;
        else if (option == OPTION_SORT)
            cat->keys = optarg;
        else if (option == OPTION_LIMIT)
            cat->view.limit = (uint64_t)cli_integer("--limit", optarg, 0, INT64_MAX);
        else if (option == OPTION_EVERY)
            tables_set_every(&cat->tables, optarg);
        else
            tables_option(&cat->tables, option);
        cat->view.reverse |= option == OPTION_REVERSE;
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
}

static void numeric_note(struct cat *cat, const struct offer *offer)
{
    const struct table *table = cat->table = offer->head->tables;
    cat->numeric_count = 0;
    if (!offer->is_text || cat->stray_told || cat->tables.quiet)
        return;
    cat->numeric = memory_resize(cat->numeric, table->field_count, sizeof *cat->numeric);
    for (size_t i = 0; i < table->field_count; i++)
        if (offer->wants[i] && table->fields[i].type != COLUMN_TEXT)
            cat->numeric[cat->numeric_count++] = i;
}

/* Warns of the first value that makes text of a column of numbers. Codes such as 007 pass. */
static void stray_tell(struct cat *cat, const struct batch *batch)
{
    for (size_t i = 0; i < cat->numeric_count && !cat->stray_told; i++) {
        const struct column *column = &batch->columns[cat->numeric[i]];
        for (size_t row = 0; column->type == COLUMN_TEXT && row < batch->row_count; row++) {
            struct span text = column_text(column, row);
            struct number number;
            struct error warning;
            if (batch_number(batch, text, WANT_FLOAT, &number) != NUMBER_INVALID)
                continue;
            batch_error(batch, row, &warning, "column %s is kept as text: \"%.*s\" %s",
                        cat->table->fields[cat->numeric[i]].name, (int)MIN(text.length, 60),
                        text.data,
                        text_number_fault(text, ((const struct place *)batch->place)->marks));
            cli_warn("%s", warning.text);
            cat->stray_told = true;
            break;
        }
    }
}

/* Leaves must agree on their rows, unless there is state, whose maker is the judge of that. */
static int whole_offer(void *context, struct offer *offer, struct error *error)
{
    struct cat *cat = context;
    const struct table *table = &offer->head->tables[0];
    cat->has_state = offer->head->table_count > 1;
    offer->want_both = true;
    offer->keep_waves = cat->has_state;
    for (size_t i = 0; !cat->has_state && i < table->field_count; i++)
        offer->wants[i] = WANT_ANY;
    numeric_note(cat, offer);
    return layout_offer(&cat->layout, table, error);
}

static int whole_rows(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    (void)worker;
    struct cat *cat = context;
    stray_tell(cat, batch);
    return cat->has_state || batch->row_count == 0 ? 0 : layout_fit(&cat->layout, batch, error);
}

static int fault_ignore(void *context, const char *reason, struct error *error)
{
    (void)context, (void)reason, (void)error;
    return 0;
}

/* In a tree, rows from several FILEs are all this leaf's, and the node above will say so. */
static int copy_offer(void *context, struct offer *offer, struct error *error)
{
    struct cat *cat = context;
    cat->origins_differ |= offer->origin->rank > 0 && !getenv("TBON_RANK");
    if (offer->origin->in_tree || cat->origins_differ)
        writer_origin(cat->tables.writer, offer->origin);
    if (whole_offer(cat, offer, error) < 0)
        return -1;
    return writer_head(cat->tables.writer, offer->head, error);
}

static int copy_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    struct cat *cat = context;
    if (whole_rows(cat, worker, batch, error) < 0)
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

static int coverage_offer(void *context, struct offer *offer, struct error *error)
{
    (void)context, (void)error;
    offer->want_state = offer->head->table_count > 1;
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
                                         .offer = coverage_offer,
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
        .context = cat, .offer = whole_offer, .rows = whole_rows, .fault = fault_ignore};
    tables_read(&cat->tables, paths, count, &consumer);
}

static void stream_copy(struct cat *cat, char *const *paths, size_t count)
{
    tables_read(&cat->tables, paths, count,
                &(struct consumer){.context = cat,
                                   .offer = copy_offer,
                                   .rows = copy_rows,
                                   .wave = copy_wave,
                                   .fault = copy_fault});
}

static int shown_offer(void *context, struct offer *offer, struct error *error)
{
    struct cat *cat = context;
    int status = view_offer(cat->shown, offer, error);
    numeric_note(cat, offer);
    return status;
}

static int shown_rows(void *context, unsigned worker, const struct batch *batch,
                      struct error *error)
{
    struct cat *cat = context;
    stray_tell(cat, batch);
    return view_rows(cat->shown, worker, batch, error);
}

static int shown_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    return view_wave(((struct cat *)context)->shown, mark, error);
}

static void values_show(struct cat *cat, char *const *paths, size_t count)
{
    cat->shown = view_new(&cat->view, cat->tables.writer);
    if (cat->waves)
        writer_set_series(cat->tables.writer);
    tables_read(&cat->tables, paths, count,
                &(struct consumer){.context = cat,
                                   .offer = shown_offer,
                                   .rows = shown_rows,
                                   .wave = shown_wave,
                                   .names = cat->names});
    view_free(cat->shown);
}

int main(int argc, char **argv)
{
    cli_start("tbon-cat", help);
    struct cat cat = {.tables.text_by_default = true, .view.limit = UINT64_MAX};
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
    free((void *)cat.names);
    return tables_finish(&cat.tables, STATUS_COMPLETE);
}
