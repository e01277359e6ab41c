/* PNG, through libpng. Samples are taken as they are stored, without gamma correction. */
#include <png.h>
#include <zlib.h>

#include "base/cursor.h"
#include "image/codecs.h"

static void fault_raise(png_structp png, png_const_charp message)
{
    error_describe(png_get_error_ptr(png), false, "PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng warns about chunks that do not change the pixels. */
static void warning_ignore(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void bytes_take(png_structp png, png_bytep bytes, size_t length)
{
    struct cursor *cursor = png_get_io_ptr(png);
    cursor_copy(cursor, bytes, length);
    if (cursor->failed)
        png_error(png, "the file is cut short");
}

static void bytes_put(png_structp png, png_bytep bytes, size_t length)
{
    buffer_put(png_get_io_ptr(png), bytes, length);
}

static int pixels_read(png_structp png, png_infop info, struct image *image, struct error *error)
{
    if (setjmp(png_jmpbuf(png)))
        return -1;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    bool alpha = png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA ||
                 png_get_valid(png, info, PNG_INFO_tRNS);
    image->width = png_get_image_width(png, info);
    image->height = png_get_image_height(png, info);
    image->channels = (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3U : 1U) + alpha;
    image->depth = png_get_bit_depth(png, info) == 16 ? 2 : 1;
    if (image_allocate(image, error) < 0)
        return -1;
    png_set_expand(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != image_row_bytes(image))
        png_error(png, "the rows do not have the size that the header gives");
    for (int pass = 0; pass < passes; pass++)
        for (size_t row = 0; row < image->height; row++)
            png_read_row(png, image->bytes + row * image_row_bytes(image), NULL);
    png_read_end(png, NULL);
    return 0;
}

int png_file_decode(struct span file, struct image *image, struct error *error)
{
    struct cursor cursor = cursor_of(file);
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fault_raise, warning_ignore);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &cursor, bytes_take);
    int result = info ? pixels_read(png, info, image, error) : error_set(error, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return result;
}

static int pixels_write(png_structp png, png_infop info, const struct image *image)
{
    if (setjmp(png_jmpbuf(png)))
        return -1;
    int type = (image_colours(image) == 3 ? PNG_COLOR_MASK_COLOR : 0) |
               (image_has_alpha(image) ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, (png_uint_32)image->width, (png_uint_32)image->height,
                 8 * (int)image->depth, type, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    /* Flat areas become runs of zeros; searching for longer matches would take most of the time. */
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_PAETH);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (size_t row = 0; row < image->height; row++)
        png_write_row(png, image->bytes + row * image_row_bytes(image));
    png_write_end(png, NULL);
    return 0;
}

int png_file_encode(const struct image *image, struct buffer *out, struct error *error)
{
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, error, fault_raise, warning_ignore);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, out, bytes_put, NULL);
    int result = info ? pixels_write(png, info, image) : error_set(error, "out of memory");
    png_destroy_write_struct(&png, &info);
    return result;
}
