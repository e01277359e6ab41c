/* Sorting by 64-bit keys in linear time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct radix_item {
    uint64_t key;
    size_t index; /* says which of the caller's things this is */
};

/*
 * Sorts by ascending key, and keeps the order of items with equal keys. Bits in which no keys
 * differ cost nothing. To sort in descending order, complement the keys.
 */
void radix_sort(struct radix_item *items, size_t count);
