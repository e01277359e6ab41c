/* The units in which a grid summary counts offsets, and its cells in those units. */
#pragma once

struct quantiser {
    double unit, per_unit;
    double cell, per_cell; /* a cell's width in units */
    double middle;         /* of the offsets that a cell has */
    double far;            /* from here out, doubles are sparse and each has a cell to itself */
};

/* Adding this rounds a number under 2^51 to a whole one, which is then in the sum's low bits. */
#define ROUNDER 0x1.8p52
