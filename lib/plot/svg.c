/* The elements of an SVG picture, and its colours. */
#include "plot/svg.h"

#include <math.h>

#define DASHES " stroke-dasharray=\"6 4\""

/* Tooltips and titles are cut at this width. */
enum { TIP_ROOM = 2000, REPLACEMENT = 0xfffd };

unsigned colour_of_group(size_t index)
{
    /* The first seven are Okabe and Ito's, which readers with colour blindness can tell apart. */
    static const unsigned palette[PALETTE_SIZE] = {
        0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x000000,
        0x7b3fa0, 0x8c6d31, 0xa6c428, 0x882255, 0x5fd0c5, 0x332288, 0xf4a3a0,
        0x1b5e20, 0xd9c76a, 0xa99be0, 0xe0218a, 0x4a6572, 0x7fcf7f};
    return palette[index % PALETTE_SIZE];
}

unsigned colour_of_share(double share)
{
    static const unsigned stops[] = {0xeef5e4, 0xaedbc0, 0x58b0c4, 0x2a6fb0, 0x1b2a6b};
    size_t last = COUNT_OF(stops) - 1;
    double place = fmin(fmax(share, 0), 1) * (double)last;
    size_t below = MIN((size_t)place, last - 1);
    unsigned colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double from = stops[below] >> shift & 0xff, to = stops[below + 1] >> shift & 0xff;
        colour |= (unsigned)lrint(from + (to - from) * (place - (double)below)) << shift;
    }
    return colour;
}

/* Decodes one character. Invalid UTF-8 and control characters become REPLACEMENT. */
static uint32_t character_take(const char **text)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t code = (unsigned char)*(*text)++;
    if (code >= 0x80) {
        if (code < 0xc0 || code >= 0xf8)
            return REPLACEMENT;
        unsigned more = 1U + (code >= 0xe0) + (code >= 0xf0);
        code &= 0x3fU >> more;
        for (unsigned i = 0; i < more; i++) {
            if ((**text & 0xc0) != 0x80)
                return REPLACEMENT;
            code = code << 6 | (*(*text)++ & 0x3f);
        }
        if (code < least[more] || code > 0x10ffff)
            return REPLACEMENT;
    }
    if (code == '\t' || code == '\n' || code == '\r')
        return ' ';
    bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
    bool direction = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool forbidden = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return control || direction || forbidden ? REPLACEMENT : code;
}

static double character_width(uint32_t code)
{
    if (code >= 0x2000 || (code < 0x80 && strchr("MWmw@%", (int)code)))
        return TEXT_SIZE;
    if (code < 0x80 && strchr(" .,:;!|'()[]/-fijlrtI", (int)code))
        return 0.36 * TEXT_SIZE;
    return (code >= 0x80 || (code >= 'A' && code <= 'Z') ? 0.74 : 0.6) * TEXT_SIZE;
}

double svg_text_width(const char *text)
{
    double width = 0;
    while (*text)
        width += character_width(character_take(&text));
    return width;
}

static void character_put(struct buffer *out, uint32_t code)
{
    if (code >= 0x80 || strchr("<>&\"'", (int)code))
        buffer_printf(out, "&#%u;", code);
    else
        buffer_put_u8(out, (uint8_t)code);
}

/* Text that is too wide loses its middle, because similar names mostly differ at one end. */
static void text_put(struct buffer *out, const char *text, double room)
{
    double width = svg_text_width(text), kept = room - TEXT_SIZE, at = 0;
    bool fits = room <= 0 || width <= room, cut = false;
    while (*text) {
        uint32_t code = character_take(&text);
        double end = at + character_width(code);
        if (fits || end <= 0.6 * kept || at >= width - 0.4 * kept) {
            character_put(out, code);
        } else if (!cut) {
            character_put(out, 0x2026);
            cut = true;
        }
        at = end;
    }
}

void svg_text(struct buffer *out, double x, double y, const char *text, struct text_style style)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    double size = style.size > 0 ? style.size : TEXT_SIZE;
    /* Some renderers lack paint-order, so the halo is a separate text element. */
    for (int halo = style.halo; halo >= 0; halo--) {
        buffer_printf(out, "<text x=\"%.1f\" y=\"%.1f\"", x, y + 0.35 * size);
        if (style.anchor != ANCHOR_START)
            buffer_printf(out, " text-anchor=\"%s\"", anchors[style.anchor]);
        if (size != TEXT_SIZE)
            buffer_printf(out, " font-size=\"%g\"", size);
        if (style.angle != 0)
            buffer_printf(out, " transform=\"rotate(%.1f %.1f %.1f)\"", style.angle, x, y);
        if (style.bold)
            buffer_put_text(out, " font-weight=\"bold\"");
        if (style.soft)
            buffer_printf(out, " fill=\"#%06x\"", INK_SOFT);
        buffer_put_text(out, halo ? " stroke=\"#ffffff\" stroke-width=\"3\">" : ">");
        text_put(out, text, style.room * TEXT_SIZE / size / (style.bold ? 1.1 : 1));
        buffer_put_text(out, "</text>\n");
    }
}

void svg_mark(struct buffer *out, enum plot_mark mark, double x, double y, double radius,
              unsigned colour)
{
    static const struct {
        int corners;
        double first_degrees, source;
    } shapes[MARK_SHAPES] = {{0, 0, 1}, {4, 45, 1.25}, {3, -90, 1.4}, {4, 0, 1.3}, {3, 90, 1.4}};
    if (mark == MARK_CIRCLE) {
        buffer_printf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f", x, y, radius);
    } else {
        buffer_put_text(out, "<polygon points=\"");
        double reach = radius * shapes[mark].source;
        for (int i = 0; i < shapes[mark].corners; i++) {
            double angle =
                (shapes[mark].first_degrees / 180 + 2.0 * i / shapes[mark].corners) * M_PI;
            buffer_printf(out, "%.1f,%.1f ", x + reach * cos(angle), y + reach * sin(angle));
        }
    }
    buffer_printf(out, "\" fill=\"#%06x\" stroke=\"#%06x\" stroke-width=\"%.2f\"/>\n", colour, INK,
                  radius < 2.5 ? 0 : fmin(radius / 7, 0.7));
}

static void rect_start(struct buffer *out, struct box box)
{
    buffer_printf(out, "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\"",
                  fmin(box.left, box.right), fmin(box.top, box.bottom), fabs(box.right - box.left),
                  fabs(box.bottom - box.top));
}

void svg_rect(struct buffer *out, struct box box, unsigned colour)
{
    rect_start(out, box);
    buffer_printf(out, " fill=\"#%06x\"/>\n", colour);
}

void svg_hatch(struct buffer *out, struct box box)
{
    rect_start(out, box);
    buffer_put_text(out, " fill=\"url(#hatch)\"/>\n");
}

void svg_line(struct buffer *out, struct box ends, unsigned colour, double width, bool dashed)
{
    svg_path_start(out);
    svg_path_move(out, ends.left, ends.top);
    svg_path_line(out, ends.right, ends.bottom);
    svg_path_stroke(out, colour, width, dashed);
}

void svg_path_start(struct buffer *out)
{
    buffer_put_text(out, "<path d=\"");
}

void svg_path_move(struct buffer *out, double x, double y)
{
    buffer_printf(out, "M%.1f %.1f", x, y);
}

void svg_path_line(struct buffer *out, double x, double y)
{
    buffer_printf(out, "L%.1f %.1f", x, y);
}

void svg_path_dot(struct buffer *out, double x, double y)
{
    buffer_printf(out, "M%.1f %.1fh.01", x, y);
}

void svg_path_stroke(struct buffer *out, unsigned colour, double width, bool dashed)
{
    buffer_printf(out, "\" fill=\"none\" stroke=\"#%06x\" stroke-width=\"%.2g\"%s/>\n", colour,
                  width, dashed ? DASHES : "");
}

void svg_path_fill(struct buffer *out, unsigned colour, double opacity)
{
    buffer_printf(out, "\" fill=\"#%06x\" fill-opacity=\"%g\"/>\n", colour, opacity);
}

static void title_put(struct buffer *out, const char *text)
{
    buffer_put_text(out, "<title>");
    text_put(out, text, TIP_ROOM);
    buffer_put_text(out, "</title>\n");
}

void svg_tip_start(struct buffer *out, const char *text)
{
    buffer_put_text(out, "<g>");
    title_put(out, text);
}

void svg_tip_end(struct buffer *out)
{
    buffer_put_text(out, "</g>\n");
}

void svg_document(struct buffer *out, double width, double height, const char *title,
                  struct span elements)
{
    buffer_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\""
                  " viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\""
                  " font-size=\"%d\" fill=\"#%06x\" fill-rule=\"evenodd\""
                  " stroke-linecap=\"round\" stroke-linejoin=\"round\">\n",
                  width, height, width, height, TEXT_SIZE, INK);
    title_put(out, title);
    buffer_printf(out,
                  "<defs><pattern id=\"hatch\" width=\"5\" height=\"5\""
                  " patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
                  "<path d=\"M0 0h5v5h-5z\" fill=\"#f9d5da\"/>"
                  "<path d=\"M0 0h2.5v5h-2.5z\" fill=\"#%06x\"/></pattern></defs>\n",
                  INK_ALERT);
    svg_rect(out, (struct box){0, 0, width, height}, PAPER);
    buffer_put(out, elements.data, elements.length);
    buffer_put_text(out, "</svg>\n");
}
