/* The Netpbm formats: bitmaps, greymaps and pixmaps, plain and raw, and PAM. */
#include <ctype.h>

#include "base/cursor.h"
#include "image/codecs.h"

enum { NUMBER_MAX = 1000000000 };

struct pnm {
    struct cursor cursor;
    bool plain;  /* samples are decimal text */
    bool bitmap; /* samples are bits, and 1 is black */
    unsigned maximum;
};

static int byte_peek(const struct cursor *cursor)
{
    return cursor->left ? (unsigned char)*cursor->at : '\0';
}

/* Stops before the end of the line. */
static void line_skip(struct cursor *cursor)
{
    while (cursor->left && byte_peek(cursor) != '\n' && byte_peek(cursor) != '\r')
        cursor_u8(cursor);
}

/* Passes over white space and comments. */
static void blanks_skip(struct cursor *cursor)
{
    while (isspace(byte_peek(cursor)) || byte_peek(cursor) == '#')
        if (cursor_u8(cursor) == '#')
            line_skip(cursor);
}

static unsigned number_read(struct cursor *cursor)
{
    blanks_skip(cursor);
    if (!isdigit(byte_peek(cursor)))
        cursor_fail(cursor);
    uint64_t value = 0;
    while (isdigit(byte_peek(cursor))) {
        value = value * 10 + cursor_u8(cursor) - '0';
        if (value > NUMBER_MAX)
            cursor_fail(cursor);
    }
    return (unsigned)value;
}

static bool word_take(struct cursor *cursor, const char *word)
{
    size_t length = strlen(word);
    if (cursor->left < length || memcmp(cursor->at, word, length) != 0)
        return false;
    cursor_take(cursor, length);
    return true;
}

static void pam_header_read(struct pnm *pnm, struct image *image)
{
    struct cursor *cursor = &pnm->cursor;
    for (blanks_skip(cursor); !cursor->failed && !word_take(cursor, "ENDHDR");
         blanks_skip(cursor)) {
        if (word_take(cursor, "WIDTH"))
            image->width = number_read(cursor);
        else if (word_take(cursor, "HEIGHT"))
            image->height = number_read(cursor);
        else if (word_take(cursor, "DEPTH"))
            image->channels = number_read(cursor);
        else if (word_take(cursor, "MAXVAL"))
            pnm->maximum = number_read(cursor);
        else if (word_take(cursor, "TUPLTYPE") && !word_take(cursor, " CMYK"))
            line_skip(cursor);
        else
            cursor_fail(cursor);
    }
}

static int header_read(struct pnm *pnm, struct image *image, struct error *error)
{
    struct cursor *cursor = &pnm->cursor;
    int kind = cursor_u8(cursor) == 'P' ? cursor_u8(cursor) - '0' : 0;
    pnm->plain = kind <= 3;
    pnm->bitmap = kind == 1 || kind == 4;
    if (kind == 7) {
        pam_header_read(pnm, image);
    } else {
        image->channels = kind % 3 == 0 ? 3 : 1;
        image->width = number_read(cursor);
        image->height = number_read(cursor);
        pnm->maximum = pnm->bitmap ? 1 : number_read(cursor);
    }
    if (byte_peek(cursor) == '#')
        line_skip(cursor);
    if (kind < 1 || kind > 7 || !isspace(cursor_u8(cursor)))
        return error_set(error, "the PNM header is malformed");
    if (pnm->maximum < 1 || pnm->maximum > UINT16_MAX)
        return error_set(error, "the largest sample value must be 1 to 65535, not %u",
                         pnm->maximum);
    if (image->channels < 1 || image->channels > 4)
        return error_set(error, "a picture must have 1 to 4 channels, not %u", image->channels);
    image->depth = pnm->maximum > UINT8_MAX ? 2 : 1;
    return 0;
}

/* `bits` carries the byte of a raw bitmap from one column to the next. */
static unsigned sample_read(struct pnm *pnm, size_t column, unsigned *bits)
{
    struct cursor *cursor = &pnm->cursor;
    if (pnm->bitmap && pnm->plain) {
        blanks_skip(cursor);
        return cursor_u8(cursor) ^ (unsigned)'1';
    }
    if (pnm->bitmap) {
        if (column % 8 == 0)
            *bits = cursor_u8(cursor);
        return ~*bits >> (7 - column % 8) & 1;
    }
    if (pnm->plain)
        return number_read(cursor);
    unsigned first = cursor_u8(cursor);
    return pnm->maximum > UINT8_MAX ? first << 8 | cursor_u8(cursor) : first;
}

static int row_read(struct pnm *pnm, struct image *image, size_t row, struct error *error)
{
    unsigned bits = 0, full = image_full(image);
    for (size_t column = 0; column < image->width; column++)
        for (unsigned channel = 0; channel < image->channels; channel++) {
            unsigned value = sample_read(pnm, column, &bits);
            if (pnm->cursor.failed)
                return error_set(error, "row %zu is cut short or malformed", row + 1);
            if (value > pnm->maximum)
                return error_set(error, "row %zu has a sample over the maximum of %u", row + 1,
                                 pnm->maximum);
            if (pnm->maximum != full)
                value = (value * full + pnm->maximum / 2) / pnm->maximum;
            image_set(image, row * image->width + column, channel, value);
        }
    return 0;
}

int pnm_decode(struct span file, struct image *image, struct error *error)
{
    struct pnm pnm = {.cursor = cursor_of(file)};
    if (header_read(&pnm, image, error) < 0)
        return -1;
    uint64_t pixels = (uint64_t)image->width * image->height;
    if (pixels <= IMAGE_PIXELS_MAX && pixels / 8 > pnm.cursor.left)
        return error_set(error, "the file is cut short: it cannot hold %zu x %zu pixels",
                         image->width, image->height);
    if (image_allocate(image, error) < 0)
        return -1;
    for (size_t row = 0; row < image->height; row++)
        if (row_read(&pnm, image, row, error) < 0)
            return -1;
    blanks_skip(&pnm.cursor);
    if (pnm.cursor.left)
        return error_set(error, "there is more after the picture, and only one can be read");
    return 0;
}

int pnm_encode(const struct image *image, struct buffer *out, struct error *error)
{
    (void)error;
    buffer_printf(out, "P%d\n%zu %zu\n%u\n", image->channels == 1 ? 5 : 6, image->width,
                  image->height, image_full(image));
    buffer_put(out, image->bytes, image->height * image_row_bytes(image));
    return 0;
}

int pam_encode(const struct image *image, struct buffer *out, struct error *error)
{
    (void)error;
    buffer_printf(out, "P7\nWIDTH %zu\nHEIGHT %zu\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s%s\nENDHDR\n",
                  image->width, image->height, image->channels, image_full(image),
                  image_colours(image) == 1 ? "GRAYSCALE" : "RGB",
                  image_has_alpha(image) ? "_ALPHA" : "");
    buffer_put(out, image->bytes, image->height * image_row_bytes(image));
    return 0;
}
