/* The elements of an SVG picture, in pixels from its top left corner. Any text stays text. */
#pragma once

#include "base/buffer.h"

/* Colours are 0xRRGGBB. */
enum {
    INK = 0x222222,
    INK_SOFT = 0x666666,
    INK_FAINT = 0xb4b4b4,
    INK_GRID = 0xe6e6e6,
    INK_ALERT = 0xc8102e,
    PAPER = 0xffffff,
    PALETTE_DISTINCT = 10, /* so many colours of the palette can be told apart in a legend */
    PALETTE_SIZE = 20,
};

/* The palette, which repeats. */
unsigned colour_of_group(size_t index);
/* From light at 0 to dark at 1, also when printed in grey. */
unsigned colour_of_share(double share);

struct box {
    double left, top, right, bottom;
};

enum anchor { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END };

/* All zeros is plain text that starts at its place. */
struct text_style {
    enum anchor anchor;
    double room;  /* wider text loses its middle; 0 for any width */
    double size;  /* 0 for TEXT_SIZE */
    double angle; /* degrees, clockwise */
    bool bold, soft;
    bool halo; /* outlined in white, to be read over marks */
};

enum { TEXT_SIZE = 12 };

/* Estimates the width of text of TEXT_SIZE, erring on the wide side. */
double svg_text_width(const char *text);
/* `y` is the middle of the line. */
void svg_text(struct buffer *out, double x, double y, const char *text, struct text_style style);

enum plot_mark { MARK_CIRCLE, MARK_SQUARE, MARK_TRIANGLE, MARK_DIAMOND, MARK_WEDGE, MARK_SHAPES };

void svg_mark(struct buffer *out, enum plot_mark mark, double x, double y, double radius,
              unsigned colour);
void svg_rect(struct buffer *out, struct box box, unsigned colour);
/* Fills a box with stripes in INK_ALERT. */
void svg_hatch(struct buffer *out, struct box box);
void svg_line(struct buffer *out, struct box ends, unsigned colour, double width, bool dashed);

/* A path is svg_path_start, its points, and then one of the two ends. */
void svg_path_start(struct buffer *out);
void svg_path_move(struct buffer *out, double x, double y);
void svg_path_line(struct buffer *out, double x, double y);
/* A disc as wide as the stroke. */
void svg_path_dot(struct buffer *out, double x, double y);
void svg_path_stroke(struct buffer *out, unsigned colour, double width, bool dashed);
void svg_path_fill(struct buffer *out, unsigned colour, double opacity);

/* What is drawn between these two calls has `text` as its tooltip. */
void svg_tip_start(struct buffer *out, const char *text);
void svg_tip_end(struct buffer *out);

/* Appends the whole SVG file, with a white background. */
void svg_document(struct buffer *out, double width, double height, const char *title,
                  struct span elements);
