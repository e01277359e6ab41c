/* Curves in a stack of panels. A line keeps only the points that show at the page's resolution. */
#include "plot/trace.h"

#include <math.h>

enum { MARKED_MAX = 40, MARKS_ON_LONG_LINE = 8, PANEL_GAP = 18, PANEL_MIN = 110 };
static const double SLICE_WIDTH = 0.5;

struct panel *stack_add(struct stack *stack, struct axis y)
{
    stack->panels[stack->count].y = y;
    return &stack->panels[stack->count++];
}

struct trace *panel_add(struct panel *panel, enum trace_style style, size_t group, size_t count)
{
    panel->traces =
        memory_grow(panel->traces, &panel->capacity, panel->count + 1, sizeof(struct trace));
    panel->traces[panel->count] = (struct trace){
        .style = style, .colour = plot_group_colour(group, count), .mark = group % MARK_SHAPES};
    return &panel->traces[panel->count++];
}

void trace_add(struct trace *trace, double x, double y)
{
    trace->points =
        memory_grow(trace->points, &trace->capacity, trace->count + 1, sizeof(struct point));
    trace->points[trace->count++] = (struct point){x, y};
}

static int points_compare(const void *a, const void *b)
{
    double x = ((const struct point *)a)->x, y = ((const struct point *)b)->x;
    return isnan(x) || isnan(y) ? !isnan(y) - !isnan(x) : (x > y) - (x < y);
}

void trace_sort(struct trace *trace)
{
    for (size_t i = 1; i < trace->count; i++)
        if (!(trace->points[i - 1].x <= trace->points[i].x)) {
            qsort(trace->points, trace->count, sizeof(struct point), points_compare);
            return;
        }
}

void trace_add_group(struct trace *trace, const struct row_groups *groups, size_t group,
                     const struct sheet_column *x, const struct sheet_column *y)
{
    for (size_t i = groups->starts[group]; i < groups->starts[group + 1]; i++) {
        size_t row = groups->rows[i];
        trace_add(trace, x ? x->numbers[row] : (double)(i - groups->starts[group] + 1),
                  y->numbers[row]);
    }
    trace_sort(trace);
}

/* Converts values to pixels, or to NAN if they cannot be drawn. Returns the number of NANs. */
static size_t trace_place(struct trace *trace, const struct axis *x, const struct axis *y)
{
    size_t unplaced = 0;
    for (size_t i = 0; i < trace->count; i++) {
        struct point *at = &trace->points[i];
        if (trace->style == TRACE_STEPS && at->y == 0 && axis_takes(x, at->x)) {
            *at = (struct point){axis_place(x, at->x), y->log ? y->start : axis_place(y, 0)};
        } else if (axis_takes(x, at->x) && axis_takes(y, at->y)) {
            *at = (struct point){axis_place(x, at->x), axis_place(y, at->y)};
        } else {
            at->x = NAN;
            unplaced++;
        }
    }
    return unplaced;
}

/* Of the points in one narrow column of the page, keeps the first, the extremes and the last. */
static size_t slice_put(struct buffer *out, const struct trace *trace, size_t first)
{
    const struct point *points = trace->points;
    size_t last = first, top = first, bottom = first;
    while (last + 1 < trace->count && fabs(points[last + 1].x - points[first].x) < SLICE_WIDTH) {
        last++;
        top = points[last].y < points[top].y ? last : top;
        bottom = points[last].y > points[bottom].y ? last : bottom;
    }
    size_t kept[] = {first, MIN(top, bottom), MAX(top, bottom), last};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (i == 0 || kept[i] != kept[i - 1])
            svg_path_line(out, points[kept[i]].x, points[kept[i]].y);
    return last + 1;
}

static void path_put(struct buffer *out, const struct trace *trace)
{
    svg_path_start(out);
    for (size_t i = 0; i < trace->count;) {
        if (isnan(trace->points[i].x)) {
            i++;
            continue;
        }
        if (i == 0 || isnan(trace->points[i - 1].x))
            svg_path_dot(out, trace->points[i].x, trace->points[i].y);
        i = slice_put(out, trace, i);
    }
}

/* The number of points between marks, or 0 for none. Marks tell lines apart in grey print. */
static size_t marks_step(const struct trace *trace, bool alone)
{
    if (trace->style != TRACE_SERIES || trace->colour == INK_FAINT)
        return trace->style == TRACE_MARKS;
    if (trace->count <= MARKED_MAX)
        return 1;
    return alone ? 0 : trace->count / MARKS_ON_LONG_LINE;
}

static void trace_draw(struct buffer *out, const struct trace *trace, bool alone)
{
    enum trace_style style = trace->style;
    bool faint = trace->colour == INK_FAINT;
    if (style == TRACE_OUTLINE || (style == TRACE_STEPS && !faint)) {
        path_put(out, trace);
        svg_path_fill(out, trace->colour, alone ? 0.55 : 0.18);
    }
    if (style != TRACE_MARKS && style != TRACE_OUTLINE) {
        bool thin = faint || style == TRACE_DASHES || trace->count > 400;
        path_put(out, trace);
        svg_path_stroke(out, trace->colour, thin || (style == TRACE_STEPS && alone) ? 1 : 1.8,
                        style == TRACE_DASHES);
    }
    size_t step = marks_step(trace, alone);
    for (size_t i = step * trace->mark / MARK_SHAPES; step && i < trace->count; i += step)
        if (!isnan(trace->points[i].x))
            svg_mark(out, trace->mark, trace->points[i].x, trace->points[i].y, 3.3, trace->colour);
}

static void panel_measure(struct panel *panel, struct axis *x)
{
    for (size_t t = 0; t < panel->count; t++)
        for (size_t i = 0; i < panel->traces[t].count; i++) {
            axis_include(x, panel->traces[t].points[i].x);
            axis_include(&panel->y, panel->traces[t].points[i].y);
        }
    /* An axis that ends near zero is extended to zero, so as not to exaggerate differences. */
    if (panel->y.low > 0 && panel->y.low < panel->y.high / 2)
        axis_include(&panel->y, 0);
    axis_pad(&panel->y);
}

void stack_draw(struct plot *plot, struct stack *stack)
{
    struct figure *figure = &plot->figure;
    for (size_t i = 0; i < stack->count; i++)
        panel_measure(&stack->panels[i], &stack->x);
    axis_pad(&stack->x);
    struct box all = panel_inside(figure_area(figure));
    double share = (all.bottom - all.top + PANEL_GAP) / (double)stack->count;
    double pitch = fmax(share, PANEL_MIN);
    figure->height += (pitch - share) * (double)stack->count;
    for (size_t i = 0; i < stack->count; i++) {
        struct panel *panel = &stack->panels[i];
        struct axis x = stack->x;
        x.title = i + 1 == stack->count ? x.title : NULL;
        double top = all.top + pitch * (double)i;
        panel_draw(figure, (struct box){all.left, top, all.right, top + pitch - PANEL_GAP}, &x,
                   &panel->y);
        for (size_t t = panel->count; t-- > 0;) {
            struct trace *trace = &panel->traces[t];
            size_t unplaced = trace_place(trace, &x, &panel->y);
            plot->unplaced += trace->style == TRACE_SERIES ? unplaced : 0;
            if (unplaced < trace->count)
                trace_draw(&figure->elements, trace, panel->count == 1);
            free(trace->points);
        }
        free(panel->traces);
    }
}
