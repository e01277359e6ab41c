/* A picture's colours as coordinates in which to measure distance, and back. */
#ifndef PICTURE_COLOUR_SPACE_H
#define PICTURE_COLOUR_SPACE_H

#include "cluster/segment.h"
#include "picture/image.h"

enum colour_space {
    SPACE_RGB, /* the samples as they are */
    SPACE_LAB, /* CIE 1976 L*a*b* of sRGB samples, with D65 as white */
};

/* Alpha, if any pixel is not opaque, is the last plane. A wholly transparent pixel is black. */
struct planes planes_from_image(const struct image *image, enum colour_space space);

/* Gives the image that the planes were made from their colours. Its alpha stays. */
void planes_to_image(const struct planes *planes, enum colour_space space, struct image *image);

#endif
