/* usage: reduce_rows TRIALS. top, concat, classes, fold and arrays against plain loops, in trees.
 */
#include "reduce/diff.h"
#include "reduce_tree.h"
#include "table/builder.h"
#include "topo/hostlist.h"

enum { ROWS_MAX = 200, GROUPS = 3, LINES_MAX = 12, LENGTH_MAX = 9 };

struct row {
    size_t leaf, group, value, tag;
};

static struct row rows[ROWS_MAX];
static size_t row_count;

/* Ties are common. */
static struct forest rows_deal(size_t count, bool are_named)
{
    struct forest forest = {.count = count, .are_named = are_named};
    for (size_t i = 0; i < count; i++)
        buffer_put_text(&forest.leaves[i], "g,v,tag\n");
    for (struct row *row = rows; row < rows + row_count; row++) {
        row->leaf = below(count);
        buffer_printf(&forest.leaves[row->leaf], "g%zu,%g,t%zu\n", row->group,
                      (double)row->value / 2, row->tag);
    }
    return forest;
}

static void rows_make(void)
{
    row_count = below(below(2) ? ROWS_MAX : 6);
    for (struct row *row = rows; row < rows + row_count; row++) {
        row->group = below(GROUPS);
        row->value = below(25);
        row->tag = below(10);
    }
}

static int rows_compare(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return a->value != b->value ? (a->value > b->value ? -1 : 1) : (int)a->tag - (int)b->tag;
}

static void top_trial(void)
{
    rows_make();
    size_t count = 1 + below(LEAVES_MAX), k = 1 + below(20);
    struct forest one = rows_deal(count, false), other = rows_deal(count, false);
    qsort(rows, row_count, sizeof *rows, rows_compare);
    struct buffer expected = {0}, ops = {0};
    buffer_put_text(&expected, "g,v,tag\n");
    for (size_t i = 0; i < row_count; i++)
        if (i < k || rows[i - k].group != rows[i].group)
            buffer_printf(&expected, "g%zu,%g,t%zu\n", rows[i].group, (double)rows[i].value / 2,
                          rows[i].tag);
    buffer_printf(&ops, "top:v:%zu", k);
    check_trees(&(struct command){.groups = "g", .ops = buffer_string(&ops)}, &one, &other,
                FORMAT_CSV, &expected);
    forest_free(&one);
    forest_free(&other);
    buffer_free(&expected);
    buffer_free(&ops);
}

/* For results that name leaves, which keep their output. */
static void check_named(const char *ops, struct forest *forest, struct buffer *expected)
{
    check_trees(&(struct command){.ops = ops}, forest, forest, FORMAT_TSV, expected);
    forest_free(forest);
    buffer_free(expected);
}

static void concat_trial(void)
{
    rows_make();
    struct forest forest = rows_deal(1 + below(LEAVES_MAX), true);
    struct buffer expected = {0};
    buffer_put_text(&expected, "_host\tg\tv\ttag\n");
    for (size_t leaf = 0; leaf < forest.count; leaf++)
        for (const struct row *row = rows; row < rows + row_count; row++)
            if (row->leaf == leaf)
                buffer_printf(&expected, "n%zu\tg%zu\t%g\tt%zu\n", leaf, row->group,
                              (double)row->value / 2, row->tag);
    check_named("concat", &forest, &expected);
}

/* The leaves are the bits of the set. */
static void hosts_put(unsigned set, struct buffer *out)
{
    struct hostlist *hosts = hostlist_new();
    for (char name[] = "n0"; set; set >>= 1, name[1]++)
        if (set & 1)
            hostlist_append(hosts, span_of(name));
    hostlist_fold(hosts, out);
    hostlist_free(hosts);
}

static void classes_trial(void)
{
    static const char *const outputs[][2] = {{"", ""},
                                             {"a", "a"},
                                             {"a\n", "a"},
                                             {"a\nb\n", "a\\nb"},
                                             {"b, and more than that\n", "b, and more than that"}};
    struct forest forest = {.count = 1 + below(LEAVES_MAX), .are_named = true};
    unsigned sets[COUNT_OF(outputs)] = {0};
    for (size_t leaf = 0; leaf < forest.count; leaf++) {
        size_t class = below(COUNT_OF(outputs));
        sets[class] |= 1U << leaf;
        buffer_put_text(&forest.leaves[leaf], outputs[class][0]);
    }
    struct buffer expected = {0};
    buffer_put_text(&expected, "hosts\tcount\toutput\n");
    for (int size = LEAVES_MAX; size > 0; size--)
        for (size_t class = 0; class < COUNT_OF(outputs); class ++)
            if (__builtin_popcount(sets[class]) == size) {
                hosts_put(sets[class], &expected);
                buffer_printf(&expected, "\t%d\t%s\n", size, outputs[class][1]);
            }
    check_named("classes", &forest, &expected);
}

static void fold_trial(void)
{
    static const struct {
        const char *text;
        int parent;
    } paths[] = {{"a", -1},    {"a -> b", -1}, {"a;a", 0}, {"a;a;b", 2},
                 {"a;b c", 0}, {"b", -1},      {"b;a", 5}, {"b;a;a", 6}};
    size_t counts[COUNT_OF(paths)] = {0}, selves[COUNT_OF(paths)] = {0};
    unsigned sets[COUNT_OF(paths)] = {0};
    struct forest forest = {.count = 1 + below(LEAVES_MAX), .are_named = true};
    for (size_t lines = below(30); lines > 0; lines--) {
        size_t leaf = below(forest.count), path = below(COUNT_OF(paths)), count = 1 + below(1000);
        buffer_printf(&forest.leaves[leaf], "%s %zu\n", paths[path].text, count);
        selves[path] += count;
        for (int part = (int)path; part >= 0; part = paths[part].parent) {
            counts[part] += count;
            sets[part] |= 1U << leaf;
        }
    }
    struct buffer expected = {0};
    buffer_put_text(&expected, "path\tcount\tself\thost_count\thosts\n");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!sets[i])
            continue;
        buffer_printf(&expected, "%s\t%zu\t%zu\t%d\t", paths[i].text, counts[i], selves[i],
                      __builtin_popcount(sets[i]));
        hosts_put(sets[i], &expected);
        buffer_put_u8(&expected, '\n');
    }
    check_named("fold", &forest, &expected);
}

static void arrays_write(int64_t (*arrays)[LENGTH_MAX], size_t count, size_t length,
                         struct buffer *out)
{
    static const struct field fields[] = {{"g", COLUMN_INT}, {"v", COLUMN_INT_ARRAY}};
    static const struct table table = {"arrays", COUNT_OF(fields), fields};
    struct builder *builder = builder_new(&table);
    for (size_t i = 0; i < count; i++) {
        builder_int(builder, 0, 5);
        builder_array(builder, 1, arrays[i], length);
    }
    struct batch batch = builder_batch(builder);
    struct scratch_file file = scratch_file_of(span_of(""));
    struct writer *writer = writer_new(file.fd, "arrays", &(struct writer_options){0});
    struct error error;
    CHECK(writer_head(writer, &(struct head){"", 1, &table}, &error) == 0 &&
              writer_rows(writer, &batch, &error) == 0 && writer_finish(writer, &error) == 0 &&
              io_read_file(file.path, SIZE_MAX, out, &error) == 0,
          "%s", error.text);
    writer_free(writer);
    builder_free(builder);
    close(file.fd);
}

static struct forest arrays_deal(int64_t (*arrays)[LENGTH_MAX], size_t count, size_t length,
                                 size_t leaf_count)
{
    struct forest forest = {.count = leaf_count};
    for (size_t leaf = 0, first = 0; leaf < leaf_count; leaf++) {
        size_t size = leaf + 1 < leaf_count ? below(count - first + 1) : count - first;
        arrays_write(arrays + first, size, length, &forest.leaves[leaf]);
        first += size;
    }
    return forest;
}

/* The first half of the arrays is so large that its sum overflows, until the second cancels it. */
static void arrays_trial(void)
{
    enum { COUNT = 8 };
    int64_t arrays[COUNT][LENGTH_MAX], large = below(2) ? INT64_C(1) << 62 : 0;
    size_t length = 1 + below(LENGTH_MAX), leaf_count = 1 + below(LEAVES_MAX);
    struct buffer columns[4] = {{0}}, expected = {0};
    for (size_t at = 0; at < length; at++) {
        int64_t sum = 0, least = INT64_MAX, most = INT64_MIN;
        for (size_t i = 0; i < COUNT; i++) {
            int64_t small = (int64_t)below(1000);
            arrays[i][at] = small + (i < COUNT / 2 ? large : -large);
            sum += small;
            least = MIN(least, arrays[i][at]);
            most = MAX(most, arrays[i][at]);
        }
        buffer_printf(&columns[0], " %" PRId64, sum);
        buffer_printf(&columns[1], " %" PRId64, least);
        buffer_printf(&columns[2], " %" PRId64, most);
        buffer_printf(&columns[3], " %g", (double)sum / COUNT);
    }
    struct command command = {.groups = below(2) ? "g" : NULL, .ops = "sum:v,min:v,max:v,mean:v"};
    buffer_printf(&expected, "%ssum_v,min_v,max_v,mean_v\n%s", command.groups ? "g," : "",
                  command.groups ? "5," : "");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        buffer_printf(&expected, "%s%c", buffer_string(&columns[i]) + 1, i < 3 ? ',' : '\n');
        buffer_free(&columns[i]);
    }
    struct forest one = arrays_deal(arrays, COUNT, length, leaf_count);
    struct forest other = arrays_deal(arrays, COUNT, length, leaf_count);
    check_trees(&command, &one, &other, FORMAT_CSV, &expected);
    forest_free(&one);
    forest_free(&other);
    buffer_free(&expected);
}

/* Lines of one letter. */
static size_t lines_make(char *text)
{
    size_t count = below(LINES_MAX + 1);
    for (size_t i = 0; i < count; i++) {
        text[2 * i] = (char)('a' + below(3));
        text[2 * i + 1] = '\n';
    }
    text[2 * count] = '\0';
    return count;
}

/* Appends the old text as the hunks change it, and returns the number of lines that they change. */
static size_t diff_apply(const char *old, const char *diff, struct buffer *out)
{
    size_t changes = 0, done = 0;
    for (; *diff; diff = strchr(diff, '\n') + 1) {
        if (*diff == '@') {
            char *end;
            size_t first = strtoul(diff + strlen("@@ -"), &end, 10);
            first -= strncmp(end, ",0 ", 3) != 0;
            buffer_put(out, old + 2 * done, 2 * (first - done));
            done = first;
        } else if (*diff == '-') {
            CHECK(old[2 * done++] == diff[1], "seed %" PRIu64 ": another line is removed", seed);
        } else {
            buffer_put(out, diff + 1, 2);
        }
        changes += *diff != '@';
    }
    buffer_put_text(out, old + 2 * done);
    return changes;
}

static void diff_trial(void)
{
    char old[2 * LINES_MAX + 1] = "", new[2 * LINES_MAX + 1] = "";
    size_t old_count = lines_make(old), new_count = lines_make(new);
    size_t common[LINES_MAX + 1][LINES_MAX + 1] = {{0}};
    for (size_t i = 0; i < old_count; i++)
        for (size_t j = 0; j < new_count; j++)
            common[i + 1][j + 1] = old[2 * i] == new[2 * j]
                                       ? common[i][j] + 1
                                       : MAX(common[i][j + 1], common[i + 1][j]);
    struct buffer diff = {0}, patched = {0};
    diff_put(span_of(old), span_of(new), &diff);
    size_t changes = diff_apply(old, buffer_string(&diff), &patched);
    CHECK(strcmp(buffer_string(&patched), new) == 0 &&
              changes == old_count + new_count - 2 * common[old_count][new_count],
          "seed %" PRIu64 ":\n%s", seed, diff.data);
    buffer_free(&diff);
    buffer_free(&patched);
}

static void trial(void)
{
    top_trial();
    concat_trial();
    classes_trial();
    fold_trial();
    arrays_trial();
    diff_trial();
}

int main(int argc, char **argv)
{
    CHECK(argc == 2, "give the number of trials");
    trials_run(trial, strtoull(argv[1], NULL, 10));
    return 0;
}
