/* A picture's colours as coordinates in which to measure distance, and back. */
#include "image/colour_space.h"

#include <math.h>

/* The finest steps at which a* and b* of every sRGB colour fit in 16 bits, around LAB_GREY. */
enum { LAB_LEVEL = 118, LAB_GREY = 32768 };
static const double LAB_STEPS = LAB_LEVEL * 255 / 100.0, LAB_KNEE = 6 / 29.0;

/* Linear sRGB to XYZ as a share of white's, and back. */
static const double to_xyz[3][3] = {{0.4339499, 0.3762098, 0.1898403},
                                    {0.2126729, 0.7151521, 0.0721750},
                                    {0.0177566, 0.1094680, 0.8727754}};
static const double from_xyz[3][3] = {{3.0799545, -1.5371385, -0.5428160},
                                      {-0.9212583, 1.8760108, 0.0452475},
                                      {0.0528874, -0.2040259, 1.1511385}};

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static double light_of(double sample)
{
    return sample <= 0.04045 ? sample / 12.92 : pow((sample + 0.055) / 1.055, 2.4);
}

static double sample_of(double light)
{
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static double lab_compress(double share)
{
    if (share > LAB_KNEE * LAB_KNEE * LAB_KNEE)
        return cbrt(share);
    return share / (3 * LAB_KNEE * LAB_KNEE) + 4 / 29.0;
}

static double lab_expand(double value)
{
    return value > LAB_KNEE ? value * value * value : 3 * LAB_KNEE * LAB_KNEE * (value - 4 / 29.0);
}

/* `lights` maps each value of a sample to its linear intensity. */
static void lab_put(const struct image *image, size_t pixel, const double *lights,
                    struct planes *planes)
{
    bool seen = image_alpha(image, pixel) > 0;
    double light[3], f[3];
    for (unsigned c = 0; c < 3; c++)
        light[c] = seen ? lights[image_get(image, pixel, c % image_colours(image))] : 0;
    for (unsigned c = 0; c < 3; c++)
        f[c] = lab_compress(dot(to_xyz[c], light));
    double lab[3] = {116 * f[1] - 16, 500 * (f[0] - f[1]), 200 * (f[1] - f[2])};
    for (unsigned c = 0; c < image_colours(image); c++)
        planes->values[c][pixel] = (uint16_t)(lrint(lab[c] * LAB_STEPS) + (c ? LAB_GREY : 0));
}

static void lab_get(const struct planes *planes, size_t pixel, struct image *image)
{
    double lab[3] = {0};
    for (unsigned c = 0; c < image_colours(image); c++)
        lab[c] = (planes->values[c][pixel] - (c ? LAB_GREY : 0)) / LAB_STEPS;
    double y = (lab[0] + 16) / 116;
    double xyz[3] = {lab_expand(y + lab[1] / 500), lab_expand(y), lab_expand(y - lab[2] / 200)};
    for (unsigned c = 0; c < image_colours(image); c++) {
        double light = fmin(fmax(dot(from_xyz[c], xyz), 0), 1);
        image_set(image, pixel, c, (unsigned)lrint(sample_of(light) * image_full(image)));
    }
}

static void lab_fill(const struct image *image, struct planes *planes)
{
    unsigned full = image_full(image);
    double *lights = memory_new(full + 1, sizeof *lights);
    for (unsigned value = 0; value <= full; value++)
        lights[value] = light_of((double)value / full);
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++)
        lab_put(image, pixel, lights, planes);
    free(lights);
}

static void rgb_fill(const struct image *image, struct planes *planes)
{
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++)
        if (image_alpha(image, pixel) > 0)
            for (unsigned c = 0; c < image_colours(image); c++)
                planes->values[c][pixel] = (uint16_t)image_get(image, pixel, c);
}

static bool image_is_opaque(const struct image *image)
{
    for (size_t pixel = 0; image_has_alpha(image) && pixel < image_pixels(image); pixel++)
        if (image_alpha(image, pixel) != image_full(image))
            return false;
    return true;
}

struct planes planes_from_image(const struct image *image, enum colour_space space)
{
    unsigned colours = image_colours(image), full = image_full(image);
    unsigned level = space == SPACE_LAB ? LAB_LEVEL : full / 255;
    struct planes planes =
        planes_new(image->width, image->height, colours + !image_is_opaque(image), level);
    (space == SPACE_LAB ? lab_fill : rgb_fill)(image, &planes);
    for (size_t pixel = 0; planes.count > colours && pixel < image_pixels(image); pixel++)
        planes.values[colours][pixel] = (uint16_t)(image_alpha(image, pixel) * 255 * level / full);
    return planes;
}

void planes_to_image(const struct planes *planes, enum colour_space space, struct image *image)
{
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++)
        if (space == SPACE_LAB)
            lab_get(planes, pixel, image);
        else
            for (unsigned c = 0; c < image_colours(image); c++)
                image_set(image, pixel, c, planes->values[c][pixel]);
}
