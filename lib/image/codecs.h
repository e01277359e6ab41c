/*
 * The picture formats, one object file each, so that a program links only the libraries it uses.
 * A decoder fills a zeroed image, which the caller frees even after a failure.
 */
#pragma once

#include "image/image.h"

/* Netpbm's P1 to P7. Samples are scaled from the file's maximum to the image's. */
int pnm_decode(struct span file, struct image *image, struct error *error);
/* Writes P5 or P6. The image must have no alpha. */
int pnm_encode(const struct image *image, struct buffer *out, struct error *error);
/* Writes P7. */
int pam_encode(const struct image *image, struct buffer *out, struct error *error);

int png_file_decode(struct span file, struct image *image, struct error *error);
int png_file_encode(const struct image *image, struct buffer *out, struct error *error);

int jpeg_file_decode(struct span file, struct image *image, struct error *error);
/* The image must have one byte a sample, and no alpha. */
int jpeg_file_encode(const struct image *image, struct buffer *out, struct error *error);
