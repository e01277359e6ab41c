/* How much more a search may do. Steps are counted work, so a run can be repeated. */
#ifndef PLACE_BUDGET_H
#define PLACE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

enum { BUDGET_STEPS_BETWEEN_CHECKS = 1 << 18 };

struct budget {
    uint64_t spent, most;
    uint64_t turn_end; /* where the part of the search that runs now must give way */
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
            budget->most = 0;
    }
    return budget->spent >= budget->most;
}

static inline bool budget_turn_is_over(struct budget *budget)
{
    return budget_is_spent(budget) || budget->spent >= budget->turn_end;
}

#endif
