/* Host lists against a plain array of names, on seeded random lists. */
#include "topo/hostlist.h"
#include "base/hash.h"
#include "check.h"
#include "reduce/leaves.h"

enum { NAMES_MAX = 400 };

struct names {
    char text[NAMES_MAX][64];
    size_t count;
};

static void names_make(struct names *names, uint64_t *seed)
{
    static const char *const prefixes[] = {"n",    "n0",      "r1n", "r2n",
                                           "me@n", "10.0.0.", "::",  "x12345678901234567"};
    static const char *const suffixes[] = {"", "", "", "-ib", "-ib0", ":7", "5"};
    static const int starts[] = {0, 1, 8, 95, 998};
    names->count = 0;
    for (uint64_t runs = random_below(seed, 20); runs > 0; runs--) {
        const char *prefix = prefixes[random_below(seed, COUNT_OF(prefixes))];
        const char *suffix = suffixes[random_below(seed, COUNT_OF(suffixes))];
        int number = starts[random_below(seed, COUNT_OF(starts))];
        int width = (int)random_below(seed, 4), step = 1 + (random_below(seed, 5) == 0);
        for (uint64_t left = 1 + random_below(seed, 15); left > 0; left--, number += step)
            snprintf(names->text[names->count++], sizeof names->text[0], "%s%0*d%s", prefix, width,
                     number, suffix);
    }
}

static size_t names_find(const struct names *names, const char *name)
{
    size_t at = 0;
    while (at < names->count && strcmp(names->text[at], name) != 0)
        at++;
    return at;
}

static void check_same(struct hostlist *list, const struct names *names)
{
    CHECK(hostlist_count(list) == names->count, "%zu names", hostlist_count(list));
    struct buffer name = {0};
    for (size_t i = 0, found = 0; i < names->count; i++) {
        name.length = 0;
        hostlist_name(list, i, &name);
        CHECK(strcmp(buffer_string(&name), names->text[i]) == 0, "%s", name.data);
        CHECK(hostlist_find(list, buffer_span(&name), &found), "%s", name.data);
        CHECK(found == names_find(names, name.data), "%s at %zu", name.data, found);
    }
    buffer_free(&name);
}

static void check_slices_and_encoding(const struct hostlist *list, const struct names *names,
                                      uint64_t *seed)
{
    struct hostlist *sliced = hostlist_new(), *decoded = hostlist_new();
    for (size_t at = 0, count = 0; at < names->count; at += count) {
        count = random_below(seed, 20);
        hostlist_append_slice(sliced, list, at, count);
    }
    struct buffer bytes = {0};
    hostlist_encode(sliced, &bytes);
    struct cursor cursor = cursor_of(buffer_span(&bytes));
    hostlist_decode(decoded, &cursor);
    CHECK(cursor_done(&cursor), "%zu bytes left", cursor.left);
    check_same(decoded, names);
    buffer_free(&bytes);
    hostlist_free(sliced);
    hostlist_free(decoded);
}

/* The fold holds just these names, and is the same whatever order they came in. */
static void check_fold(const struct hostlist *list, const struct names *names)
{
    struct hostlist *reversed = hostlist_new(), *expanded = hostlist_new();
    size_t distinct = 0, found = 0;
    for (size_t i = names->count; i-- > 0;) {
        hostlist_append(reversed, span_of(names->text[i]));
        distinct += names_find(names, names->text[i]) == i;
    }
    struct buffer folded = {0}, again = {0};
    hostlist_fold(list, &folded);
    hostlist_fold(reversed, &again);
    CHECK(strcmp(buffer_string(&folded), buffer_string(&again)) == 0, "%s", folded.data);
    struct error error;
    CHECK(!distinct || hostlist_add(expanded, folded.data, &error) == 0, "%s", error.text);
    CHECK(hostlist_count(expanded) == distinct, "%s", folded.data);
    for (size_t i = 0; i < names->count; i++)
        CHECK(hostlist_find(expanded, span_of(names->text[i]), &found), "%s", names->text[i]);
    buffer_free(&folded);
    buffer_free(&again);
    hostlist_free(reversed);
    hostlist_free(expanded);
}

/* Ranges that overlap along any of three axes fold as their names do when given one by one. */
static void check_fold_of_ranges(uint64_t *seed)
{
    struct hostlist *ranges = hostlist_new(), *singles = hostlist_new();
    for (uint64_t runs = 1 + random_below(seed, 12); runs > 0; runs--) {
        int numbers[3], width = (int)random_below(seed, 3);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            numbers[i] = 7 + (int)random_below(seed, 4);
        uint64_t axis = random_below(seed, COUNT_OF(numbers));
        for (uint64_t left = 1 + random_below(seed, 8); left > 0; left--, numbers[axis]++) {
            char name[64];
            snprintf(name, sizeof name, "r%0*dn%d-ib%d", width, numbers[0], numbers[1], numbers[2]);
            hostlist_append(ranges, span_of(name));
            hostlist_append(singles, span_of(name));
            hostlist_append(singles, span_of("gap"));
        }
    }
    hostlist_append(ranges, span_of("gap"));
    struct buffer folded = {0}, expected = {0};
    hostlist_fold(ranges, &folded);
    hostlist_fold(singles, &expected);
    CHECK(strcmp(buffer_string(&folded), buffer_string(&expected)) == 0, "%s", folded.data);
    buffer_free(&folded);
    buffer_free(&expected);
    hostlist_free(ranges);
    hostlist_free(singles);
}

static void check_match(const struct hostlist *list, const struct names *names, uint64_t *seed)
{
    struct names wanted;
    names_make(&wanted, seed);
    struct hostlist *other = hostlist_new();
    for (size_t i = 0; i < wanted.count; i++)
        hostlist_append(other, span_of(wanted.text[i]));
    struct rank_set indexes = {0};
    hostlist_match(list, other, &indexes);
    for (uint32_t i = 0; i < names->count; i++) {
        const char *name = names->text[i], *at = strchr(name, '@');
        bool listed = names_find(&wanted, name) < wanted.count ||
                      (at && names_find(&wanted, at + 1) < wanted.count);
        CHECK(rank_set_has(&indexes, i) == listed, "%s", name);
    }
    rank_set_free(&indexes);
    hostlist_free(other);
}

static void check_ranges_stay_small(void)
{
    struct hostlist *list = hostlist_new();
    struct error error;
    CHECK(hostlist_add(list, "n[1-100000],m[1-50000].dc1", &error) == 0, "%s", error.text);
    struct buffer bytes = {0};
    hostlist_encode(list, &bytes);
    CHECK(bytes.length < 32, "%zu bytes", bytes.length);
    buffer_free(&bytes);
    hostlist_free(list);
}

static void check_miscounted_host_bag_is_refused(void)
{
    struct host_bag bag = {0};
    host_bag_add(&bag, &(struct leaf_output){.host = (char[]){"n1"}});
    for (int count = 0; count < 3; count++) {
        struct buffer bytes = {0};
        buffer_put_varint(&bytes, (uint64_t)count);
        hostlist_encode(bag.hosts, &bytes);
        struct cursor cursor = cursor_of(buffer_span(&bytes));
        struct host_bag merged = {0};
        host_bag_merge(&merged, &cursor);
        CHECK(cursor_done(&cursor) == (count == 1), "one name for %d", count);
        host_bag_free(&merged);
        buffer_free(&bytes);
    }
    host_bag_free(&bag);
}

int main(void)
{
    for (uint64_t round = 0; round < 1000; round++) {
        uint64_t seed = round;
        struct names names;
        names_make(&names, &seed);
        struct hostlist *list = hostlist_new();
        for (size_t i = 0; i < names.count; i++)
            hostlist_append(list, span_of(names.text[i]));
        check_same(list, &names);
        check_slices_and_encoding(list, &names, &seed);
        check_fold(list, &names);
        check_match(list, &names, &seed);
        check_fold_of_ranges(&seed);
        hostlist_free(list);
    }
    check_ranges_stay_small();
    check_miscounted_host_bag_is_refused();
    return 0;
}
