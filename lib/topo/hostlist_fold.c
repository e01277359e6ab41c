/*
 * Folding names into bracketed ranges. Names that differ only in their numbers are points in a
 * space with an axis for each number; they are joined into boxes along one axis after another.
 */
#include "topo/host_run.h"

/* Consecutive numbers that are written with equally many digits. */
struct interval {
    uint64_t first, last;
    unsigned digits;
};

/* A box's numbers along one axis: some of the fold's intervals, ascending. */
struct side {
    size_t first, count;
};

struct box {
    size_t text_at, text_length; /* its names, with a NUL in place of each number */
    size_t sides_at, side_count;
};

struct fold {
    struct buffer text;
    struct interval *intervals;
    struct side *sides;
    struct box *boxes;
    size_t interval_count, interval_capacity, side_count, side_capacity, box_count, box_capacity;
    size_t axis;     /* the axis along which boxes are being joined */
    bool needs_cuts; /* a box is longer than one number along an axis before its last */
};

/* A number at which some box begins, or has just ended. */
struct cut {
    unsigned axis, digits;
    uint64_t at;
};

static int number_compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static uint64_t digits_largest(unsigned digits)
{
    uint64_t largest = 0;
    while (digits--)
        largest = largest * 10 + 9;
    return largest;
}

static void interval_push(struct fold *fold, struct interval interval)
{
    fold->intervals = memory_grow(fold->intervals, &fold->interval_capacity,
                                  fold->interval_count + 1, sizeof interval);
    fold->intervals[fold->interval_count++] = interval;
}

static void side_push(struct fold *fold, struct side side)
{
    fold->sides = memory_grow(fold->sides, &fold->side_capacity, fold->side_count + 1, sizeof side);
    fold->sides[fold->side_count++] = side;
}

static void box_push(struct fold *fold, struct box box)
{
    fold->boxes = memory_grow(fold->boxes, &fold->box_capacity, fold->box_count + 1, sizeof box);
    fold->boxes[fold->box_count++] = box;
}

/* Returns the interval of the number that ends at `end` in the name, or SIZE_MAX if none does. */
static size_t box_add(struct fold *fold, struct span name, size_t end)
{
    struct box box = {.text_at = fold->text.length, .sides_at = fold->side_count};
    size_t found = SIZE_MAX;
    for (size_t at = 0; at < name.length; box.text_length++) {
        uint64_t value = 0;
        unsigned digits = host_number_read(name, at, &value);
        buffer_put_u8(&fold->text, digits ? 0 : (uint8_t)name.data[at]);
        at += MAX(digits, 1);
        if (!digits)
            continue;
        if (at == end)
            found = fold->interval_count;
        side_push(fold, (struct side){fold->interval_count, 1});
        interval_push(fold, (struct interval){value, value, digits});
        box.side_count++;
    }
    box_push(fold, box);
    return found;
}

/* Adds a run as few boxes. It takes one for each name only if the numbers skip, as in n[1-9]0. */
static void run_add(struct fold *fold, const struct host_run *run, struct buffer *name)
{
    for (size_t i = 0; i < run->count; i++) {
        name->length = 0;
        host_run_name(run, i, name);
        size_t counting = box_add(fold, buffer_span(name), name->length - run->suffix.length);
        if (counting == SIZE_MAX || !run->width)
            continue;
        struct interval *interval = &fold->intervals[counting];
        unsigned digits = (unsigned)(name->length - run->prefix.length - run->suffix.length);
        uint64_t room = MIN(digits_largest(digits) - (run->first + i),
                            digits_largest(interval->digits) - interval->first);
        size_t more = (size_t)MIN(room, run->count - 1 - i);
        interval->last += more;
        fold->needs_cuts |= more && counting + 1 < fold->interval_count;
        i += more;
    }
}

static struct span box_text(const struct fold *fold, const struct box *box)
{
    return (struct span){fold->text.data + box->text_at, box->text_length};
}

static struct side box_side(const struct fold *fold, const struct box *box, size_t axis)
{
    return fold->sides[box->sides_at + axis];
}

static int cut_compare(const void *left, const void *right)
{
    const struct cut *a = left, *b = right;
    if (a->axis != b->axis)
        return number_compare(a->axis, b->axis);
    return a->digits != b->digits ? number_compare(a->digits, b->digits)
                                  : number_compare(a->at, b->at);
}

/* The cuts along every axis but a box's last, ascending and each once. The caller frees them. */
static struct cut *cuts_list(const struct fold *fold, size_t *count)
{
    struct cut *cuts = memory_new(2 * fold->side_count, sizeof *cuts);
    size_t all = 0;
    for (const struct box *box = fold->boxes; box < fold->boxes + fold->box_count; box++)
        for (unsigned axis = 0; axis + 1 < box->side_count; axis++) {
            struct interval interval = fold->intervals[box_side(fold, box, axis).first];
            cuts[all++] = (struct cut){axis, interval.digits, interval.first};
            cuts[all++] = (struct cut){axis, interval.digits, interval.last + 1};
        }
    qsort(cuts, all, sizeof *cuts, cut_compare);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (i == 0 || cut_compare(&cuts[*count - 1], &cuts[i]))
            cuts[(*count)++] = cuts[i];
    return cuts;
}

/* Ends a box before a cut that runs through it, and adds the rest as a box of its own. */
static void box_cut(struct fold *fold, struct box box, struct cut cut)
{
    struct box rest = box;
    rest.sides_at = fold->side_count;
    for (size_t axis = 0; axis < box.side_count; axis++)
        side_push(fold, box_side(fold, &box, axis));
    fold->sides[rest.sides_at + cut.axis].first = fold->interval_count;
    size_t whole = box_side(fold, &box, cut.axis).first;
    interval_push(fold, (struct interval){cut.at, fold->intervals[whole].last, cut.digits});
    fold->intervals[whole].last = cut.at - 1;
    box_push(fold, rest);
}

/*
 * Cuts boxes until, along every axis but the last, any two have the same numbers or none in
 * common. They then join just as their single names would.
 */
static void boxes_cut(struct fold *fold)
{
    size_t count = 0;
    struct cut *cuts = cuts_list(fold, &count);
    for (size_t i = 0; i < fold->box_count; i++)
        for (unsigned axis = 0; axis + 1 < fold->boxes[i].side_count; axis++) {
            struct interval interval = fold->intervals[box_side(fold, &fold->boxes[i], axis).first];
            if (interval.first == interval.last)
                continue;
            struct cut key = {axis, interval.digits, interval.first};
            const struct cut *start = bsearch(&key, cuts, count, sizeof key, cut_compare);
            if (start[1].at <= interval.last)
                box_cut(fold, fold->boxes[i], start[1]);
        }
    free(cuts);
}

static int side_compare(const struct fold *fold, struct side a, struct side b)
{
    for (size_t i = 0; i < MIN(a.count, b.count); i++) {
        const struct interval *x = &fold->intervals[a.first + i],
                              *y = &fold->intervals[b.first + i];
        if (x->digits != y->digits)
            return number_compare(x->digits, y->digits);
        if (x->first != y->first)
            return number_compare(x->first, y->first);
        if (x->last != y->last)
            return number_compare(x->last, y->last);
    }
    return number_compare(a.count, b.count);
}

static uint64_t side_size(const struct fold *fold, struct side side)
{
    uint64_t size = 0;
    for (size_t i = side.first; i < side.first + side.count; i++)
        size += fold->intervals[i].last - fold->intervals[i].first + 1;
    return size;
}

static int by_text(const void *a, const void *b, void *fold)
{
    return span_compare(box_text(fold, a), box_text(fold, b));
}

static int by_other_axes(const struct box *a, const struct box *b, const struct fold *fold)
{
    int order = 0;
    for (size_t axis = 0; !order && axis < a->side_count; axis++)
        if (axis != fold->axis)
            order = side_compare(fold, box_side(fold, a, axis), box_side(fold, b, axis));
    return order;
}

static int by_axis_last(const void *a, const void *b, void *context)
{
    const struct fold *fold = context;
    int order = by_other_axes(a, b, fold);
    return order ? order
                 : side_compare(fold, box_side(fold, a, fold->axis), box_side(fold, b, fold->axis));
}

static uint64_t box_size(const struct fold *fold, const struct box *box)
{
    uint64_t size = 1;
    for (size_t axis = 0; axis < box->side_count; axis++)
        size *= side_size(fold, box_side(fold, box, axis));
    return size;
}

/* Puts large boxes first, as nodeset does. */
static int by_size(const void *a, const void *b, void *fold)
{
    int order = number_compare(box_size(fold, b), box_size(fold, a));
    for (size_t axis = 0; !order && axis < ((const struct box *)a)->side_count; axis++) {
        struct side x = box_side(fold, a, axis), y = box_side(fold, b, axis);
        order = number_compare(side_size(fold, y), side_size(fold, x));
        if (!order)
            order = side_compare(fold, x, y);
    }
    return order;
}

/* Adds an interval to a side, which must own the last of the fold's intervals. */
static void side_extend(struct fold *fold, struct side *side, struct interval next)
{
    struct interval *last = &fold->intervals[fold->interval_count - 1];
    if (side->count && last->digits == next.digits && next.first <= last->last + 1) {
        last->last = MAX(last->last, next.last);
    } else {
        interval_push(fold, next);
        side->count++;
    }
}

/* Joins boxes that differ only along the fold's axis, where each is one interval so far. */
static size_t boxes_join(struct fold *fold, struct box *boxes, size_t count)
{
    qsort_r(boxes, count, sizeof *boxes, by_axis_last, fold);
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct side side = {fold->interval_count, 0};
        for (; end < count && by_other_axes(&boxes[first], &boxes[end], fold) == 0; end++)
            side_extend(fold, &side,
                        fold->intervals[box_side(fold, &boxes[end], fold->axis).first]);
        fold->sides[boxes[first].sides_at + fold->axis] = side;
        boxes[kept++] = boxes[first];
    }
    return kept;
}

/* Whether `next` continues the range from `start` to `last` with another digit, as 10 does 9. */
static bool interval_carries(const struct interval *start, const struct interval *last,
                             const struct interval *next)
{
    bool padded = start->digits > 1 && start->first <= digits_largest(start->digits - 1);
    return !padded && next->digits == last->digits + 1 &&
           last->last == digits_largest(last->digits) && next->first == last->last + 1;
}

static void side_write(const struct fold *fold, struct side side, struct buffer *out)
{
    const struct interval *at = &fold->intervals[side.first], *end = at + side.count;
    if (side.count == 1 && at->first == at->last) {
        host_number_put(out, at->first, at->digits);
        return;
    }
    for (char mark = '['; at < end; at++, mark = ',') {
        const struct interval *start = at;
        while (at + 1 < end && interval_carries(start, at, at + 1))
            at++;
        buffer_put_u8(out, (uint8_t)mark);
        host_number_put(out, start->first, start->digits);
        if (at->last > start->first) {
            buffer_put_u8(out, '-');
            host_number_put(out, at->last, at->digits);
        }
    }
    buffer_put_u8(out, ']');
}

static void box_write(const struct fold *fold, const struct box *box, struct buffer *out)
{
    struct span text = box_text(fold, box);
    for (size_t i = 0, axis = 0; i < text.length; i++)
        if (text.data[i] == '\0' && axis < box->side_count)
            side_write(fold, box_side(fold, box, axis++), out);
        else
            buffer_put_u8(out, (uint8_t)text.data[i]);
}

/* Writes boxes that have the same text. */
static void boxes_write(struct fold *fold, struct box *boxes, size_t count, struct buffer *out)
{
    if (boxes->side_count == 0)
        count = 1;
    for (fold->axis = boxes->side_count; count > 1 && fold->axis-- > 0;)
        count = boxes_join(fold, boxes, count);
    qsort_r(boxes, count, sizeof *boxes, by_size, fold);
    for (size_t i = 0; i < count; i++) {
        if (&boxes[i] != fold->boxes)
            buffer_put_u8(out, ',');
        box_write(fold, &boxes[i], out);
    }
}

void hostlist_fold(const struct hostlist *list, struct buffer *out)
{
    struct fold fold = {0};
    struct buffer name = {0};
    buffer_string(&fold.text);
    for (size_t i = 0; i < hostlist_run_count(list); i++) {
        struct host_run run = hostlist_run(list, i);
        run_add(&fold, &run, &name);
    }
    if (fold.needs_cuts)
        boxes_cut(&fold);
    if (fold.box_count)
        qsort_r(fold.boxes, fold.box_count, sizeof *fold.boxes, by_text, &fold);
    for (size_t first = 0, end = 0; first < fold.box_count; first = end) {
        while (end < fold.box_count && by_text(&fold.boxes[first], &fold.boxes[end], &fold) == 0)
            end++;
        boxes_write(&fold, &fold.boxes[first], end - first, out);
    }
    buffer_free(&name);
    buffer_free(&fold.text);
    free(fold.intervals);
    free(fold.sides);
    free(fold.boxes);
}
