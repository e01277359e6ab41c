/* The reductions that keep whole rows: top keeps the best of each group, and concat all. */
#include <math.h>

#include "reduce/binding.h"
#include "reduce/cell.h"
#include "reduce/key.h"
#include "reduce/key_column.h"
#include "reduce/order.h"
#include "reduce/reduction.h"
#include "reduce/rowset.h"

enum { ENTRY_LAYOUT, ENTRY_ROW };

/* Rows are shown by ascending standing, and then by content. */
struct standing {
    int64_t major; /* top: the value's ordinal, negated. concat: the leaf's rank */
    int64_t minor; /* top: its rounding residue, negated. concat: the order of arrival */
};

struct row {
    struct standing standing;
    size_t layout, length;
    bool in_tree;
    char cells[];
};

/* A group's rows. Once top has K, they are a heap with the worst one first. */
struct pile {
    struct row **rows;
    size_t count, capacity;
};

struct pick {
    struct plan *plan;
    struct binding binding;
    struct rowset rowset;
    struct groups piles;
    struct order order;
    int64_t arrivals;

    /* Of the raw input: the fields that make a row's cells, and their layout. */
    size_t *fields, field_count, raw_layout;
    uint64_t binding_changes;
    bool is_text, in_tree;

    size_t state_layout; /* of the entries that follow */
    struct buffer key, cells, scratch;
};

static void *pick_create(struct plan *plan)
{
    struct pick *pick = memory_new(1, sizeof *pick);
    pick->plan = pick->binding.plan = plan;
    pick->rowset = rowset_empty();
    pick->piles = groups_empty(sizeof(struct pile));
    return pick;
}

static void piles_clear(struct groups *piles)
{
    for (size_t group = 0; group < piles->count; group++) {
        struct pile *pile = groups_cells(piles, group);
        for (size_t i = 0; i < pile->count; i++)
            free(pile->rows[i]);
        free(pile->rows);
    }
    groups_clear(piles);
}

static void pick_destroy(void *self)
{
    struct pick *pick = self;
    piles_clear(&pick->piles);
    groups_release(&pick->piles);
    binding_free(&pick->binding);
    rowset_free(&pick->rowset);
    order_free(&pick->order);
    buffer_free(&pick->key);
    buffer_free(&pick->cells);
    buffer_free(&pick->scratch);
    free(pick->fields);
    free(pick);
}

static void layout_add_field(struct pick *pick, size_t field, const char *name)
{
    for (size_t i = 0; i < pick->plan->key_count; i++)
        if (pick->binding.fields[pick->plan->keys[i]] == field)
            return;
    pick->fields[pick->field_count++] = field;
    buffer_put_span(&pick->scratch, span_of(name));
}

/* Every column but the groups, which the result has already. */
static void layout_choose(struct pick *pick, const struct table *table)
{
    pick->fields = memory_resize(pick->fields, table->field_count + 1, sizeof *pick->fields);
    pick->field_count = pick->scratch.length = 0;
    bool names_host = pick->in_tree && pick->plan->shape == OP_CONCAT;
    for (size_t i = 0; i < table->field_count; i++)
        names_host &= strcmp(table->fields[i].name, "_host") != 0;
    if (names_host)
        layout_add_field(pick, FIELD_HOST, "_host");
    for (size_t i = 0; i < table->field_count; i++)
        layout_add_field(pick, i, table->fields[i].name);
    rowset_layout(&pick->rowset, buffer_span(&pick->scratch), &pick->raw_layout);
}

static int pick_offer(void *self, struct offer *offer, struct error *error)
{
    struct pick *pick = self;
    const struct table *table = &offer->head->tables[0];
    if (binding_offer(&pick->binding, offer, error) < 0)
        return -1;
    for (size_t i = 0; i < table->field_count; i++)
        offer->wants[i] = offer->is_text ? WANT_TEXT : WANT_ANY;
    offer->want_rest = true;
    pick->is_text = offer->is_text;
    if (pick->binding_changes != pick->binding.changes || pick->in_tree != offer->origin->in_tree) {
        pick->binding_changes = pick->binding.changes;
        pick->in_tree = offer->origin->in_tree;
        layout_choose(pick, table);
    }
    return 0;
}

static struct span row_cells(const struct row *row)
{
    return (struct span){row->cells, row->length};
}

static int standing_compare(struct standing a, struct standing b)
{
    if (a.major != b.major)
        return a.major < b.major ? -1 : 1;
    return (a.minor > b.minor) - (a.minor < b.minor);
}

static int row_compare(const struct rowset *rowset, const struct row *a, const struct row *b)
{
    int order = standing_compare(a->standing, b->standing);
    if (order == 0)
        order = cells_compare(row_cells(a), row_cells(b));
    return order ? order
                 : span_compare(rowset_layout_names(rowset, a->layout),
                                rowset_layout_names(rowset, b->layout));
}

static void heap_sink(const struct rowset *rowset, struct pile *pile, size_t at)
{
    struct row **rows = pile->rows, *sinking = rows[at];
    for (size_t child; (child = 2 * at + 1) < pile->count; at = child) {
        child += child + 1 < pile->count && row_compare(rowset, rows[child + 1], rows[child]) > 0;
        if (row_compare(rowset, rows[child], sinking) <= 0)
            break;
        rows[at] = rows[child];
    }
    rows[at] = sinking;
}

static bool pile_is_full(const struct pick *pick, const struct pile *pile)
{
    return pile->count > 0 && pile->count == pick->plan->top_count;
}

static void pile_add(struct pick *pick, struct pile *pile, const struct row *head,
                     struct span cells)
{
    struct row *row = memory_resize(NULL, 1, sizeof *row + cells.length);
    *row = *head;
    row->length = cells.length;
    memcpy(row->cells, cells.data, cells.length);
    if (!pile_is_full(pick, pile)) {
        pile->rows =
            memory_grow(pile->rows, &pile->capacity, pile->count + 1, sizeof(struct row *));
        pile->rows[pile->count++] = row;
        for (size_t i = pile->count / 2; pile_is_full(pick, pile) && i > 0; i--)
            heap_sink(&pick->rowset, pile, i - 1);
    } else if (row_compare(&pick->rowset, row, pile->rows[0]) < 0) {
        free(pile->rows[0]);
        pile->rows[0] = row;
        heap_sink(&pick->rowset, pile, 0);
    } else {
        free(row);
    }
}

/* 1 with the standing set, 0 for a row that top cannot rank, or -1. */
static int standing_read(struct pick *pick, const struct batch *batch, size_t row,
                         struct standing *standing, struct error *error)
{
    if (pick->plan->shape == OP_CONCAT) {
        *standing = (struct standing){batch->origin->rank, pick->arrivals++};
        return 1;
    }
    struct operand operand = binding_operand(&pick->binding, batch, pick->plan->shape_input);
    struct number number;
    enum number_kind kind = operand_number(&operand, row, &number, error);
    if (kind < NUMBER_INT || isnan(number.real))
        return kind == NUMBER_INVALID ? -1 : 0;
    *standing = (struct standing){-ordinal_of(number.real),
                                  kind == NUMBER_INT ? -rounding_residue(number.integer) : 0};
    return 1;
}

static void raw_row_add(struct pick *pick, const struct batch *batch, size_t row,
                        struct standing standing)
{
    pick->key.length = pick->cells.length = 0;
    binding_put_key(&pick->binding, batch, row, pick->plan->key_count, &pick->key, &pick->scratch);
    struct pile *pile = groups_get(&pick->piles, buffer_span(&pick->key));
    if (pile_is_full(pick, pile) && standing_compare(standing, pile->rows[0]->standing) > 0)
        return;
    for (size_t i = 0; i < pick->field_count; i++) {
        struct operand operand = operand_of(batch, pick->fields[i], "");
        cell_encode(&operand, row, pick->is_text, &pick->cells, &pick->scratch);
    }
    pile_add(pick, pile, &(struct row){standing, pick->raw_layout, .in_tree = pick->in_tree},
             (struct span){buffer_string(&pick->cells), pick->cells.length});
}

static int pick_rows(void *self, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct pick *pick = self;
    for (size_t row = 0; row < batch->row_count; row++) {
        struct standing standing;
        int status = binding_selects(&pick->binding, batch, row, &pick->scratch, error);
        if (status > 0)
            status = standing_read(pick, batch, row, &standing, error);
        if (status < 0)
            return -1;
        if (status > 0)
            raw_row_add(pick, batch, row, standing);
    }
    return 0;
}

static void pick_offer_state(void *self, struct offer *offer)
{
    plan_spell_keys(((struct pick *)self)->plan, &offer->head->tables[0]);
}

/* A leaf outside a tree has no rank of its own: whoever reads its state gives it one. */
static void standing_encode(const struct pick *pick, const struct row *row, struct buffer *out)
{
    if (pick->plan->shape == OP_CONCAT) {
        buffer_put_varint(out, row->in_tree ? (uint64_t)row->standing.major + 1 : 0);
    } else {
        buffer_put_u64(out, (uint64_t)row->standing.major);
        buffer_put_u32(out, (uint32_t)row->standing.minor);
    }
}

static void standing_decode(struct pick *pick, struct cursor *entries, const struct origin *origin,
                            struct row *row)
{
    if (pick->plan->shape == OP_CONCAT) {
        int64_t rank = (int64_t)cursor_bounded(entries, INT64_MAX) - 1;
        row->in_tree = rank >= 0;
        row->standing = (struct standing){row->in_tree ? rank : origin->rank, pick->arrivals++};
    } else {
        row->standing.major = (int64_t)cursor_u64(entries);
        row->standing.minor = (int32_t)cursor_u32(entries);
    }
}

static int pick_merge(void *self, struct cursor *entries, const struct origin *origin,
                      struct error *error)
{
    (void)error;
    struct pick *pick = self;
    if (cursor_bounded(entries, ENTRY_ROW) == ENTRY_LAYOUT) {
        if (!rowset_layout(&pick->rowset, cursor_span(entries), &pick->state_layout))
            cursor_fail(entries);
        return 0;
    }
    struct row head = {.layout = pick->state_layout};
    struct span key = cursor_span(entries);
    standing_decode(pick, entries, origin, &head);
    struct span cells = cursor_span(entries);
    if (rowset_fits(&pick->rowset, head.layout, cells))
        pile_add(pick, groups_get(&pick->piles, key), &head, cells);
    else
        cursor_fail(entries);
    return 0;
}

static int row_pointer_compare(const void *left, const void *right, void *rowset)
{
    return row_compare(rowset, *(struct row *const *)left, *(struct row *const *)right);
}

static int columns_declare(struct pick *pick, struct result *result, struct error *error)
{
    rowset_begin(&pick->rowset);
    for (size_t group = 0; group < pick->piles.count; group++) {
        const struct pile *pile = groups_cells(&pick->piles, group);
        for (size_t i = 0; i < pile->count; i++)
            if (rowset_survey(&pick->rowset, pile->rows[i]->layout, row_cells(pile->rows[i]),
                              error))
                return -1;
    }
    key_columns_declare(pick->plan, &pick->piles, pick->plan->key_count, result, &pick->scratch);
    rowset_declare(&pick->rowset, result);
    return result_begin(result, error);
}

static void layout_encode(struct pick *pick, size_t layout, struct buffer *out)
{
    buffer_put_u8(out, ENTRY_LAYOUT);
    buffer_put_span(out, rowset_layout_names(&pick->rowset, layout));
    pick->state_layout = layout;
}

static int row_write(struct pick *pick, struct span key, const struct row *row,
                     struct result *result, struct error *error)
{
    struct cursor parts = cursor_of(key);
    key_columns_put(&parts, pick->plan->key_count, pick->plan->key_count, result);
    rowset_put(&pick->rowset, row->layout, row_cells(row), result, &pick->scratch);
    if (writer_keeps_state(result->writer)) {
        /* Each batch of entries stands alone, since batches of other leaves may come between. */
        if (row->layout != pick->state_layout || result->entries.length == 0)
            layout_encode(pick, row->layout, &result->entries);
        buffer_put_u8(&result->entries, ENTRY_ROW);
        buffer_put_span(&result->entries, key);
        standing_encode(pick, row, &result->entries);
        buffer_put_span(&result->entries, row_cells(row));
    }
    return result_end_row(result, error) < 0 ? -1 : result_end_entry(result, error);
}

static int pick_finish(void *self, struct result *result, struct error *error)
{
    struct pick *pick = self;
    if (columns_declare(pick, result, error) < 0)
        return -1;
    /* Layouts without rows are passed on too: they give an empty result its columns. */
    order_groups(&pick->order, &pick->rowset.layouts, 0);
    for (size_t i = 0; i < pick->rowset.layouts.count && writer_keeps_state(result->writer); i++)
        layout_encode(pick, groups_number(&pick->rowset.layouts, pick->order.cells[i]),
                      &result->entries);
    order_groups(&pick->order, &pick->piles, pick->plan->key_count);
    for (size_t group = 0; group < pick->piles.count; group++) {
        struct pile *pile = pick->order.cells[group];
        qsort_r(pile->rows, pile->count, sizeof(struct row *), row_pointer_compare, &pick->rowset);
        for (size_t i = 0; i < pile->count; i++)
            if (row_write(pick, groups_key(&pick->piles, pile), pile->rows[i], result, error) < 0)
                return -1;
    }
    piles_clear(&pick->piles);
    return 0;
}

const struct reduction pick_reduction = {.create = pick_create,
                                         .destroy = pick_destroy,
                                         .offer = pick_offer,
                                         .rows = pick_rows,
                                         .offer_state = pick_offer_state,
                                         .merge = pick_merge,
                                         .finish = pick_finish};
