/* One decision tree, from the nodes that tbon-predict exports: from left to right, yes above no. */
#include "plot/decisions.h"

#include <math.h>

enum { LEAVES_DRAWN_MAX = 128, LEAF_HEIGHT = 2 * LINE_HEIGHT + 4, RULE_WIDTH_MIN = 110 };

struct decision_place {
    size_t depth, leaves, first_leaf;
    size_t yes; /* the row of the first child, which the second follows; 0 in a leaf */
};

/* The first tree's rows. A child comes after its parent, so two passes place them all. */
static int places_find(const struct sheet *sheet, struct decision_place *places, size_t count,
                       struct error *error)
{
    const struct sheet_column *yes = sheet_numbers(sheet, "yes");
    for (size_t row = 0, next = 1; row < count; row++) {
        bool is_leaf = !yes || isnan(yes->numbers[row]);
        if (row >= next || (!is_leaf && (yes->numbers[row] != (double)next || next + 1 >= count)))
            return error_set(error, "row %zu: the nodes are not those of a whole tree, in order",
                             row + 1);
        places[row].yes = is_leaf ? 0 : next;
        next += is_leaf ? 0 : 2;
    }
    for (struct decision_place *place = places + count; place-- > places;)
        place->leaves = place->yes ? places[place->yes].leaves + places[place->yes + 1].leaves : 1;
    for (const struct decision_place *place = places; place < places + count; place++) {
        for (size_t side = 0; place->yes && side < 2; side++) {
            places[place->yes + side].depth = place->depth + 1;
            places[place->yes + side].first_leaf =
                place->first_leaf + side * places[place->yes].leaves;
        }
    }
    if (places->leaves > LEAVES_DRAWN_MAX)
        return error_set(error,
                         "the tree has %zu leaves, and at most %d are drawn; export it as dot",
                         places->leaves, LEAVES_DRAWN_MAX);
    return 0;
}

static double place_y(const struct decision_place *place, struct box area)
{
    return area.top + ((double)place->first_leaf + (double)place->leaves / 2) * LEAF_HEIGHT;
}

static const char *cell_text(struct plot *plot, const char *column, size_t row, const char *after)
{
    plot->scratch.length = 0;
    sheet_cell_put(sheet_column(plot->sheet, column), row, &plot->scratch);
    buffer_put_text(&plot->scratch, after);
    return buffer_string(&plot->scratch);
}

static void decision_draw(struct plot *plot, const struct decision_place *places, size_t row,
                          struct box area, double step)
{
    const struct decision_place *place = &places[row];
    struct buffer *out = &plot->figure.elements;
    double left = area.left + (double)place->depth * step, right = left + step,
           y = place_y(place, area);
    struct text_style style = {.room = step - 12, .bold = !place->yes};
    svg_line(out, (struct box){left, y, right - (place->yes ? 0 : 12), y},
             place->yes ? INK_SOFT : INK_FAINT, 1, false);
    svg_tip_start(out, cell_text(plot, place->yes ? "rule" : "value", row, ""));
    svg_text(out, left + 6, y - LINE_HEIGHT / 2.0, plot->scratch.data, style);
    svg_tip_end(out);
    svg_text(out, left + 6, y + LINE_HEIGHT / 2.0, cell_text(plot, "rows", row, " rows"),
             (struct text_style){.room = style.room, .soft = true});
    for (size_t side = 0; place->yes && side < 2; side++)
        svg_line(out, (struct box){right, y, right, place_y(&places[place->yes + side], area)},
                 colour_of_group(side), 2, side);
}

int decisions_draw(struct plot *plot, struct error *error)
{
    const struct sheet *sheet = plot->sheet;
    const double *trees = sheet_numbers(sheet, "tree")->numbers;
    struct figure *figure = &plot->figure;
    size_t count = 0, depth = 0;
    while (count < sheet->row_count && trees[count] == trees[0])
        count++;
    struct decision_place *places = memory_new(count + 1, sizeof *places);
    int status = places_find(sheet, places, count, error);
    for (size_t row = 0; row < count; row++)
        depth = MAX(depth, places[row].depth);
    buffer_put_text(&plot->title, count < sheet->row_count ? "The first tree" : "Decision tree");
    figure_key(figure, (struct key){.swatch = SWATCH_LINE, .colour = colour_of_group(0)}, "yes");
    figure_key(figure, (struct key){.swatch = SWATCH_DASHES, .colour = colour_of_group(1)}, "no");
    struct box area = figure_area(figure);
    double step = fmax((area.right - area.left) / (double)(depth + 1), RULE_WIDTH_MIN);
    figure->width += step * (double)(depth + 1) - (area.right - area.left);
    figure->height += (double)MAX(places->leaves, 2) * LEAF_HEIGHT - (area.bottom - area.top);
    for (size_t row = 0; status == 0 && row < count; row++)
        decision_draw(plot, places, row, area, step);
    free(places);
    return status;
}

bool decisions_suit(const struct sheet *sheet)
{
    return sheet_numbers(sheet, "tree") && sheet_column(sheet, "rule") &&
           sheet_column(sheet, "yes") && sheet_column(sheet, "rows") &&
           sheet_column(sheet, "value");
}
