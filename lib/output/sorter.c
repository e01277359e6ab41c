/*
 * An external merge sort. A row is held as an entry: the lengths of its key and its values, the
 * key, which ends with the row's number, and the values.
 */
#include "output/sorter.h"

#include <unistd.h>

#include "base/budget.h"
#include "base/cursor.h"
#include "base/io.h"
#include "base/radix.h"
#include "output/sort_keys.h"
#include "table/sort.h"

enum {
    ROWS_AT_ONCE = 4096,
    SPARE_ROWS = 1 << 12,
    BLOCK_BYTES = 1 << 16,
    TYPE_BITS = 3,
    RADIX_ROWS_MIN = 64,
    RADIX_BYTES_MAX = 64,
    ENTRY_HEAD = 2 * sizeof(uint32_t),
    ENTRY_OVERHEAD = 2 * sizeof(struct radix_item),
};

/* Sorted entries in the file, and while merging, those that were read ahead. */
struct run {
    uint64_t offset, end;
    uint64_t edition;
    struct buffer ahead;
    size_t taken;
};

struct sorter {
    struct sorter_options options;
    struct table *table;
    struct key_evidence *evidence;
    uint64_t edition;    /* counts the changes of evidence that make older keys wrong */
    uint64_t first_cut;  /* the edition, plus 1, in which rows past the limit were first dropped */
    uint64_t row_count;  /* of all that came */
    struct cells *cells; /* rows on their way out, in the types that hold every value */
    struct column *columns;

    struct buffer entries, bound, scratch; /* a key past `bound`, if set, is not within the limit */
    size_t entry_count;
    uint64_t entries_edition; /* of the oldest key in them */

    int fd;
    uint64_t file_length;
    struct run *runs;
    size_t run_count;
};

struct sorter *sorter_new(const struct table *table, const struct sorter_options *options)
{
    struct sorter *sorter = memory_new(1, sizeof *sorter);
    sorter->options = *options;
    sorter->table = table_copy(table);
    sorter->evidence = memory_new(options->key_count, sizeof *sorter->evidence);
    sorter->cells = memory_new(table->field_count, sizeof *sorter->cells);
    sorter->columns = memory_new(table->field_count, sizeof *sorter->columns);
    sorter->fd = -1;
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    if (!sorter)
        return;
    for (size_t i = 0; i < sorter->options.key_count; i++)
        cells_free(&sorter->evidence[i].witnesses);
    for (size_t i = 0; i < sorter->table->field_count; i++)
        cells_free(&sorter->cells[i]);
    for (size_t i = 0; i < sorter->run_count; i++)
        buffer_free(&sorter->runs[i].ahead);
    if (sorter->fd >= 0)
        close(sorter->fd);
    buffer_free(&sorter->entries);
    buffer_free(&sorter->bound);
    buffer_free(&sorter->scratch);
    free(sorter->runs);
    free(sorter->evidence);
    free(sorter->cells);
    free(sorter->columns);
    free(sorter->table);
    free(sorter);
}

static struct span entry_key(const char *entry)
{
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    return (struct span){entry + ENTRY_HEAD, length};
}

static size_t entry_size(const char *entry)
{
    uint32_t lengths[2];
    memcpy(lengths, entry, sizeof lengths);
    return ENTRY_HEAD + (size_t)lengths[0] + lengths[1];
}

static void value_put(const struct column *column, size_t row, struct buffer *out)
{
    size_t width = column_type_width(column->type);
    bool is_missing = column_is_missing(column, row);
    /* One byte holds the type and the spelling. */
    unsigned form = column->type | (unsigned)column_spelling(column, row) << TYPE_BITS;
    buffer_put_u8(out, is_missing ? 0 : (uint8_t)form);
    if (is_missing)
        return;
    bool single = column_type_is_number(column->type);
    size_t first = single ? row : column->offsets[row];
    size_t count = single ? 1 : column->offsets[row + 1] - first;
    buffer_put_span(out,
                    (struct span){(const char *)column->values + first * width, count * width});
}

/* Appends an entry's values to the cells. */
static void entry_unpack(struct sorter *sorter, const char *entry)
{
    size_t skipped = ENTRY_HEAD + entry_key(entry).length;
    struct cursor cursor = cursor_of((struct span){entry + skipped, entry_size(entry) - skipped});
    for (struct cells *cells = sorter->cells; cursor.left; cells++) {
        uint8_t form = cursor_u8(&cursor), spelling = form >> TYPE_BITS;
        enum column_type type = form & ((1U << TYPE_BITS) - 1);
        if (!type) {
            cells_put_missing(cells);
            continue;
        }
        struct span bytes = cursor_span(&cursor);
        uint32_t offsets[2] = {0, (uint32_t)(bytes.length / column_type_width(type))};
        if (type == cells->type) {
            cells_spell(cells, cells->count, spelling);
            cells_put(cells, bytes.data, offsets[1]);
            continue;
        }
        sorter->scratch.length = 0;
        buffer_put(&sorter->scratch, bytes.data, bytes.length);
        struct column value = {type, .values = sorter->scratch.data, .offsets = offsets,
                               .spellings = &spelling};
        cells_append(cells, &value, 0, 1);
    }
}

/* The unpacked rows, which last until the next are unpacked. */
static struct batch cells_take(struct sorter *sorter, size_t count)
{
    for (size_t i = 0; i < sorter->table->field_count; i++) {
        struct cells *cells = &sorter->cells[i];
        sorter->columns[i] = cells_column(cells);
        cells_reset(cells, cells->type);
    }
    return (struct batch){.row_count = count, .columns = sorter->columns};
}

/* `number` is the end of the key, as it is stored. */
static void entry_add(struct sorter *sorter, const struct batch *batch, size_t row, uint64_t number)
{
    const struct sorter_options *options = &sorter->options;
    struct buffer *out = &sorter->entries;
    size_t start = out->length, first_key = sorter->table->field_count - options->key_count;
    buffer_put_u64(out, 0);
    for (size_t i = 0; i < options->key_count; i++) {
        bool was_versions = key_is_versions(&sorter->evidence[i]);
        sort_key_put(&batch->columns[first_key + i], row, options->directions[i], options->is_sql,
                     &sorter->evidence[i], out);
        sorter->edition += was_versions != key_is_versions(&sorter->evidence[i]);
    }
    buffer_put_u64(out, number);
    struct span key = {out->data + start + ENTRY_HEAD, out->length - start - ENTRY_HEAD};
    if (sorter->bound.length && sorter->entries_edition == sorter->edition &&
        span_compare(key, buffer_span(&sorter->bound)) > 0) {
        out->length = start;
        return;
    }
    for (size_t i = 0; i < sorter->table->field_count; i++)
        value_put(&batch->columns[i], row, out);
    if (out->length - start > UINT32_MAX)
        memory_fail();
    uint32_t lengths[] = {(uint32_t)key.length,
                          (uint32_t)(out->length - start - ENTRY_HEAD - key.length)};
    memcpy(out->data + start, lengths, sizeof lengths);
    sorter->entry_count++;
}

/* Makes the keys anew if the evidence has changed since. */
static void entries_refresh(struct sorter *sorter)
{
    if (sorter->entries_edition == sorter->edition)
        return;
    struct buffer old = sorter->entries;
    sorter->entries = (struct buffer){0};
    sorter->entry_count = sorter->bound.length = 0;
    sorter->entries_edition = sorter->edition;
    for (size_t at = 0; at < old.length; at += entry_size(old.data + at)) {
        struct span key = entry_key(old.data + at);
        uint64_t number;
        memcpy(&number, key.data + key.length - sizeof number, sizeof number);
        entry_unpack(sorter, old.data + at);
        struct batch row = cells_take(sorter, 1);
        entry_add(sorter, &row, 0, number);
    }
    buffer_free(&old);
}

static int items_compare(const void *a, const void *b, void *entries)
{
    return span_compare(entry_key((char *)entries + ((const struct radix_item *)a)->index),
                        entry_key((char *)entries + ((const struct radix_item *)b)->index));
}

/* Sorts items whose keys agree in their first `depth` bytes, eight more bytes at a time. */
static void items_sort(struct radix_item *items, size_t count, char *entries, size_t depth)
{
    if (count < RADIX_ROWS_MIN || depth >= RADIX_BYTES_MAX) {
        qsort_r(items, count, sizeof *items, items_compare, entries);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct span key = entry_key(entries + items[i].index);
        uint64_t word = 0;
        if (key.length > depth)
            memcpy(&word, key.data + depth, MIN(key.length - depth, sizeof word));
        items[i].key = __builtin_bswap64(word);
    }
    radix_sort(items, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && items[end].key == items[first].key)
            end++;
        if (end - first > 1)
            items_sort(items + first, end - first, entries, depth + sizeof(uint64_t));
    }
}

/* The offsets of the entries, in order. `count` is set to how many are within the limit. */
static struct radix_item *entries_sort(struct sorter *sorter, size_t *count)
{
    entries_refresh(sorter);
    struct radix_item *items = memory_new(sorter->entry_count, sizeof *items);
    for (size_t i = 0, at = 0; i < sorter->entry_count; i++) {
        items[i].index = at;
        at += entry_size(sorter->entries.data + at);
    }
    items_sort(items, sorter->entry_count, sorter->entries.data, 0);
    *count = (size_t)MIN(sorter->entry_count, sorter->options.limit);
    if (*count < sorter->entry_count && !sorter->first_cut)
        sorter->first_cut = sorter->edition + 1;
    return items;
}

static void entries_prune(struct sorter *sorter)
{
    size_t count;
    struct radix_item *items = entries_sort(sorter, &count);
    struct buffer kept = {0};
    for (size_t i = 0; i < count; i++) {
        const char *entry = sorter->entries.data + items[i].index;
        buffer_put(&kept, entry, entry_size(entry));
        sorter->bound.length = 0;
        buffer_put(&sorter->bound, entry_key(entry).data, entry_key(entry).length);
    }
    free(items);
    buffer_free(&sorter->entries);
    sorter->entries = kept;
    sorter->entry_count = count;
}

/* Moves the entries to the end of the file, as that run. */
static int entries_spill(struct sorter *sorter, struct run *run, struct error *error)
{
    if (sorter->fd < 0 && (sorter->fd = io_temporary()) < 0)
        return error_errno(error, "cannot make a file in %s", io_temporary_directory());
    size_t count;
    struct radix_item *items = entries_sort(sorter, &count);
    struct buffer block = {0};
    *run = (struct run){.offset = sorter->file_length, .edition = sorter->edition};
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        const char *entry = sorter->entries.data + items[i].index;
        buffer_put(&block, entry, entry_size(entry));
        if (block.length < BLOCK_BYTES && i + 1 < count)
            continue;
        if (io_write(sorter->fd, block.data, block.length) < 0)
            status = error_errno(error, "cannot write the rows of a sort in %s",
                                 io_temporary_directory());
        sorter->file_length += block.length;
        block.length = 0;
    }
    run->end = sorter->file_length;
    sorter->entries.length = sorter->entry_count = 0;
    buffer_free(&block);
    free(items);
    return status;
}

static int run_add(struct sorter *sorter, struct error *error)
{
    sorter->runs = memory_resize(sorter->runs, sorter->run_count + 1, sizeof *sorter->runs);
    sorter->runs[sorter->run_count] = (struct run){0};
    return entries_spill(sorter, &sorter->runs[sorter->run_count++], error);
}

int sorter_add(struct sorter *sorter, const struct batch *batch, struct error *error)
{
    for (size_t i = 0; i < sorter->table->field_count; i++) {
        enum column_type type = batch->columns[i].type, *held = &sorter->cells[i].type;
        *held = *held ? column_type_widen(*held, type) : type;
    }
    size_t budget = memory_budget() / 4;
    for (size_t row = 0; row < batch->row_count; row++) {
        uint64_t number = __builtin_bswap64(sorter->row_count++);
        entry_add(sorter, batch, row, sorter->options.key_count ? number : ~number);
        if (sorter->entry_count > SPARE_ROWS && sorter->entry_count / 2 > sorter->options.limit)
            entries_prune(sorter);
        if (sorter->entries.length + sorter->entry_count * ENTRY_OVERHEAD >
                MAX(budget, BLOCK_BYTES) &&
            run_add(sorter, error) < 0)
            return -1;
    }
    return 0;
}

/* Reads until that many bytes are ahead, or the run has ended. */
static int run_fill(const struct sorter *sorter, struct run *run, size_t wanted,
                    struct error *error)
{
    while (run->ahead.length - run->taken < wanted && run->offset < run->end) {
        buffer_drop(&run->ahead, run->taken);
        run->taken = 0;
        size_t length = (size_t)MIN(MAX(wanted, BLOCK_BYTES / 2), run->end - run->offset);
        ssize_t got =
            pread(sorter->fd, buffer_reserve(&run->ahead, length), length, (off_t)run->offset);
        if (got <= 0)
            return error_errno(error, "cannot read back the rows of a sort");
        run->ahead.length += (size_t)got;
        run->offset += (uint64_t)got;
    }
    return 0;
}

static const char *run_entry(const struct run *run)
{
    return run->ahead.data + run->taken;
}

/* Returns 1 if the run's next entry is ready, 0 if it has none, or -1. */
static int run_advance(const struct sorter *sorter, struct run *run, struct error *error)
{
    if (run_fill(sorter, run, ENTRY_HEAD, error) < 0)
        return -1;
    if (run->taken == run->ahead.length)
        return 0;
    return run_fill(sorter, run, entry_size(run_entry(run)), error) < 0 ? -1 : 1;
}

static int run_refresh(struct sorter *sorter, struct run *run, struct error *error)
{
    if (run->edition == sorter->edition)
        return 0;
    if (run_fill(sorter, run, (size_t)(run->end - run->offset), error) < 0)
        return -1;
    buffer_free(&sorter->entries);
    sorter->entries = run->ahead;
    sorter->entries_edition = run->edition;
    run->ahead = (struct buffer){0};
    return entries_spill(sorter, run, error);
}

/* Unpacks the `index`-th entry of the result, and passes on a batch when one is full. */
static int entry_deliver(struct sorter *sorter, const char *entry, uint64_t index,
                         const struct consumer *next, struct error *error)
{
    entry_unpack(sorter, entry);
    uint64_t count = MIN(sorter->row_count, sorter->options.limit);
    if ((index + 1) % ROWS_AT_ONCE && index + 1 < count)
        return 0;
    struct batch batch = cells_take(sorter, (size_t)(index % ROWS_AT_ONCE) + 1);
    return next->rows(next->context, 0, &batch, error);
}

static void heap_sift(struct run **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        struct span least = entry_key(run_entry(heap[child]));
        if (child + 1 < count && span_compare(entry_key(run_entry(heap[child + 1])), least) < 0)
            least = entry_key(run_entry(heap[++child]));
        if (span_compare(entry_key(run_entry(heap[at])), least) < 0)
            return;
        struct run *moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

static int runs_merge(struct sorter *sorter, struct run **heap, const struct consumer *next,
                      struct error *error)
{
    size_t count = 0;
    for (struct run *run = sorter->runs; run < sorter->runs + sorter->run_count; run++) {
        int ready = run_refresh(sorter, run, error) < 0 ? -1 : run_advance(sorter, run, error);
        if (ready < 0)
            return -1;
        heap[count] = run;
        count += (size_t)ready;
    }
    buffer_free(&sorter->entries);
    for (size_t i = count; i-- > 0;)
        heap_sift(heap, count, i);
    for (uint64_t index = 0; count && index < sorter->options.limit; index++) {
        if (entry_deliver(sorter, run_entry(heap[0]), index, next, error) < 0)
            return -1;
        heap[0]->taken += entry_size(run_entry(heap[0]));
        int ready = run_advance(sorter, heap[0], error);
        if (ready < 0)
            return -1;
        if (!ready)
            heap[0] = heap[--count];
        heap_sift(heap, count, 0);
    }
    return 0;
}

/* Fails if rows may have been dropped in another order than the one that holds in the end. */
static int key_check(const struct sorter *sorter, const struct key_evidence *evidence,
                     struct error *error)
{
    const struct sorter_options *options = &sorter->options;
    bool was_cut_early = sorter->first_cut && sorter->first_cut <= sorter->edition;
    bool merges_cuts =
        options->are_chosen && options->limit != UINT64_MAX && key_is_versions(evidence);
    if (evidence->has_version && evidence->has_fraction && (was_cut_early || merges_cuts))
        return error_set(error,
                         "a sort key has both numbers and versions, as 3.10 and 3.8.1 are, so "
                         "its first rows cannot be chosen part by part; sort all the rows, "
                         "and limit them in a later step");
    if (options->is_sql && evidence->has_grouped && evidence->has_nonzero)
        return error_set(error, "a sort key has both numbers and texts such as 1,200; CAST it to "
                                "DOUBLE or to VARCHAR");
    return 0;
}

static int ambiguity_check(struct sorter *sorter, struct error *error)
{
    size_t first_key = sorter->table->field_count - sorter->options.key_count;
    for (size_t i = 0; i < sorter->options.key_count; i++) {
        struct cells *witnesses = &sorter->evidence[i].witnesses;
        struct column column = cells_column(witnesses);
        if (column_check_order(&column, witnesses->count, sorter->table->fields[first_key + i].name,
                               error) < 0 ||
            key_check(sorter, &sorter->evidence[i], error) < 0)
            return -1;
    }
    return 0;
}

int sorter_finish(struct sorter *sorter, const struct consumer *next, struct error *error)
{
    if (ambiguity_check(sorter, error) < 0 || (sorter->run_count && run_add(sorter, error) < 0))
        return -1;
    int status = 0;
    if (sorter->run_count) {
        struct run **heap = memory_new(sorter->run_count, sizeof(struct run *));
        status = runs_merge(sorter, heap, next, error);
        free(heap);
        return status;
    }
    size_t count;
    struct radix_item *items = entries_sort(sorter, &count);
    for (size_t i = 0; i < count && status == 0; i++)
        status = entry_deliver(sorter, sorter->entries.data + items[i].index, i, next, error);
    free(items);
    return status;
}
