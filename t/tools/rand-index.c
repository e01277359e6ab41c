/*
 * rand-index FILE FILE: prints the adjusted Rand index (Hubert and Arabie, 1985) of two labellings
 * of the same points. Each file has a whole number a line.
 */
#include "../unit/check.h"
#include "points/key_table.h"

static bool label_read(FILE *file, uint64_t *label)
{
    char line[64], *end;
    if (!fgets(line, sizeof line, file))
        return false;
    *label = (uint64_t)strtoll(line, &end, 10);
    CHECK(end != line, "not a label: %s", line);
    return true;
}

/* The pairs of points that share an entry. */
static double pairs_count(struct key_table *counts)
{
    double pairs = 0;
    for (size_t i = 0; i < counts->count; i++) {
        double count = (double)key_table_at(counts, i)[counts->key_words];
        pairs += count * (count - 1) / 2;
    }
    key_table_free(counts);
    return pairs;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: rand-index FILE FILE");
    FILE *first = fopen(argv[1], "r"), *second = fopen(argv[2], "r");
    CHECK(first && second, "cannot open %s or %s", argv[1], argv[2]);
    struct key_table rows = {.key_words = 1, .entry_words = 2}, columns = rows;
    struct key_table cells = {.key_words = 2, .entry_words = 3};
    uint64_t labels[2];
    double count = 0;
    while (label_read(first, &labels[0])) {
        CHECK(label_read(second, &labels[1]), "%s is the shorter", argv[2]);
        key_table_get(&rows, &labels[0], 1)[1]++;
        key_table_get(&columns, &labels[1], 1)[1]++;
        key_table_get(&cells, labels, 2)[2]++;
        count++;
    }
    CHECK(count > 1 && !label_read(second, &labels[1]), "%s is too short", argv[1]);
    double in_first = pairs_count(&rows), in_second = pairs_count(&columns);
    double in_both = pairs_count(&cells), most = (in_first + in_second) / 2;
    double by_chance = in_first * in_second / (count * (count - 1) / 2);
    printf("%.4f\n", most == by_chance ? 1 : (in_both - by_chance) / (most - by_chance));
    fclose(first);
    fclose(second);
    return 0;
}
