/* Of a few tasks with prices, the dearest set that one node can take under all the rules. */
#ifndef PLACE_KNAPSACK_H
#define PLACE_KNAPSACK_H

#include "place/budget.h"
#include "place/bulk.h"
#include "place/placement.h"

enum { KNAPSACK_ITEMS_MOST = 24 };

/* Set `count` to 0, and add the items. They are kept by descending price for their bulk. */
struct knapsack {
    size_t count;
    struct knapsack_item {
        uint32_t task;
        double price, bulk, density;
    } items[KNAPSACK_ITEMS_MOST];
};

struct choice {
    double price;
    uint32_t items; /* a bit for each */
};

void knapsack_add(struct knapsack *knapsack, uint32_t task, double price, double bulk);

/*
 * Searches, for a bounded time, for items that cost more than `to_beat` and fit beside what the
 * node holds. The choice has no items if it finds none.
 */
struct choice knapsack_choose(const struct knapsack *knapsack, const struct placement *placement,
                              const struct bulk *bulk, uint32_t node, double to_beat,
                              struct budget *budget);

#endif
