/* Pictures in memory. */
#pragma once

#include "base/buffer.h"

enum { IMAGE_PIXELS_MAX = 1 << 28, IMAGE_SIDE_MAX = 1000000 };

/* Rows from the top, without padding. All zeros is no picture. */
struct image {
    size_t width, height;
    unsigned channels; /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGB and alpha */
    unsigned depth;    /* bytes in a sample: 1, or 2 with the high one first, as files have them */
    uint8_t *bytes;
};

/* Gives an image of known shape its bytes, all zero. Refuses one that is empty or too large. */
int image_allocate(struct image *image, struct error *error);
void image_free(struct image *image);

/* The same picture with other channels or depth. Alpha that is dropped shows white behind it. */
struct image image_convert(const struct image *image, unsigned channels, unsigned depth);

/* Turns and mirrors a picture that has that Exif orientation, 1 to 8, so that it is upright. */
void image_orient(struct image *image, unsigned orientation);

static inline size_t image_pixels(const struct image *image)
{
    return image->width * image->height;
}

static inline size_t image_row_bytes(const struct image *image)
{
    return image->width * image->channels * image->depth;
}

static inline bool image_has_alpha(const struct image *image)
{
    return image->channels % 2 == 0;
}

/* The channels that are not alpha. */
static inline unsigned image_colours(const struct image *image)
{
    return image->channels < 3 ? 1 : 3;
}

/* The largest value of a sample. */
static inline unsigned image_full(const struct image *image)
{
    return image->depth == 1 ? UINT8_MAX : UINT16_MAX;
}

static inline unsigned image_get(const struct image *image, size_t pixel, unsigned channel)
{
    const uint8_t *at = image->bytes + (pixel * image->channels + channel) * image->depth;
    return image->depth == 1 ? at[0] : (unsigned)at[0] << 8 | at[1];
}

static inline void image_set(struct image *image, size_t pixel, unsigned channel, unsigned value)
{
    uint8_t *at = image->bytes + (pixel * image->channels + channel) * image->depth;
    if (image->depth == 2)
        *at++ = (uint8_t)(value >> 8);
    *at = (uint8_t)value;
}

static inline unsigned image_alpha(const struct image *image, size_t pixel)
{
    return image_has_alpha(image) ? image_get(image, pixel, image->channels - 1)
                                  : image_full(image);
}
