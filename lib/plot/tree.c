/*
 * A tree, from the statistics of tbon-spawn: from left to right with names while they fit, and
 * else in rings. A node that succeeded is shaded by a measure, and any other shows its state.
 */
#include <math.h>

#include "plot/plot.h"
#include "plot/tree_layout.h"

enum { NAMED_TIPS_MAX = 64, ROW_MIN = 14, ROW_MAX = 40, LEVEL_MAX = 260, TROUBLES_NAMED = 8 };
static const double TIP_PITCH_MIN = 0.4;

static const struct state {
    const char *name;
    unsigned colour;
    enum plot_mark mark;
} states[] = {{"ok", 0x58b0c4, MARK_CIRCLE},        {"failed", INK_ALERT, MARK_SQUARE},
              {"timeout", 0xe69f00, MARK_TRIANGLE}, {"unreachable", 0x000000, MARK_DIAMOND},
              {"lost", 0xcc79a7, MARK_WEDGE},       {"other", INK_FAINT, MARK_SQUARE}};

struct drawing {
    struct plot *plot;
    struct tree_layout layout;
    struct column_choice host;
    const struct sheet_column *measure;
    uint8_t *states; /* for each row; 0 is ok */
    struct box box;
    bool rings;
    double level, row, radius; /* the distances between depths and between tips, and a mark's */
};

static void states_find(struct drawing *drawing)
{
    struct plot *plot = drawing->plot;
    struct column_choice state = {{sheet_column(plot->sheet, "state")}, 1};
    size_t counts[COUNT_OF(states)] = {0}, troubles = 0;
    struct buffer names = {0};
    drawing->states = memory_new(plot->sheet->row_count, 1);
    for (size_t row = 0; state.columns[0] && row < plot->sheet->row_count; row++) {
        const char *name = sheet_label(&state, row, &plot->scratch);
        uint8_t *index = &drawing->states[row];
        while (*index + 1U < COUNT_OF(states) && strcasecmp(name, states[*index].name) != 0)
            ++*index;
        counts[*index]++;
        if (*index && troubles++ < TROUBLES_NAMED)
            buffer_printf(&names, "%s%s", troubles > 1 ? ", " : "",
                          sheet_label(&drawing->host, row, &plot->scratch));
    }
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (counts[i])
            figure_key(&plot->figure,
                       (struct key){SWATCH_MARK, states[i].colour, states[i].mark, NULL},
                       "%s (%zu)", states[i].name, counts[i]);
    if (drawing->rings && troubles)
        figure_note(&plot->figure, "Not ok: %s%s", buffer_string(&names),
                    troubles > TROUBLES_NAMED ? " and more." : ".");
    buffer_free(&names);
}

static void shades_find(struct drawing *drawing)
{
    struct plot *plot = drawing->plot;
    drawing->measure = plot->y.count ? plot->y.columns[0] : sheet_numbers(plot->sheet, "cpu");
    if (!drawing->measure)
        return;
    const char *name = drawing->measure->name;
    struct axis shades = plot_y_axis(plot, strcmp(name, "cpu") == 0 ? "cpu (s)" : name);
    for (size_t row = 0; row < plot->sheet->row_count; row++)
        if (drawing->states[row] == 0)
            axis_include(&shades, drawing->measure->numbers[row]);
    if (!shades.seen)
        return;
    axis_include(&shades, 0);
    axis_pad(&shades);
    plot->figure.shades = shades;
}

static void page_fit(struct drawing *drawing)
{
    struct plot *plot = drawing->plot;
    struct box *box = &drawing->box;
    *box = figure_area(&plot->figure);
    double tips = (double)MAX(drawing->layout.tips, 1),
           depth = (double)MAX(drawing->layout.depth, 1);
    double width = box->right - box->left, height = box->bottom - box->top;
    if (drawing->rings) {
        drawing->level = (width / 2 - 10) / depth;
        drawing->row = 2 * M_PI * drawing->level * depth / tips;
        drawing->radius = fmin(fmax(drawing->row / 2.2, 2.2), 5);
        box->bottom = box->top + width;
        if (drawing->row < TIP_PITCH_MIN)
            figure_note(&plot->figure, "Of the leaves that are ok, one in %.0f is drawn.",
                        ceil(TIP_PITCH_MIN / drawing->row));
    } else {
        double names = 0;
        for (size_t row = 0; row < plot->sheet->row_count; row++)
            names = fmax(names, svg_text_width(sheet_label(&drawing->host, row, &plot->scratch)));
        drawing->level = fmin((width - fmin(names, width / 3) - 24) / depth, LEVEL_MAX);
        drawing->row = fmin(fmax(height / tips, ROW_MIN), ROW_MAX);
        drawing->radius = 5;
        box->bottom = box->top + drawing->row * tips;
    }
    plot->figure.height += box->bottom - box->top - height;
}

static void node_place(const struct drawing *drawing, size_t row, double *x, double *y)
{
    const struct layout_node *node = &drawing->layout.nodes[row];
    double along = (double)node->first_tip + (double)node->tips / 2;
    double out = drawing->level * (double)node->depth;
    if (drawing->rings) {
        double angle = 2 * M_PI * along / (double)drawing->layout.tips;
        *x = (drawing->box.left + drawing->box.right) / 2 + out * sin(angle);
        *y = (drawing->box.top + drawing->box.bottom) / 2 - out * cos(angle);
    } else {
        *x = drawing->box.left + 10 + out;
        *y = drawing->box.top + drawing->row * along;
    }
}

/* Whether to draw a node. Successful tips are thinned out where they would overlap. */
static bool node_shows(const struct drawing *drawing, size_t row)
{
    const struct layout_node *node = &drawing->layout.nodes[row];
    return drawing->states[row] || !node->is_tip ||
           node->first_tip % (size_t)ceil(TIP_PITCH_MIN / drawing->row) == 0;
}

static void edge_draw(const struct drawing *drawing, size_t row)
{
    struct box ends;
    node_place(drawing, drawing->layout.nodes[row].parent, &ends.left, &ends.top);
    node_place(drawing, row, &ends.right, &ends.bottom);
    double width = drawing->layout.nodes[row].is_tip ? fmin(fmax(drawing->row / 6, 0.2), 1) : 1;
    svg_line(&drawing->plot->figure.elements, ends, INK_FAINT, width, false);
}

static void node_draw(const struct drawing *drawing, size_t row)
{
    struct plot *plot = drawing->plot;
    struct buffer *out = &plot->figure.elements;
    const struct layout_node *node = &drawing->layout.nodes[row];
    const struct state *state = &states[drawing->states[row]];
    double x, y, value = drawing->measure ? drawing->measure->numbers[row] : NAN;
    node_place(drawing, row, &x, &y);
    unsigned colour = state->colour;
    if (state == states && plot->figure.shades.title)
        colour = axis_takes(&plot->figure.shades, value)
                     ? colour_of_share(figure_share(&plot->figure, value))
                     : PAPER;
    const char *name = sheet_label(&drawing->host, row, &plot->scratch);
    if (node->is_tip && !drawing->rings)
        svg_text(out, x + 10, y, name, (struct text_style){.room = drawing->box.right - x - 10});
    else if (!drawing->rings && drawing->level > 60)
        svg_text(out, x - 6, y - 13, name,
                 (struct text_style){.room = drawing->level - 20, .halo = true});
    if (drawing->measure && !isnan(value))
        buffer_printf(&plot->scratch, ": %s %g", drawing->measure->name, value);
    svg_tip_start(out, buffer_string(&plot->scratch));
    double radius = drawing->radius;
    if (state != states)
        radius = fmax(radius, 4);
    else if (!node->is_tip)
        radius = fmax(radius, fmin(drawing->row * (double)node->tips / 4, 5));
    svg_mark(out, state->mark, x, y, radius, colour);
    svg_tip_end(out);
}

int tree_draw(struct plot *plot, struct error *error)
{
    struct drawing drawing = {.plot = plot, .host = {{sheet_column(plot->sheet, "host")}, 1}};
    size_t rows = plot->sheet->row_count;
    if (tree_layout_make(plot->sheet, &drawing.layout, error) < 0) {
        free(drawing.layout.nodes);
        return -1;
    }
    drawing.rings = drawing.layout.tips > NAMED_TIPS_MAX;
    states_find(&drawing);
    shades_find(&drawing);
    page_fit(&drawing);
    for (size_t row = 0; row < rows; row++)
        if (node_shows(&drawing, row))
            edge_draw(&drawing, row);
    for (int troubled = 0; troubled <= 1; troubled++)
        for (size_t row = 0; row < rows; row++)
            if ((drawing.states[row] != 0) == troubled && node_shows(&drawing, row))
                node_draw(&drawing, row);
    buffer_printf(&plot->title, "A tree of %zu node%s, %zu deep", rows, rows == 1 ? "" : "s",
                  drawing.layout.depth);
    free(drawing.layout.nodes);
    free(drawing.states);
    return 0;
}
