/* The order of kept rows, and the heap that holds the best K. */
#include "reduce/row_heap.h"

#include "reduce/cell.h"
#include "reduce/spill.h"
#include "reduce/written.h"

enum { MALLOC_OVERHEAD = 24 };

/* Descending order leaves the classes as they are, so NA among numbers is last either way. */
int64_t order_digest(const struct sort_key *key, bool is_descending)
{
    if (!key)
        return INT64_MAX;
    return (int64_t)((uint64_t)key->class << 61 | (is_descending ? ~key->bits : key->bits) >> 3);
}

static int values_compare(struct span a, struct span b, bool is_descending)
{
    if (span_equal(a, b))
        return 0;
    if (a.length == 0 || b.length == 0)
        return a.length ? -1 : 1;
    struct sort_key one = written_sort_key(a), other = written_sort_key(b);
    int order = sort_key_compare(one, other);
    if (one.class != other.class)
        return order;
    if (order == 0 && one.class != SORT_NUMBER)
        order = text_compare(a, b);
    return is_descending ? (order < 0) - (order > 0) : order;
}

/* The place of a row of first is its value in each column of --order, after the length. */
static int places_compare(const struct reduce_plan *plan, struct span a, struct span b)
{
    struct cursor left = cursor_of(a), right = cursor_of(b);
    int order = 0;
    for (size_t i = 0; i < plan->order_count && order == 0; i++)
        order =
            values_compare(cursor_span(&left), cursor_span(&right), plan->order[i].is_descending);
    return order;
}

/* Ties go by content, so that the order of arrival does not matter. */
static int row_compare(const struct kept_rows *kept, const struct heap_row *a,
                       const struct heap_row *b)
{
    if (a->priority.major != b->priority.major)
        return a->priority.major < b->priority.major ? -1 : 1;
    if (a->priority.minor != b->priority.minor)
        return a->priority.minor < b->priority.minor ? -1 : 1;
    struct kept_row one = heap_row_view(a, span_of("")), other = heap_row_view(b, span_of(""));
    int order = places_compare(kept->plan, one.place, other.place);
    if (order == 0)
        order = encoded_rows_compare(one.cells, other.cells);
    if (order == 0)
        order = span_compare(one.place, other.place);
    return order ? order
                 : span_compare(map_key(&kept->rowset.layouts, a->layout),
                                map_key(&kept->rowset.layouts, b->layout));
}

static void heap_sink(const struct kept_rows *kept, struct row_heap *heap, size_t at)
{
    struct heap_row **rows = heap->rows, *sinking = rows[at];
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && row_compare(kept, rows[child + 1], rows[child]) > 0;
        if (row_compare(kept, rows[child], sinking) <= 0)
            break;
        rows[at] = rows[child];
    }
    rows[at] = sinking;
}

static struct heap_row *row_new(struct priority priority, const struct kept_row *from)
{
    size_t length = from->place.length + from->cells.length;
    struct heap_row *row = memory_resize(NULL, 1, sizeof *row + length);
    *row =
        (struct heap_row){priority, (uint32_t)from->layout, (uint32_t)from->place.length, length};
    memcpy(row->bytes, from->place.data, from->place.length);
    if (from->cells.length)
        memcpy(row->bytes + from->place.length, from->cells.data, from->cells.length);
    cell_bytes_allocated += sizeof *row + length + MALLOC_OVERHEAD;
    return row;
}

static void row_free(struct heap_row *row)
{
    cell_bytes_allocated -= sizeof *row + row->length + MALLOC_OVERHEAD;
    free(row);
}

void row_heap_add(struct row_heap *heap, const struct kept_rows *kept, struct priority priority,
                  const struct kept_row *from)
{
    uint64_t wanted = kept->plan->top_count;
    if (row_heap_rejects(heap, kept->plan, priority))
        return;
    struct heap_row *row = row_new(priority, from);
    if (heap->count < wanted) {
        heap->rows =
            memory_grow(heap->rows, &heap->capacity, heap->count + 1, sizeof(struct heap_row *));
        heap->rows[heap->count++] = row;
        for (size_t i = heap->count / 2; heap->count == wanted && i > 0; i--)
            heap_sink(kept, heap, i - 1);
    } else if (row_compare(kept, row, heap->rows[0]) < 0) {
        row_free(heap->rows[0]);
        heap->rows[0] = row;
        heap_sink(kept, heap, 0);
    } else {
        row_free(row);
    }
    heap->worst = heap->rows[0]->priority.major;
}

static int row_pointer_compare(const void *left, const void *right, void *kept)
{
    return row_compare(kept, *(struct heap_row *const *)left, *(struct heap_row *const *)right);
}

void row_heap_sort(struct row_heap *heap, const struct kept_rows *kept)
{
    if (heap->count > 1)
        qsort_r(heap->rows, heap->count, sizeof(struct heap_row *), row_pointer_compare,
                (void *)kept);
}

void row_heap_release(struct row_heap *heap)
{
    for (size_t i = 0; i < heap->count; i++)
        free(heap->rows[i]);
    free(heap->rows);
}
