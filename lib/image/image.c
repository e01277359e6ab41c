/* Pictures in memory: their limits, and changes of channels and depth. */
#include "image/image.h"

#include <math.h>

int image_allocate(struct image *image, struct error *error)
{
    if (!image->width || !image->height)
        return error_set(error, "the picture has no pixels");
    if (MAX(image->width, image->height) > IMAGE_SIDE_MAX ||
        (uint64_t)image->width * image->height > IMAGE_PIXELS_MAX)
        return error_set(error, "%zu x %zu pixels is over the limit of %d, or %d on a side",
                         image->width, image->height, IMAGE_PIXELS_MAX, IMAGE_SIDE_MAX);
    image->bytes = memory_new(image->height, image_row_bytes(image));
    return 0;
}

void image_free(struct image *image)
{
    free(image->bytes);
    *image = (struct image){0};
}

static void pixel_convert(const struct image *from, struct image *to, size_t pixel)
{
    double full = image_full(from), scale = image_full(to) / full, colour[3];
    double alpha = image_alpha(from, pixel), cover = image_has_alpha(to) ? 1 : alpha / full;
    for (unsigned c = 0; c < 3; c++)
        colour[c] = cover * image_get(from, pixel, c % image_colours(from)) + (1 - cover) * full;
    if (image_colours(to) == 1) /* the luma of ITU-R BT.601 */
        colour[0] = 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2];
    for (unsigned c = 0; c < image_colours(to); c++)
        image_set(to, pixel, c, (unsigned)lrint(colour[c] * scale));
    if (image_has_alpha(to))
        image_set(to, pixel, to->channels - 1, (unsigned)lrint(alpha * scale));
}

struct image image_convert(const struct image *image, unsigned channels, unsigned depth)
{
    struct image result = {image->width, image->height, channels, depth, NULL};
    result.bytes = memory_new(result.height, image_row_bytes(&result));
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++)
        pixel_convert(image, &result, pixel);
    return result;
}

void image_orient(struct image *image, unsigned orientation)
{
    if (orientation < 2 || orientation > 8)
        return;
    bool transposed = orientation >= 5;
    bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
    bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    size_t size = (size_t)image->channels * image->depth;
    struct image upright = *image;
    upright.width = transposed ? image->height : image->width;
    upright.height = transposed ? image->width : image->height;
    upright.bytes = memory_new(image_pixels(image), size);
    for (size_t y = 0; y < image->height; y++)
        for (size_t x = 0; x < image->width; x++) {
            size_t across = from_right ? image->width - 1 - x : x;
            size_t down = from_bottom ? image->height - 1 - y : y;
            size_t to = transposed ? across * upright.width + down : down * upright.width + across;
            memcpy(upright.bytes + to * size, image->bytes + (y * image->width + x) * size, size);
        }
    free(image->bytes);
    *image = upright;
}
