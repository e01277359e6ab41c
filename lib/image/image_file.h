/* Picture files of any format. A program that uses this links libpng and libjpeg. */
#pragma once

#include "image/image.h"

struct image_format {
    const char *name; /* also the ending of its files */
    int (*encode)(const struct image *image, struct buffer *out, struct error *error);
    unsigned colours; /* 1 or 3, or 0 if it holds both */
    bool alpha;
    bool lossy; /* a lossy format also has only 8 bits a sample */
};

/* The format of that name, in any letter case, or NULL. */
const struct image_format *image_format_find(const char *name);

/* Reads a file ("-" is stdin), whose first bytes say what it is. The error names it. */
int image_read(const char *path, struct image *image, struct error *error);

/* Appends as much of the picture as the format can hold. */
int image_encode(const struct image *image, const struct image_format *format, struct buffer *out,
                 struct error *error);
