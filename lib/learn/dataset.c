/* Reading rows into blocks, and counting their values on the way. */
#include "learn/dataset.h"

#include "base/hash.h"
#include "base/threads.h"
#include "table/value.h"

enum { QUOTED_MAX = 60 };
#define TARGET_MAX 1e100

static int list_mark(const struct column_list *list, const struct table *table, bool *marks,
                     struct error *error)
{
    for (size_t i = 0, index = 0; i < list->count; i++) {
        if (table_find(table, list->names[i], &index, error) < 0)
            return -1;
        marks[index] = true;
    }
    return 0;
}

static void column_add(struct dataset *dataset, const char *name, bool is_categorical)
{
    column_list_add(&dataset->names, span_of(name));
    for (struct loader *loader = dataset->loaders;
         loader < dataset->loaders + dataset->loader_count; loader++) {
        struct column_profile *column = &loader->profile.columns[loader->profile.column_count++];
        *column = column_profile_new(name);
        column->is_named = dataset->chosen.count || is_categorical;
        column->is_categorical = is_categorical;
    }
}

static int columns_add(struct dataset *dataset, const struct table *table, bool *taken,
                       bool *categorical, struct error *error)
{
    if (list_mark(&dataset->excluded, table, taken, error) < 0 ||
        list_mark(&dataset->categorical, table, categorical, error) < 0)
        return -1;
    taken[dataset->target_source] = true;
    if (dataset->weight_name)
        taken[dataset->weight_source] = true;
    for (size_t i = 0; i < (dataset->chosen.count ? dataset->chosen.count : table->field_count);
         i++) {
        size_t index = i;
        if (dataset->chosen.count && table_find(table, dataset->chosen.names[i], &index, error) < 0)
            return -1;
        if (dataset->chosen.count && index == dataset->target_source)
            return error_usage(error, "the target %s cannot be a feature too",
                               dataset->target_name);
        if (!taken[index])
            column_add(dataset, table->fields[index].name, categorical[index]);
        taken[index] = true;
    }
    return 0;
}

/* The first input settles the columns. Later ones must have them, in any order. */
static int columns_settle(struct dataset *dataset, const struct table *table, struct error *error)
{
    dataset->has_columns = true;
    for (size_t i = 0; i < dataset->loader_count; i++) {
        struct loader *loader = &dataset->loaders[i];
        loader->profile.columns = memory_new(table->field_count, sizeof(struct column_profile));
        loader->profile.target = column_profile_new(table->fields[dataset->target_source].name);
        loader->first_words = memory_new(table->field_count + 1, sizeof(struct error *));
    }
    dataset->sources = memory_new(table->field_count, sizeof *dataset->sources);
    bool *marks = memory_new(2 * table->field_count, sizeof *marks);
    int status = columns_add(dataset, table, marks, marks + table->field_count, error);
    free(marks);
    return status;
}

static int sources_find(struct dataset *dataset, struct schema *schema, struct error *error)
{
    const struct table *table = &schema->head->tables[0];
    if (table_find(table, dataset->target_name, &dataset->target_source, error) < 0 ||
        (dataset->weight_name &&
         table_find(table, dataset->weight_name, &dataset->weight_source, error) < 0) ||
        (!dataset->has_columns && columns_settle(dataset, table, error) < 0))
        return -1;
    if (dataset->weight_name && dataset->weight_source == dataset->target_source)
        return error_usage(error, "the target cannot be the weight too");
    for (size_t i = 0; i < dataset->names.count; i++) {
        if (table_find(table, dataset->names.names[i], &dataset->sources[i], error) < 0)
            return -1;
        schema->projections[dataset->sources[i]] = PROJECT_ANY;
    }
    schema->projections[dataset->target_source] = PROJECT_ANY;
    if (dataset->weight_name)
        schema->projections[dataset->weight_source] = PROJECT_FLOAT;
    for (size_t i = 0; i < table->field_count; i++)
        if (schema->projections[i] != PROJECT_NONE && column_type_is_array(table->fields[i].type))
            return error_set(error, "column %s holds arrays", table->fields[i].name);
    return 0;
}

static int dataset_on_schema(void *context, struct schema *schema, struct error *error)
{
    return sources_find(context, schema, error) < 0
               ? error_prefix(error, "%s", schema->origin->file)
               : 0;
}

static struct train_block *block_with_room(const struct dataset *dataset, unsigned worker)
{
    struct loader *loader = &dataset->loaders[worker];
    if (loader->block_count && loader->blocks[loader->block_count - 1].count < TRAIN_BLOCK_ROWS)
        return &loader->blocks[loader->block_count - 1];
    loader->blocks = memory_grow(loader->blocks, &loader->block_capacity, loader->block_count + 1,
                                 sizeof *loader->blocks);
    struct train_block *block = &loader->blocks[loader->block_count++];
    size_t count = dataset->names.count;
    *block = (struct train_block){
        .loader = worker,
        .cells = memory_new(count + 1, sizeof *block->cells),
        .large = memory_new(count + 1, sizeof *block->large),
        .targets = memory_new(TRAIN_BLOCK_ROWS, sizeof *block->targets),
        .labels = memory_new(TRAIN_BLOCK_ROWS, sizeof *block->labels),
        .weights = dataset->weight_name ? memory_new(TRAIN_BLOCK_ROWS, sizeof(double)) : NULL,
        .hashes = dataset->keeps_hashes ? memory_new(TRAIN_BLOCK_ROWS, sizeof(uint32_t)) : NULL};
    /* One allocation, so that the system gets all of it back when the cells become bins. */
    block->cells[0] = memory_new(MAX(count, 1) * TRAIN_BLOCK_ROWS, sizeof(uint32_t));
    for (size_t i = 1; i < count; i++)
        block->cells[i] = block->cells[0] + i * TRAIN_BLOCK_ROWS;
    return block;
}

/* Some rows of a batch, and where they go. */
struct slice {
    const struct dataset *dataset;
    struct loader *loader;
    const struct batch *batch;
    size_t first, count;
    struct train_block *block;
};

static void first_word_note(const struct slice *slice, size_t column, size_t row, const char *name,
                            struct span word)
{
    struct error **note = &slice->loader->first_words[column];
    if (*note || (column < slice->dataset->names.count && word_means_missing(word)))
        return;
    *note = memory_new(1, sizeof **note);
    batch_error(slice->batch, row, *note, "column %s: \"%.*s\" %s", name,
                (int)MIN(word.length, QUOTED_MAX), word.data,
                text_number_fault(word, batch_marks(slice->batch)));
}

static void hash_add(const struct slice *slice, size_t i, size_t column, uint64_t value)
{
    slice->block->hashes[slice->block->count + i] +=
        (uint32_t)hash_mix(value + (column + 1) * HASH_GOLDEN);
}

/* Returns what stands for the number in its row's hash. */
static uint64_t number_store(struct train_block *block, size_t column, size_t row, double value)
{
    uint32_t cell = block->cells[column][row] = feature_cell_of(value);
    if (!feature_is_large(feature_cell_number(cell)))
        return cell;
    if (!block->large[column])
        block->large[column] = memory_new(TRAIN_BLOCK_ROWS, sizeof(double));
    block->large[column][row] = value;
    return hash_bytes(&value, sizeof value);
}

static void cells_load(const struct slice *slice, size_t index)
{
    const struct column *column = &slice->batch->columns[slice->dataset->sources[index]];
    struct column_profile *profile = &slice->loader->profile.columns[index];
    struct train_block *block = slice->block;
    for (size_t i = 0, row = slice->first; i < slice->count; i++, row++) {
        bool is_word;
        double value = feature_read(slice->batch, column, row, &is_word);
        uint64_t content;
        if (is_word || (profile->is_categorical && !isnan(value))) {
            struct span word = category_read(column, row, &slice->loader->scratch);
            first_word_note(slice, index, row, profile->name, word);
            profile->word_count++;
            block->cells[index][block->count + i] =
                FEATURE_WORD + column_profile_add_word(profile, word, 1, PROFILE_WORDS_MAX);
            content = hash_bytes(word.data, word.length);
        } else {
            content = number_store(block, index, block->count + i, value);
            column_profile_add_feature(profile, value);
        }
        if (block->hashes)
            hash_add(slice, i, index, content);
    }
}

/* NaN for text that is no number. */
static double target_number(const struct slice *slice, const struct column *column, size_t row,
                            bool *is_missing)
{
    struct number number = {.real = NAN};
    enum number_kind kind = column_is_missing(column, row) ? NUMBER_MISSING : NUMBER_FLOAT;
    if (kind != NUMBER_MISSING && column->type == COLUMN_TEXT)
        kind = batch_number(slice->batch, column_text(column, row), PROJECT_FLOAT, &number);
    else if (kind != NUMBER_MISSING)
        number.real = column_double(column, row);
    *is_missing = kind == NUMBER_MISSING || (kind == NUMBER_FLOAT && isnan(number.real));
    return kind == NUMBER_INVALID ? NAN : number.real + 0.0;
}

static int targets_load(const struct slice *slice, struct error *error)
{
    const struct column *column = &slice->batch->columns[slice->dataset->target_source];
    struct column_profile *profile = &slice->loader->profile.target;
    struct train_block *block = slice->block;
    for (size_t i = 0, row = slice->first; i < slice->count; i++, row++) {
        bool is_missing;
        double value = block->targets[block->count + i] =
            target_number(slice, column, row, &is_missing);
        if (is_missing || fabs(value) > TARGET_MAX)
            return batch_error(slice->batch, row, error, "the target %s is %s", profile->name,
                               is_missing ? "missing" : "beyond 1e100");
        struct span word = span_of("");
        if (isnan(value) || profile->words.count <= CLASSES_MAX)
            word = category_read(column, row, &slice->loader->scratch);
        block->labels[block->count + i] =
            (uint16_t)column_profile_add_word(profile, word, 1, CLASSES_MAX);
        profile->word_count += isnan(value) != 0;
        if (isnan(value))
            first_word_note(slice, slice->dataset->names.count, row, profile->name, word);
        else
            column_profile_add_number(profile, value);
        if (block->hashes)
            hash_add(slice, i, slice->dataset->names.count,
                     isnan(value) ? hash_bytes(word.data, word.length)
                                  : hash_bytes(&value, sizeof value));
    }
    return 0;
}

static int weights_load(const struct slice *slice, struct error *error)
{
    struct profile *profile = &slice->loader->profile;
    if (!slice->block->weights) {
        profile->weight_most = 1;
        return 0;
    }
    const struct column *column = &slice->batch->columns[slice->dataset->weight_source];
    for (size_t i = 0, row = slice->first; i < slice->count; i++, row++) {
        double weight = column_is_missing(column, row) ? NAN : column_double(column, row);
        if (!(weight >= 0 && isfinite(weight)))
            return batch_error(slice->batch, row, error, "a weight is a number from 0 up");
        slice->block->weights[slice->block->count + i] = weight;
        profile->weight_most = MAX(profile->weight_most, weight);
    }
    return 0;
}

static int dataset_rows(void *context, unsigned worker, const struct batch *batch,
                        struct error *error)
{
    struct dataset *dataset = context;
    struct slice slice = {.dataset = dataset, .loader = &dataset->loaders[worker], .batch = batch};
    for (; slice.first < batch->row_count; slice.first += slice.count) {
        slice.block = block_with_room(dataset, worker);
        slice.count = MIN(batch->row_count - slice.first, TRAIN_BLOCK_ROWS - slice.block->count);
        if (targets_load(&slice, error) < 0 || weights_load(&slice, error) < 0)
            return -1;
        for (size_t i = 0; i < dataset->names.count; i++)
            cells_load(&slice, i);
        slice.block->count += slice.count;
        slice.loader->profile.row_count += slice.count;
    }
    return 0;
}

struct consumer dataset_consumer(struct dataset *dataset)
{
    const struct column_list *lists[] = {&dataset->chosen, &dataset->excluded,
                                         &dataset->categorical};
    column_list_add(&dataset->given_names, span_of(dataset->target_name));
    if (dataset->weight_name)
        column_list_add(&dataset->given_names, span_of(dataset->weight_name));
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            column_list_add(&dataset->given_names, span_of(lists[list]->names[i]));
    dataset->loader_count = threads_count();
    dataset->loaders = memory_new(dataset->loader_count, sizeof *dataset->loaders);
    return (struct consumer){.context = dataset,
                             .schema = dataset_on_schema,
                             .rows = dataset_rows,
                             .any_order = true,
                             .names = (const char *const *)dataset->given_names.names};
}

int dataset_profile(struct dataset *dataset, struct profile *profile, struct error *error)
{
    struct buffer encoded = {0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < dataset->loader_count; i++) {
        if (dataset->loaders[i].profile.row_count == 0)
            continue;
        encoded.length = 0;
        profile_encode(&dataset->loaders[i].profile, &encoded);
        struct cursor cursor = cursor_of(buffer_span(&encoded));
        status = profile_merge(profile, &cursor, error);
    }
    buffer_free(&encoded);
    return status;
}

const struct error *dataset_first_word(const struct dataset *dataset, size_t column)
{
    for (size_t i = 0;
         dataset->has_columns && column <= dataset->names.count && i < dataset->loader_count; i++)
        if (dataset->loaders[i].first_words[column])
            return dataset->loaders[i].first_words[column];
    return NULL;
}

void block_free_cells(struct train_block *block, size_t column_count)
{
    free(block->cells[0]);
    block->cells[0] = NULL;
    for (size_t i = 0; i < column_count; i++) {
        free(block->large[i]);
        block->large[i] = NULL;
    }
}

static void block_free(struct train_block *block, size_t column_count)
{
    block_free_cells(block, column_count);
    void *parts[] = {block->large,     block->cells,  block->targets, block->labels,
                     block->weights,   block->hashes, block->bins,    block->scores,
                     block->gradients, block->order,  block->ranges};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
}

void dataset_free(struct dataset *dataset)
{
    for (size_t at = 0; at < dataset->loader_count; at++) {
        struct loader *loader = &dataset->loaders[at];
        for (size_t i = 0; i < loader->block_count; i++)
            block_free(&loader->blocks[i], dataset->names.count);
        for (size_t i = 0; loader->first_words && i <= dataset->names.count; i++)
            free(loader->first_words[i]);
        free(loader->first_words);
        free(loader->blocks);
        profile_free(&loader->profile);
        buffer_free(&loader->scratch);
    }
    struct column_list *lists[] = {&dataset->chosen, &dataset->excluded, &dataset->categorical,
                                   &dataset->names, &dataset->given_names};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        column_list_free(lists[i]);
    free(dataset->loaders);
    free(dataset->sources);
}
