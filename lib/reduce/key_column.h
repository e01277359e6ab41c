/* The groups' keys as the first columns of the result. */
#ifndef REDUCE_KEY_COLUMN_H
#define REDUCE_KEY_COLUMN_H

#include "reduce/groups.h"
#include "reduce/plan.h"
#include "reduce/result.h"

/* Declares the group columns: as numbers if every key would be written back as it is, or is empty.
 */
void key_columns_declare(const struct plan *plan, const struct groups *groups, size_t part_count,
                         struct result *result, struct buffer *scratch);
/* Puts the first `count` parts of a key into the first columns of the result. */
void key_columns_put(struct cursor *key, size_t count, size_t part_count, struct result *result);

#endif
