/* Adding a batch of raw rows to the cells of their groups. */
#pragma once

#include "reduce/accumulators.h"
#include "reduce/binding.h"
#include "reduce/grouping.h"

/* Each thread has its own. Set the first four members; the rest begins as zeros. */
struct intake {
    const struct binding *binding;
    const struct accumulator_layout *layout;
    struct grouping *grouping;
    unsigned worker;
    struct key_maker keys;
    struct buffer scratch[2];
};

int intake_batch(struct intake *intake, const struct batch *batch, struct error *error);
void intake_free(struct intake *intake);

static inline bool plan_has_grid(const struct reduce_plan *plan)
{
    return plan->shape == OP_HIST || plan->shape == OP_ALIGN;
}

/* The index of a bin or an interval is the last part of a key, in decimal. */
static inline size_t plan_key_parts(const struct reduce_plan *plan)
{
    return plan->key_count + plan_has_grid(plan);
}
