/* A stable sort of amounts, in linear time. */
#ifndef PLACE_RANKING_H
#define PLACE_RANKING_H

#include <stddef.h>
#include <stdint.h>

/*
 * The indexes 0 to count - 1, by descending amounts[index * stride] and then ascending. No amount
 * may be negative. The caller frees the result.
 */
uint32_t *ranking_descending(const int64_t *amounts, size_t stride, size_t count);

#endif
