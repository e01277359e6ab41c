/* Checks the map, the radix sort and the order of values against plain references. */
#include "base/hash.h"
#include "base/map.h"
#include "base/radix.h"
#include "check.h"
#include "table/order.h"

static void check_map_numbers_keys_in_order_of_arrival(uint64_t seed)
{
    enum { KEYS = 3000 };
    struct map map = {.value_size = sizeof(size_t)};
    size_t numbers[KEYS], counts[KEYS] = {0}, distinct = 0;
    for (size_t i = 0; i < 4 * (size_t)KEYS; i++) {
        uint64_t key = random_below(&seed, KEYS);
        CHECK(map_find(&map, MAP_KEY(key)) == (counts[key] ? numbers[key] : MAP_ABSENT), "%zu", i);
        if (counts[key]++ == 0)
            numbers[key] = distinct++;
        CHECK(++*(size_t *)map_get(&map, MAP_KEY(key)) == counts[key], "%zu", i);
        CHECK(span_equal(map_key(&map, numbers[key]), MAP_KEY(key)), "%zu", i);
    }
    map_free(&map);
}

static void check_radix_sort_is_stable(uint64_t seed, size_t count, uint64_t mask)
{
    struct radix_item *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct radix_item){hash_mix(seed + i) & mask, i};
    radix_sort(items, count);
    for (size_t i = 0; i < count; i++) {
        struct radix_item item = items[i];
        CHECK(item.key == (hash_mix(seed + item.index) & mask), "item %zu changed", i);
        CHECK(!i || items[i - 1].key < item.key ||
                  (items[i - 1].key == item.key && items[i - 1].index < item.index),
              "item %zu of %zu is out of order", i, count);
    }
    free(items);
}

static void check_both_forms_of_the_order_agree(void)
{
    static const char *const ascending[] = {
        "-9007199254740993",         "-9007199254740992",    "2",   "10",
        "2026-01-01T12:00:00+05:00", "2026-01-01T08:00:00Z", "n10", "n2"};
    for (size_t i = 1; i < COUNT_OF(ascending); i++) {
        struct span a = span_of(ascending[i - 1]), b = span_of(ascending[i]);
        struct buffer first = {0}, second = {0};
        text_put_sortable(&first, a);
        text_put_sortable(&second, b);
        CHECK(sort_key_compare(sort_key_of_text(a), sort_key_of_text(b)) < 0, "%s", b.data);
        CHECK(span_compare(buffer_span(&first), buffer_span(&second)) < 0, "%s", b.data);
        buffer_free(&first);
        buffer_free(&second);
    }
}

int main(void)
{
    check_map_numbers_keys_in_order_of_arrival(1);
    for (size_t count = 0; count < 20000; count = 3 * count + 1) {
        check_radix_sort_is_stable(count, count, UINT64_MAX);
        check_radix_sort_is_stable(count, count, UINT64_C(0x8000030000000100));
    }
    check_both_forms_of_the_order_agree();
    return 0;
}
