/* The knapsack problem: of a few priced tasks, the most valuable set that one node can take. */
#pragma once

#include "place/budget.h"
#include "place/placement.h"
#include "place/surrogate.h"

enum { KNAPSACK_ITEMS_MAX = 24 };

/* Set `count` to 0, and add the items. They are kept by descending density: price over weight. */
struct knapsack {
    size_t count;
    struct knapsack_item {
        uint32_t task;
        double price, weight, density;
    } items[KNAPSACK_ITEMS_MAX];
};

struct selection {
    double price;
    uint32_t items; /* bit i is set if item i is selected */
};

void knapsack_add(struct knapsack *knapsack, uint32_t task, double price, double weight);

/*
 * Searches, for a bounded time, for items whose total price is over `to_beat` and that fit beside
 * what the node holds. The selection is empty if it finds none.
 */
struct selection knapsack_choose(const struct knapsack *knapsack, const struct placement *placement,
                                 const struct surrogate *surrogate, uint32_t node, double to_beat,
                                 struct budget *budget);
