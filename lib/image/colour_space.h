/* A picture's colours as coordinates in which to measure distance, and back. */
#pragma once

#include "image/image.h"
#include "meanshift/segment.h"

enum colour_space {
    SPACE_RGB, /* the samples as they are */
    SPACE_LAB, /* CIE 1976 L*a*b* of sRGB samples, with D65 as white */
};

/* Alpha, if any pixel is not opaque, is the last plane. A wholly transparent pixel is black. */
struct planes planes_from_image(const struct image *image, enum colour_space space);

/* Writes the planes' colours back into the image that they came from. Its alpha is kept. */
void planes_to_image(const struct planes *planes, enum colour_space space, struct image *image);
