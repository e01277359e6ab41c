/* Picture files of any format: which codec reads one, and what each can hold. */
#include "image/image_file.h"

#include <strings.h>

#include "base/io.h"
#include "image/codecs.h"

static const size_t FILE_BYTES_MAX = UINT32_MAX;

static const struct image_format formats[] = {
    {"png", png_file_encode, .alpha = true},   {"jpg", jpeg_file_encode, .lossy = true},
    {"jpeg", jpeg_file_encode, .lossy = true}, {"pnm", pnm_encode, .colours = 0},
    {"pgm", pnm_encode, .colours = 1},         {"ppm", pnm_encode, .colours = 3},
    {"pam", pam_encode, .alpha = true},
};

const struct image_format *image_format_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

static int image_decode(struct span file, struct image *image, struct error *error)
{
    if (file.length == 0)
        return error_set(error, "the file is empty");
    struct span magic = {file.data, MIN(file.length, 2)};
    if (span_equal(magic, span_of("\x89P")))
        return png_file_decode(file, image, error);
    if (span_equal(magic, span_of("\xff\xd8")))
        return jpeg_file_decode(file, image, error);
    if (magic.length == 2 && magic.data[0] == 'P' && magic.data[1] >= '1' && magic.data[1] <= '7')
        return pnm_decode(file, image, error);
    return error_set(error, "not a PNG, JPEG or PNM picture");
}

int image_read(const char *path, struct image *image, struct error *error)
{
    struct buffer file = {0};
    *image = (struct image){0};
    int result = io_read_file(path, FILE_BYTES_MAX, &file, error);
    if (result == 0 && image_decode(buffer_span(&file), image, error) < 0) {
        image_free(image);
        result = error_prefix(error, "%s", strcmp(path, "-") == 0 ? "stdin" : path);
    }
    buffer_free(&file);
    return result;
}

int image_encode(const struct image *image, const struct image_format *format, struct buffer *out,
                 struct error *error)
{
    unsigned channels = (format->colours ? format->colours : image_colours(image)) +
                        (format->alpha && image_has_alpha(image));
    unsigned depth = format->lossy ? 1 : image->depth;
    if (channels == image->channels && depth == image->depth)
        return format->encode(image, out, error);
    struct image converted = image_convert(image, channels, depth);
    int result = format->encode(&converted, out, error);
    image_free(&converted);
    return result;
}
