/* A page with a title, panels with axes, a legend to their right and notes beneath. */
#include "plot/figure.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { MARGIN = 16, TITLE_HEIGHT = 46, SWATCH_WIDTH = 28, SHADES_HEIGHT = 140, TICK_LENGTH = 4 };
enum { Y_LABELS_WIDTH = 64, X_LABELS_HEIGHT = 44, TEXT_MAX = 4096 };

void figure_key(struct figure *figure, struct key key, const char *format, ...)
{
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < figure->key_count; i++)
        if (figure->legend[i].colour == key.colour && strcmp(figure->legend[i].text, text) == 0)
            return;
    if (figure->key_count < LEGEND_MAX) {
        key.text = memory_string(text);
        figure->legend[figure->key_count++] = key;
    }
}

void figure_note(struct figure *figure, const char *format, ...)
{
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (figure->note_count < NOTES_MAX)
        figure->notes[figure->note_count++] = memory_string(text);
}

bool figure_label(struct figure *figure, double x, double y, const char *text)
{
    double reach = svg_text_width(text) / 2 + 1;
    struct box box = {x - reach, y - TEXT_SIZE / 2.0, x + reach, y + TEXT_SIZE / 2.0};
    if (figure->label_count == LABELS_MAX)
        return false;
    for (const struct box *old = figure->labels; old < figure->labels + figure->label_count; old++)
        if (box.left < old->right && old->left < box.right && box.top < old->bottom &&
            old->top < box.bottom)
            return false;
    figure->labels[figure->label_count++] = box;
    svg_text(&figure->elements, x, y, text,
             (struct text_style){.anchor = ANCHOR_MIDDLE, .bold = true, .halo = true});
    return true;
}

double figure_share(const struct figure *figure, double value)
{
    struct axis shades = figure->shades;
    shades.start = 0;
    shades.end = 1;
    return axis_place(&shades, value);
}

static double legend_width(const struct figure *figure)
{
    double width = figure->shades.title ? fmax(svg_text_width(figure->shades.title) * 1.1, 70) : 0;
    for (size_t i = 0; i < figure->key_count; i++)
        width = fmax(width, SWATCH_WIDTH + svg_text_width(figure->legend[i].text) + 1);
    return fmin(width, figure->width / 4);
}

struct box figure_area(const struct figure *figure)
{
    double legend = legend_width(figure);
    return (struct box){MARGIN, TITLE_HEIGHT, figure->width - 2 * MARGIN - legend,
                        figure->height - MARGIN / 2.0};
}

struct box panel_inside(struct box area)
{
    area.left += Y_LABELS_WIDTH;
    area.bottom -= X_LABELS_HEIGHT;
    return area;
}

static void axis_title_draw(struct buffer *out, const struct axis *axis, double x, double y,
                            double angle)
{
    struct buffer title = {0};
    buffer_printf(&title, "%s%s", axis->title, axis->remark);
    struct text_style style = {ANCHOR_MIDDLE, fabs(axis->end - axis->start), .angle = angle};
    svg_text(out, x, y, buffer_string(&title), style);
    buffer_free(&title);
}

void panel_draw(struct figure *figure, struct box box, struct axis *x, struct axis *y)
{
    struct buffer *out = &figure->elements;
    axis_lay(x, box.left, box.right, x->clock ? 80 : 58);
    axis_lay(y, box.bottom, box.top, 32);
    for (const struct tick *tick = x->ticks; tick < x->ticks + x->tick_count; tick++) {
        double at = axis_place(x, tick->value);
        svg_line(out, (struct box){at, box.top, at, box.bottom}, INK_GRID, 1, false);
        svg_line(out, (struct box){at, box.bottom, at, box.bottom + TICK_LENGTH}, INK, 1, false);
        if (x->title)
            svg_text(out, at, box.bottom + 14, tick->text,
                     (struct text_style){.anchor = ANCHOR_MIDDLE});
    }
    for (const struct tick *tick = y->ticks; tick < y->ticks + y->tick_count; tick++) {
        double at = axis_place(y, tick->value);
        svg_line(out, (struct box){box.left, at, box.right, at}, INK_GRID, 1, false);
        svg_line(out, (struct box){box.left - TICK_LENGTH, at, box.left, at}, INK, 1, false);
        svg_text(out, box.left - 7, at, tick->text, (struct text_style){.anchor = ANCHOR_END});
    }
    svg_line(out, (struct box){box.left, box.top, box.left, box.bottom}, INK, 1, false);
    svg_line(out, (struct box){box.left, box.bottom, box.right, box.bottom}, INK, 1, false);
    if (x->title)
        axis_title_draw(out, x, (box.left + box.right) / 2, box.bottom + 34, 0);
    if (y->title)
        axis_title_draw(out, y, box.left - Y_LABELS_WIDTH + 2, (box.top + box.bottom) / 2, -90);
}

static void key_draw(struct buffer *out, const struct key *key, double x, double y, double width)
{
    struct box line = {x, y, x + 20, y}, area = {x + 2, y - 6, x + 18, y + 6};
    if (key->swatch == SWATCH_HEADING) {
        svg_text(out, x, y, key->text, (struct text_style){.room = width, .bold = true});
        return;
    }
    if (key->swatch == SWATCH_AREA)
        svg_rect(out, area, key->colour);
    else if (key->swatch == SWATCH_HATCH)
        svg_hatch(out, area);
    else if (key->swatch != SWATCH_MARK)
        svg_line(out, line, key->colour, 1.8, key->swatch == SWATCH_DASHES);
    if (key->swatch == SWATCH_MARK || (key->swatch == SWATCH_SERIES && key->colour != INK_FAINT))
        svg_mark(out, key->mark, x + 10, y, key->swatch == SWATCH_MARK ? 4 : 3.3, key->colour);
    svg_text(out, x + SWATCH_WIDTH, y, key->text,
             (struct text_style){.room = width - SWATCH_WIDTH});
}

static void shades_draw(struct figure *figure, double x, double y, double width)
{
    enum { STEPS = 35 };
    struct buffer *out = &figure->elements;
    struct axis *shades = &figure->shades;
    double top = y + LINE_HEIGHT, bottom = top + SHADES_HEIGHT;
    axis_lay(shades, bottom, top, 24);
    svg_text(out, x, y, shades->title, (struct text_style){.room = width + 1, .bold = true});
    for (int i = 0; i < STEPS; i++)
        svg_rect(out, (struct box){x + 2, top, x + 18, bottom - SHADES_HEIGHT * (double)i / STEPS},
                 colour_of_share((i + 0.5) / STEPS));
    for (size_t i = 0; i < shades->tick_count; i++) {
        double at = axis_place(shades, shades->ticks[i].value);
        svg_line(out, (struct box){x + 18, at, x + 18 + TICK_LENGTH, at}, INK, 1, false);
        svg_text(out, x + SWATCH_WIDTH, at, shades->ticks[i].text, (struct text_style){0});
    }
    if (*shades->remark)
        figure_note(figure, "The shades show %s%s.", shades->title, shades->remark);
}

/* Draws the legend. Returns the y position of its bottom. */
static double legend_draw(struct figure *figure)
{
    double width = legend_width(figure), x = figure->width - MARGIN - width, y = TITLE_HEIGHT + 8;
    for (size_t i = 0; i < figure->key_count; i++, y += LINE_HEIGHT)
        key_draw(&figure->elements, &figure->legend[i], x, y, width);
    if (!figure->shades.title)
        return y;
    y += figure->key_count ? 10 : 0;
    shades_draw(figure, x, y, width);
    return y + 2 * LINE_HEIGHT + SHADES_HEIGHT;
}

void figure_write(struct figure *figure, const char *title, struct buffer *out)
{
    double room = figure->width - 2 * MARGIN, bottom = fmax(figure->height, legend_draw(figure));
    svg_text(&figure->elements, MARGIN, 22, title,
             (struct text_style){.room = room, .size = 16, .bold = true});
    for (size_t i = 0; i < figure->note_count; i++, bottom += LINE_HEIGHT)
        svg_text(&figure->elements, MARGIN, bottom + 4, figure->notes[i],
                 (struct text_style){.room = room, .soft = true});
    svg_document(out, figure->width, bottom, title, buffer_span(&figure->elements));
}

void figure_free(struct figure *figure)
{
    buffer_free(&figure->elements);
    while (figure->key_count)
        free(figure->legend[--figure->key_count].text);
    while (figure->note_count)
        free(figure->notes[--figure->note_count]);
}
