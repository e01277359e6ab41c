/* A placement: a bar for each node, made of its tasks' loads, with the non-linear excess on top. */
#include <math.h>

#include "plot/plot.h"

/* In pixels: the least pitch of bars, of bars that show their tasks, and of names. */
enum { PITCH_MIN = 1, PITCH_DIVIDED = 5, PITCH_NAMED = 14, PITCH_MAX = 130, NAME_ROOM = 110 };

struct node {
    size_t group;
    double plain, predicted; /* the sum of its tasks' loads, and node_load */
    double capacity;         /* or 0 if it is unknown */
};

struct placement {
    struct plot *plot;
    const struct sheet_column *load;
    struct column_choice names;
    struct row_groups groups, types;
    size_t *type_of; /* each row's group in `types` */
    struct node *nodes;
    size_t count;
    double capacity; /* of every node; 0 if it is unknown or they differ */
    double pitch;
    struct axis y;
};

static double task_load(const struct placement *placement, size_t row)
{
    double load = placement->load->numbers[row];
    return axis_takes(&placement->y, load) && load > 0 ? load : 0;
}

static bool node_has_excess(const struct node *node)
{
    return node->predicted > node->plain * (1 + 1e-9);
}

/* Sums each node's loads. Returns the number of tasks without a node. */
static size_t nodes_measure(struct placement *placement)
{
    const struct row_groups *groups = &placement->groups;
    const double *predicted = sheet_numbers(placement->plot->sheet, "node_load")->numbers;
    size_t unplaced = 0;
    placement->nodes = memory_new(groups->count, sizeof(struct node));
    for (size_t group = 0; group < groups->count; group++) {
        struct node node = {group, 0, predicted[group_first(groups, group)], 0};
        if (sheet_is_missing(placement->names.columns[0], group_first(groups, group)) ||
            !axis_takes(&placement->y, node.predicted)) {
            unplaced += groups->starts[group + 1] - groups->starts[group];
            continue;
        }
        for (size_t i = groups->starts[group]; placement->load && i < groups->starts[group + 1];
             i++)
            node.plain += task_load(placement, groups->rows[i]);
        if (!placement->load)
            node.plain = node.predicted;
        axis_include(&placement->y, fmax(node.plain, node.predicted));
        placement->nodes[placement->count++] = node;
    }
    return unplaced;
}

/* Guesses mbfd-place's default capacity, unless the loads show that they are in another unit. */
static double capacity_guess(const struct placement *placement)
{
    for (size_t i = 0; i < placement->count; i++)
        if (placement->nodes[i].plain > 1 + 1e-9)
            return 0;
    return 1;
}

/* Gives each node its capacity: the user's, the one that the result states, or a guess. */
static void capacities_find(struct placement *placement)
{
    const struct sheet_column *stated = sheet_numbers(placement->plot->sheet, "node_capacity");
    double given = placement->plot->options->capacity;
    placement->capacity = given > 0 ? given : capacity_guess(placement);
    for (struct node *node = placement->nodes; node < placement->nodes + placement->count; node++) {
        node->capacity = placement->capacity;
        if (!stated || given > 0)
            continue;
        node->capacity = fmax(stated->numbers[group_first(&placement->groups, node->group)], 0);
        axis_include(&placement->y, node->capacity);
        placement->capacity =
            node == placement->nodes || node->capacity == placement->capacity ? node->capacity : 0;
    }
}

static bool node_is_over(const struct node *node)
{
    return node->capacity > 0 && node->predicted > node->capacity * (1 + 1e-9);
}

/* Draws a node's own capacity, and an outline around what is over it. */
static void capacity_draw(const struct placement *placement, const struct node *node, double left,
                          double right)
{
    struct buffer *out = &placement->plot->figure.elements;
    double level = axis_place(&placement->y, node->capacity),
           top = axis_place(&placement->y, node->predicted);
    if (node->capacity > 0 && placement->capacity == 0)
        svg_line(out, (struct box){left, level, right, level}, INK, 1.2, true);
    if (!node_is_over(node))
        return;
    svg_path_start(out);
    svg_path_move(out, left, level);
    svg_path_line(out, left, top);
    svg_path_line(out, right, top);
    svg_path_line(out, right, level);
    svg_path_stroke(out, INK_ALERT, 3, false);
}

static void bar_draw(const struct placement *placement, const struct node *node, double left,
                     double right)
{
    struct plot *plot = placement->plot;
    struct buffer *out = &plot->figure.elements;
    const struct row_groups *groups = &placement->groups;
    const struct axis *y = &placement->y;
    bool divided = placement->pitch >= PITCH_DIVIDED;
    double sum = 0, foot = y->start, top = axis_place(y, node->plain);
    if (!placement->load)
        svg_rect(out, (struct box){left, top, right, foot}, colour_of_group(0));
    size_t end = groups->starts[node->group + 1];
    for (size_t i = groups->starts[node->group]; placement->load && i < end; i++) {
        size_t row = groups->rows[i], type = placement->type_of[row];
        double head = axis_place(y, sum += task_load(placement, row));
        bool merges = foot - head < 2 ||
                      (!divided && i + 1 < end && placement->type_of[groups->rows[i + 1]] == type);
        if (merges && i + 1 < end)
            continue;
        svg_rect(out, (struct box){left, head + (divided && i + 1 < end ? 0.8 : 0), right, foot},
                 plot_group_colour(type, placement->types.count));
        foot = head;
    }
    struct box excess = {left, axis_place(y, node->predicted), right, top};
    if (node_has_excess(node) && divided)
        svg_hatch(out, excess);
    else if (node_has_excess(node))
        svg_rect(out, excess, INK_ALERT);
    capacity_draw(placement, node, left, right);
}

static const char *node_name(const struct placement *placement, const struct node *node)
{
    return sheet_label(&placement->names, group_first(&placement->groups, node->group),
                       &placement->plot->scratch);
}

/* Where nodes are too many, a bar stands for several, and shows the most loaded. */
static void bars_place(struct placement *placement, struct box box, bool upright)
{
    struct plot *plot = placement->plot;
    size_t step = (size_t)ceil(PITCH_MIN / placement->pitch);
    size_t name_step =
        (size_t)ceil((placement->pitch < PITCH_DIVIDED ? 2 : 1) * PITCH_NAMED / placement->pitch);
    double gap = placement->pitch >= PITCH_DIVIDED ? placement->pitch * 0.12 : -0.5;
    box.left = (box.left + box.right - placement->pitch * (double)placement->count) / 2;
    for (size_t first = 0; first < placement->count; first += step) {
        size_t end = MIN(first + step, placement->count);
        const struct node *node = &placement->nodes[first];
        for (size_t i = first + 1; i < end; i++)
            if (node_is_over(&placement->nodes[i]) != node_is_over(node)
                    ? !node_is_over(node)
                    : placement->nodes[i].predicted > node->predicted)
                node = &placement->nodes[i];
        node_name(placement, node);
        buffer_printf(&plot->scratch, ": %g", node->predicted);
        svg_tip_start(&plot->figure.elements, buffer_string(&plot->scratch));
        bar_draw(placement, node, box.left + placement->pitch * (double)first + gap,
                 box.left + placement->pitch * (double)end - gap);
        svg_tip_end(&plot->figure.elements);
    }
    for (size_t i = 0; i < placement->count; i += name_step)
        svg_text(&plot->figure.elements, box.left + placement->pitch * ((double)i + 0.5),
                 box.bottom + (upright ? 14 : 6), node_name(placement, &placement->nodes[i]),
                 upright ? (struct text_style){.anchor = ANCHOR_MIDDLE}
                         : (struct text_style){ANCHOR_END, NAME_ROOM, .angle = -90});
    if (step > 1)
        figure_note(&plot->figure, "Each bar is the most loaded of %zu nodes.", step);
}

static void legend_make(struct placement *placement, size_t unplaced)
{
    struct plot *plot = placement->plot;
    size_t excessive = 0, over = 0, tasks = plot->sheet->row_count - unplaced;
    for (size_t i = 0; i < placement->count; i++) {
        excessive += node_has_excess(&placement->nodes[i]);
        over += node_is_over(&placement->nodes[i]);
    }
    if (plot->groups.count)
        plot_group_keys(plot, SWATCH_AREA);
    else
        figure_key(&plot->figure, (struct key){.swatch = SWATCH_AREA, .colour = colour_of_group(0)},
                   "%s", placement->load ? "tasks' own load" : "node_load");
    if (excessive)
        figure_key(&plot->figure, (struct key){.swatch = SWATCH_HATCH}, "non-linear excess");
    if (placement->capacity > 0)
        figure_key(&plot->figure, (struct key){.swatch = SWATCH_DASHES, .colour = INK},
                   "capacity %g", placement->capacity);
    else if (placement->count && placement->nodes->capacity > 0)
        figure_key(&plot->figure, (struct key){.swatch = SWATCH_DASHES, .colour = INK}, "capacity");
    if (over)
        figure_key(&plot->figure, (struct key){.swatch = SWATCH_LINE, .colour = INK_ALERT},
                   "overload");
    if (placement->capacity == 0 && over)
        figure_note(&plot->figure, "Nodes over their capacity: %zu.", over);
    if (placement->capacity > 0 && over)
        figure_note(&plot->figure, "Nodes over capacity %g: %zu.", placement->capacity, over);
    if (unplaced)
        figure_note(&plot->figure, "Tasks not placed: %zu.", unplaced);
    buffer_printf(&plot->title, "%zu task%s on %zu node%s", tasks, tasks == 1 ? "" : "s",
                  placement->count, placement->count == 1 ? "" : "s");
}

static void types_find(struct placement *placement)
{
    struct plot *plot = placement->plot;
    if (!placement->load)
        plot->groups.count = 0;
    else if (!plot->groups.count)
        choice_add(&plot->groups, sheet_column(plot->sheet, "type"));
    struct row_groups types = placement->types = *plot_group(plot, &plot->groups);
    placement->type_of = memory_new(plot->sheet->row_count, sizeof(size_t));
    for (size_t type = 0; type < types.count; type++)
        for (size_t i = types.starts[type]; i < types.starts[type + 1]; i++)
            placement->type_of[types.rows[i]] = type;
}

int placement_draw(struct plot *plot, struct error *error)
{
    (void)error;
    const struct sheet *sheet = plot->sheet;
    struct placement placement = {.plot = plot,
                                  .load = plot->y.count ? plot->y.columns[0]
                                                        : sheet_numbers(sheet, "load"),
                                  .names = {{sheet_column(sheet, "node")}, 1},
                                  .y = plot_y_axis(plot, "predicted load")};
    placement.y.log = false;
    placement.groups = sheet_group(sheet, &placement.names);
    types_find(&placement);
    size_t unplaced = nodes_measure(&placement);
    capacities_find(&placement);
    legend_make(&placement, unplaced);
    axis_include(&placement.y, 0);
    axis_include(&placement.y, placement.capacity);
    placement.y.fractional = true;
    axis_pad(&placement.y);

    struct box box = panel_inside(figure_area(&plot->figure));
    double widest = 0;
    for (size_t i = 0; i < placement.count; i++)
        widest = fmax(widest, svg_text_width(node_name(&placement, &placement.nodes[i])));
    placement.pitch = fmin((box.right - box.left) / (double)MAX(placement.count, 1), PITCH_MAX);
    bool upright = widest + 4 < placement.pitch;
    double names_height = upright ? LINE_HEIGHT : fmin(widest, NAME_ROOM);
    plot->figure.height += names_height - LINE_HEIGHT;
    struct axis x = {.bare = true};
    panel_draw(&plot->figure, box, &x, &placement.y);
    svg_text(&plot->figure.elements, (box.left + box.right) / 2, box.bottom + names_height + 18,
             plot_x_axis(plot, "node").title,
             (struct text_style){.anchor = ANCHOR_MIDDLE, .room = box.right - box.left});
    bars_place(&placement, box, upright);
    if (placement.capacity > 0) {
        box.top = box.bottom = axis_place(&placement.y, placement.capacity);
        svg_line(&plot->figure.elements, box, INK, 1.2, true);
    }
    groups_free(&placement.groups);
    free(placement.type_of);
    free(placement.nodes);
    return 0;
}
