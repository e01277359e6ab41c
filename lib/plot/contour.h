/* A density over a panel, drawn as filled contours. */
#pragma once

#include "plot/svg.h"

/* Values at the points of a lattice over a box, with a border of zeros around them. */
struct field_grid {
    struct box box;
    size_t columns, rows;
    double *values; /* for the caller to free */
};

struct field_grid field_new(struct box box);
/* Spreads a weight over the lattice points around a position. One outside the box is ignored. */
void field_add(struct field_grid *field, double x, double y, double weight);
/* Blurs by a Gaussian with these sigmas in pixels, and scales the highest value to 1. */
void field_smooth(struct field_grid *field, double x_sigma, double y_sigma);
/* The value at a place along the top of the box. */
double field_top_value(const struct field_grid *field, double x);
/* Fills the parts that are above a positive level. */
void field_fill(const struct field_grid *field, double level, unsigned colour, struct buffer *out);
