/* Keeping the best value of each group: least, greatest, argmin and argmax. */
#include "reduce/best.h"

#include "reduce/groups.h"
#include "reduce/spill.h"
#include "reduce/written.h"

enum direction { TO_LEAST = -1, TO_GREATEST = 1 };

struct span held_text_span(const struct held_text *text)
{
    return (struct span){text->length > sizeof text->bytes ? text->heap.bytes : text->bytes,
                         text->length};
}

static void held_text_set(struct held_text *held, struct span text)
{
    if (held->length > sizeof held->bytes) {
        free(held->heap.bytes);
        cell_bytes_allocated -= held->length;
    }
    held->length = (uint32_t)text.length;
    if (text.length > sizeof held->bytes) {
        held->heap.bytes = memory_copy(text.data, text.length);
        cell_bytes_allocated += text.length;
    } else if (text.length) {
        memcpy(held->bytes, text.data, text.length);
    }
}

bool best_is_unsure(const struct best *best)
{
    return best->classes & 1 << SORT_NUMBER && best->classes & 1 << SORT_VERSION;
}

bool best_is_mixed(const struct best *best)
{
    return best->classes & 1 << SORT_NUMBER && best->classes & 1 << SORT_TEXT;
}

/* Takes the value if it is better. Returns 1 if it was, 0 if it is the same, or -1. */
static inline int best_offer(struct best *best, enum direction direction, struct sort_key key,
                             struct span text)
{
    best->classes |= (uint8_t)(1 << key.class);
    int order = sort_key_compare(key, (struct sort_key){best->bits, best->residue, best->class});
    if (order == 0)
        order = key.class == SORT_VERSION ? version_compare(text, held_text_span(&best->text))
                                          : span_compare(text, held_text_span(&best->text));
    if (best->class && (direction == TO_LEAST ? order >= 0 : order <= 0))
        return order ? -1 : 0;
    best->bits = key.bits;
    best->residue = key.residue;
    best->class = (uint8_t)key.class;
    best->is_digits = written_small_integer(text, &(int64_t){0});
    held_text_set(&best->text, text);
    return 1;
}

/* Of rows that tie, the one with the least value is kept, so that their order does not matter. */
static void best_row_offer(struct best_row *row, enum direction direction, struct sort_key key,
                           struct span by, struct span value)
{
    int outcome = best_offer(&row->by, direction, key, by);
    if (outcome > 0 || (outcome == 0 && text_compare(value, held_text_span(&row->value)) < 0))
        held_text_set(&row->value, value);
}

/* Lists the rows that may be better than their group's best. Plain numbers need no branch for it.
 */
static inline size_t contenders_list(const struct operand_rows *rows, const struct span *texts,
                                     enum direction direction, bool ties_matter, uint32_t *listed)
{
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const struct best *best = (const void *)(rows->groups[i] + rows->offset);
        int64_t integer;
        double real = 0;
        bool is_digits = written_small_integer(texts[i], &integer);
        bool is_plain = is_digits || written_small_decimal(texts[i], &real);
        uint64_t bits = sort_key_of_magnitude(is_digits ? (double)integer : real).bits;
        bool is_worse = direction == TO_LEAST ? bits > best->bits : bits < best->bits;
        bool is_same = (bits == best->bits) & is_digits & best->is_digits & !ties_matter;
        listed[count] = (uint32_t)i;
        count += !(is_plain & (best->class == SORT_NUMBER) & (is_worse | is_same));
    }
    return count;
}

static inline int rows_offer(const struct operand_rows *rows, enum direction direction,
                             bool has_values, struct error *error)
{
    const struct operand *by = has_values ? &rows->second : &rows->first;
    struct span texts[SLICE_ROWS], values[SLICE_ROWS];
    operand_texts(by, rows->rows, rows->count, texts, &rows->scratch[0]);
    if (has_values)
        operand_texts(&rows->first, rows->rows, rows->count, values, &rows->scratch[1]);
    uint32_t listed[SLICE_ROWS];
    size_t count = contenders_list(rows, texts, direction, has_values, listed);
    for (size_t k = 0; k < count; k++) {
        size_t i = listed[k];
        void *cell = rows->groups[i] + rows->offset;
        struct sort_key key;
        if (written_is_missing(texts[i]) || (has_values && values[i].length == 0))
            continue;
        if (operand_sort_key(by, rows->rows[i], texts[i], &key, error) < 0)
            return -1;
        if (has_values)
            best_row_offer(cell, direction, key, texts[i], values[i]);
        else
            best_offer(cell, direction, key, texts[i]);
    }
    return 0;
}

static void best_encode(void *cell, struct buffer *out)
{
    const struct best *best = cell;
    buffer_put_u8(out, best->classes);
    buffer_put_span(out, held_text_span(&best->text));
}

static void best_row_encode(void *cell, struct buffer *out)
{
    best_encode(cell, out);
    buffer_put_span(out, held_text_span(&((struct best_row *)cell)->value));
}

static int state_offer(void *cell, enum direction direction, bool has_value, struct cursor *cursor)
{
    ((struct best *)cell)->classes |= cursor_u8(cursor);
    struct span text = cursor_span(cursor), value = has_value ? cursor_span(cursor) : text;
    if (text.length && has_value)
        best_row_offer(cell, direction, written_sort_key(text), text, value);
    else if (text.length)
        best_offer(cell, direction, written_sort_key(text), text);
    return 0;
}

static void best_release(void *cell)
{
    struct held_text *text = &((struct best *)cell)->text;
    if (text->length > sizeof text->bytes)
        free(text->heap.bytes);
}

static void best_row_release(void *cell)
{
    struct held_text *value = &((struct best_row *)cell)->value;
    best_release(cell);
    if (value->length > sizeof value->bytes)
        free(value->heap.bytes);
}

#define BEST_AGGREGATE(name, direction, type, has_values)                                          \
    static int name##_add(const struct operand_rows *rows, struct error *error)                    \
    {                                                                                              \
        return rows_offer(rows, direction, has_values, error);                                     \
    }                                                                                              \
    static int name##_merge(void *cell, struct cursor *cursor, struct error *error)                \
    {                                                                                              \
        (void)error;                                                                               \
        return state_offer(cell, direction, has_values, cursor);                                   \
    }                                                                                              \
    const struct aggregate name##_aggregate = {.size = sizeof(struct type),                        \
                                               .add_rows = name##_add,                             \
                                               .encode = type##_encode,                            \
                                               .merge = name##_merge,                              \
                                               .release = type##_release}

BEST_AGGREGATE(least, TO_LEAST, best, false);
BEST_AGGREGATE(greatest, TO_GREATEST, best, false);
BEST_AGGREGATE(argmin, TO_LEAST, best_row, true);
BEST_AGGREGATE(argmax, TO_GREATEST, best_row, true);
