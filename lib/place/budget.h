/* The limit on a search's work. It counts steps and not time, so that a run can be repeated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { BUDGET_STEPS_BETWEEN_CHECKS = 1 << 18 };

struct budget {
    uint64_t spent, limit;
    uint64_t turn_end; /* the value of `spent` at which the current heuristic must stop */
    uint64_t expected; /* how many steps a time limit is likely to allow, or 0 */
    uint64_t next_check;
    /* Called now and then, if it is set; true ends the search. */
    bool (*expired)(void *context);
    void *context;
};

static inline bool budget_is_spent(struct budget *budget)
{
    if (budget->expired && budget->spent >= budget->next_check) {
        budget->next_check = budget->spent + BUDGET_STEPS_BETWEEN_CHECKS;
        if (budget->expired(budget->context))
            budget->limit = 0;
    }
    return budget->spent >= budget->limit;
}

static inline bool budget_turn_is_over(struct budget *budget)
{
    return budget_is_spent(budget) || budget->spent >= budget->turn_end;
}

/* Limits one phase to that share of what is left. Returns the limit, for budget_widen. */
static inline uint64_t budget_narrow(struct budget *budget, double share)
{
    uint64_t limit = budget->limit;
    uint64_t end = budget->expected && budget->expected < limit ? budget->expected : limit;
    if (budget->spent < end)
        budget->limit = budget->spent + 1 + (uint64_t)(share * (double)(end - budget->spent - 1));
    return limit;
}

/* Ends the phase. A budget whose time is up stays spent. */
static inline void budget_widen(struct budget *budget, uint64_t limit)
{
    if (budget->limit)
        budget->limit = limit;
}
