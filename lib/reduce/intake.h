/* Adding a batch of raw rows to the cells of their groups. */
#ifndef REDUCE_INTAKE_H
#define REDUCE_INTAKE_H

#include "reduce/binding.h"
#include "reduce/ledger.h"

/* One thread's means for it. Set the first two; the buffers begin as zeros. */
struct intake {
    const struct binding *binding;
    const struct ledger *ledger;
    struct buffer keys, scratch;
};

int intake_batch(struct intake *intake, struct groups *groups, const struct batch *batch,
                 struct error *error);
void intake_free(struct intake *intake);

static inline bool plan_has_grid(const struct plan *plan)
{
    return plan->shape == OP_HIST || plan->shape == OP_ALIGN;
}

/* The index of a bin or an interval is the last part of a key, in decimal. */
static inline size_t plan_key_parts(const struct plan *plan)
{
    return plan->key_count + plan_has_grid(plan);
}

#endif
