/* tbon-predict: adds a model's predictions to rows, or writes the model in another form. */
#include <inttypes.h>

#include "base/io.h"
#include "base/number.h"
#include "base/threads.h"
#include "cli/answer.h"
#include "cli/outfile.h"
#include "learn/cell.h"
#include "learn/export.h"
#include "learn/report.h"

/* clang-format off */
static const char help[] =
    "usage: tbon-predict [OPTION...] MODEL [FILE...]\n"
    "       tbon-predict --export FORM [OPTION...] MODEL\n"
    "Add to each row the prediction of a model that tbon-train made, and its probability.\n\n"
    "  --classes           also add the probability of each class\n"
    "  --export FORM       write the model as lightgbm or dot, or its nodes, curve or scores\n"
    "  --first N           export only the first N trees as dot or nodes\n"
    INPUT_HELP OUTPUT_HELP
    "  -j N                threads\n\n"
    "examples: tbon-predict model.rec new.csv -o predicted.csv\n"
    "          tbon-predict --export curve model.rec | tbon-plot > curve.svg\n";
/* clang-format on */

enum { OPTION_CLASSES = OPTION_OWN, OPTION_EXPORT, OPTION_FIRST };
enum form_name {
    EXPORT_LIGHTGBM,
    EXPORT_DOT,
    EXPORT_NODES,
    EXPORT_CURVE,
    EXPORT_SCORES,
    EXPORT_NONE
};
enum { ROWS_AT_ONCE = 256, QUOTED_MAX = 60 };

/* The values of one feature that are none of its categories. */
struct strangers {
    uint64_t count;
    char first[QUOTED_MAX + 1];
};

struct predictor {
    struct tables tables;
    struct model model;
    bool shows_classes;
    struct column_list added; /* the names of the columns that are added */
    enum column_type prediction_type;

    size_t *sources; /* of each feature in the current input */
    size_t *kept;    /* its columns, but for those that are added again */
    size_t kept_count;
    size_t row_count; /* of the current batch, */
    double *cells;    /* whose features these are, row by row, */
    double *values;   /* and these its predicted numbers or probabilities */
    struct buffer scratch;
    struct strangers *strangers; /* for each feature */
    uint64_t rows_read;
};

static int report_on_schema(void *context, struct schema *schema, struct error *error)
{
    schema->want_state = true;
    if (train_report_merge_head(context, schema->head, error) < 0)
        return error_set(error, "%s: not a model, which is the records that tbon-train writes",
                         schema->origin->file);
    return 0;
}

static int report_rows(void *context, unsigned worker, const struct batch *batch,
                       struct error *error)
{
    (void)worker;
    return train_report_merge_rows(context, batch, error);
}

/* The output of a looped tree has every round, of which only the last is the model. */
static int report_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    (void)mark, (void)error;
    if (((struct train_report *)context)->model.length == 0)
        train_report_clear(context);
    return 0;
}

static void model_load(struct predictor *job, char *path)
{
    struct train_report report = {0};
    struct text_options of_rows = job->tables.input.text;
    struct error error;
    job->tables.input.text = (struct text_options){0};
    tables_read_aside(&job->tables, &path, 1,
                      &(struct consumer){.context = &report,
                                         .schema = report_on_schema,
                                         .rows = report_rows,
                                         .wave = report_wave});
    job->tables.input.text = of_rows;
    if (train_report_model(&report, &job->model, &error) < 0)
        cli_fail("%s: %s", path, error.text);
    train_report_free(&report);
}

static size_t value_count(const struct model *model)
{
    return MAX(model->classes.count, 1);
}

/* Classes that are all whole numbers make a column of integers. */
static void added_declare(struct predictor *job)
{
    const struct map *classes = &job->model.classes;
    struct number number;
    job->prediction_type = classes->count ? COLUMN_INT : COLUMN_FLOAT;
    column_list_add(&job->added, span_of("prediction"));
    if (classes->count)
        column_list_add(&job->added, span_of("probability"));
    for (size_t i = 0; i < classes->count; i++) {
        if (number_parse(map_key(classes, i), &number) != NUMBER_INT)
            job->prediction_type = COLUMN_TEXT;
        job->scratch.length = 0;
        buffer_printf(&job->scratch, "probability_%s", map_key(classes, i).data);
        if (job->shows_classes)
            column_list_add(&job->added, buffer_span(&job->scratch));
    }
}

static int features_find(struct predictor *job, const struct table *table, struct error *error)
{
    for (size_t i = 0; i < job->model.feature_count; i++) {
        if (table_find(table, job->model.features[i].name, &job->sources[i], error) < 0)
            return error_prefix(error, "the model's features do not match");
        if (column_type_is_array(table->fields[job->sources[i]].type))
            return error_set(error, "column %s holds arrays", job->model.features[i].name);
    }
    return 0;
}

static int rows_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct predictor *job = context;
    const struct table *table = &schema->head->tables[0];
    if (features_find(job, table, error) < 0)
        return error_prefix(error, "%s", schema->origin->file);
    struct field *fields = memory_new(table->field_count + job->added.count, sizeof *fields);
    job->kept = memory_resize(job->kept, table->field_count, sizeof *job->kept);
    job->kept_count = 0;
    for (size_t i = 0; i < table->field_count; i++) {
        bool is_added = false;
        for (size_t j = 0; j < job->added.count; j++)
            is_added |= strcmp(table->fields[i].name, job->added.names[j]) == 0;
        schema->projections[i] = PROJECT_ANY;
        if (!is_added) {
            fields[job->kept_count] = table->fields[i];
            job->kept[job->kept_count++] = i;
        }
    }
    for (size_t j = 0; j < job->added.count; j++)
        fields[job->kept_count + j] =
            (struct field){job->added.names[j], j ? COLUMN_FLOAT : job->prediction_type};
    struct writer *writer = tables_writer(&job->tables);
    int status = writer_head(
        writer,
        &(struct head){"", 1,
                       &(struct table){"predictions", job->kept_count + job->added.count, fields}},
        error);
    if (schema->origin->in_tree)
        writer_origin(writer, schema->origin);
    free(fields);
    return status;
}

static unsigned category_find(struct predictor *job, size_t index, struct span name)
{
    struct strangers *strangers = &job->strangers[index];
    unsigned bin = category_bin(&job->model.features[index], name);
    if (bin == 0 && name.length && !word_means_missing(name) && strangers->count++ == 0)
        memcpy(strangers->first, name.data, MIN(name.length, QUOTED_MAX));
    return bin;
}

static int cells_read(struct predictor *job, const struct batch *batch, size_t index,
                      struct error *error)
{
    const struct feature *feature = &job->model.features[index];
    const struct column *column = &batch->columns[job->sources[index]];
    for (size_t row = 0; row < batch->row_count; row++) {
        bool is_word;
        double value = feature_read(batch, column, row, &is_word);
        if (feature->is_categorical) {
            value = category_find(job, index,
                                  is_word || (feature->reads_words && !isnan(value))
                                      ? category_read(column, row, &job->scratch)
                                      : category_of_number(value, &job->scratch));
        } else if (is_word && !word_means_missing(column_text(column, row))) {
            struct span word = column_text(column, row);
            return batch_error(batch, row, error,
                               "column %s: \"%.*s\" is not a number, as it was in training",
                               feature->name, (int)MIN(word.length, QUOTED_MAX), word.data);
        }
        job->cells[row * job->model.feature_count + index] = value;
    }
    return 0;
}

static void slice_predict(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct predictor *job = context;
    for (size_t row = index * ROWS_AT_ONCE; row < MIN(job->row_count, (index + 1) * ROWS_AT_ONCE);
         row++)
        model_predict(&job->model, job->cells + row * job->model.feature_count,
                      job->values + row * value_count(&job->model));
}

static void prediction_put(const struct predictor *job, const double *values, struct builder *added)
{
    const struct map *classes = &job->model.classes;
    size_t best = 0;
    struct number number;
    for (size_t k = 1; k < classes->count; k++)
        best = values[k] > values[best] ? k : best;
    if (job->prediction_type == COLUMN_TEXT)
        builder_text(added, 0, map_key(classes, best));
    else if (job->prediction_type == COLUMN_INT && number_parse(map_key(classes, best), &number))
        builder_int(added, 0, number.integer);
    builder_float(added, classes->count > 0, values[best]);
    for (size_t k = 0; job->shows_classes && k < classes->count; k++)
        builder_float(added, 2 + k, values[k]);
}

static int predictions_write(struct predictor *job, const struct batch *batch, struct error *error)
{
    struct field *fields = memory_new(job->added.count, sizeof *fields);
    for (size_t j = 0; j < job->added.count; j++)
        fields[j] = (struct field){job->added.names[j], j ? COLUMN_FLOAT : job->prediction_type};
    struct builder *added = builder_new(&(struct table){"", job->added.count, fields});
    for (size_t row = 0; row < batch->row_count; row++)
        prediction_put(job, job->values + row * value_count(&job->model), added);
    struct column *columns = memory_new(job->kept_count + job->added.count, sizeof *columns);
    for (size_t i = 0; i < job->kept_count; i++)
        columns[i] = batch->columns[job->kept[i]];
    memcpy(columns + job->kept_count, builder_batch(added).columns,
           job->added.count * sizeof *columns);
    int status = writer_rows(
        tables_writer(&job->tables),
        &(struct batch){0, batch->row_count, columns, batch->origin, batch->place}, error);
    builder_free(added);
    free(columns);
    free(fields);
    return status;
}

static int rows_predict(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    (void)worker;
    struct predictor *job = context;
    job->row_count = batch->row_count;
    job->rows_read += batch->row_count;
    job->cells =
        memory_resize(job->cells, batch->row_count, job->model.feature_count * sizeof *job->cells);
    job->values = memory_resize(job->values, batch->row_count,
                                value_count(&job->model) * sizeof *job->values);
    for (size_t i = 0; i < job->model.feature_count; i++)
        if (cells_read(job, batch, i, error) < 0)
            return -1;
    threads_for((batch->row_count + ROWS_AT_ONCE - 1) / ROWS_AT_ONCE, slice_predict, job);
    return predictions_write(job, batch, error);
}

static int wave_end(void *context, const struct wave_mark *mark, struct error *error)
{
    return writer_wave(tables_writer(&((struct predictor *)context)->tables), mark, error);
}

static void files_predict(struct predictor *job, char *const *paths, size_t path_count)
{
    const char **names = memory_new(job->model.feature_count + 1, sizeof *names);
    for (size_t i = 0; i < job->model.feature_count; i++)
        names[i] = job->model.features[i].name;
    job->sources = memory_new(job->model.feature_count, sizeof *job->sources);
    job->strangers = memory_new(job->model.feature_count, sizeof *job->strangers);
    job->tables.input.prompt = true;
    added_declare(job);
    tables_read(&job->tables, paths, path_count,
                &(struct consumer){.context = job,
                                   .schema = rows_on_schema,
                                   .rows = rows_predict,
                                   .wave = wave_end,
                                   .names = names});
    for (size_t i = 0; i < job->model.feature_count; i++)
        if (job->strangers[i].count)
            cli_warn("column %s: %" PRIu64 " of %" PRIu64 " rows have a category that the model "
                     "lacks, such as \"%s\", which counts as missing",
                     names[i], job->strangers[i].count, job->rows_read, job->strangers[i].first);
    free(job->strangers);
    free(names);
}

static void text_export(const struct predictor *job, enum form_name form, size_t tree_count)
{
    struct buffer text = {0};
    struct error error;
    if (form == EXPORT_LIGHTGBM)
        model_put_lightgbm(&job->model, &text);
    else
        model_put_dot(&job->model, tree_count, &text);
    const char *path = job->tables.output_path;
    int fd = outfile_open(path);
    if (io_write(fd, text.data, text.length) < 0 &&
        error_errno(&error, "%s", path ? path : "stdout"))
        cli_die(&error);
    outfile_commit(fd);
    buffer_free(&text);
}

static void model_export(struct predictor *job, enum form_name form, size_t tree_count)
{
    const struct model *model = &job->model;
    if (form == EXPORT_SCORES && !model->folds)
        cli_fail("the model was trained without --folds");
    if (form == EXPORT_LIGHTGBM || form == EXPORT_DOT)
        text_export(job, form, tree_count);
    else
        answer_write(&job->tables, form == EXPORT_NODES   ? model_nodes_table(model, tree_count)
                                   : form == EXPORT_CURVE ? model_curve_table(model)
                                                          : model_scores_table(model));
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"classes", no_argument, NULL, OPTION_CLASSES},
                                            {"export", required_argument, NULL, OPTION_EXPORT},
                                            {"first", required_argument, NULL, OPTION_FIRST},
                                            INPUT_OPTIONS,
                                            OUTPUT_OPTIONS,
                                            {0}};
    static const char *const forms[] = {"lightgbm", "dot", "nodes", "curve", "scores", NULL};
    cli_start("tbon-predict", help);
    struct predictor job = {0};
    enum form_name form = EXPORT_NONE;
    size_t tree_count = SIZE_MAX;
    for (int option;
         (option = cli_option(argc, argv, INPUT_LETTERS OUTPUT_LETTERS, options)) != -1;) {
        if (option == OPTION_CLASSES)
            job.shows_classes = true;
        else if (option == OPTION_EXPORT)
            form = cli_choice("--export", optarg, forms);
        else if (option == OPTION_FIRST)
            tree_count = (size_t)cli_integer("--first", optarg, 1, INT32_MAX);
        else
            tables_option(&job.tables, option);
    }
    if (optind == argc || (form != EXPORT_NONE && optind + 1 < argc))
        cli_usage(optind == argc ? "name a MODEL" : "--export takes only a MODEL");
    if (tree_count != SIZE_MAX && form != EXPORT_DOT && form != EXPORT_NODES)
        cli_usage("--first goes with --export dot or nodes");
    if (form == EXPORT_NONE && strcmp(argv[optind], "-") == 0 && optind + 1 == argc)
        cli_usage("the model is on stdin, so name a FILE of rows");
    model_load(&job, argv[optind]);
    if (form == EXPORT_NONE)
        files_predict(&job, argv + optind + 1, (size_t)(argc - optind - 1));
    else
        model_export(&job, form, tree_count);
    void *parts[] = {job.sources, job.kept, job.cells, job.values};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
    buffer_free(&job.scratch);
    column_list_free(&job.added);
    model_free(&job.model);
    return tables_finish(&job.tables, STATUS_COMPLETE);
}
