/* What a table's names say about the unit of the bare numbers in a column of sizes. */
#include "table/units.h"

#include <stdio.h>

#include "base/number.h"
#include "table/column_names.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The bytes in a block of 1K-blocks, 512-blocks or 1MB-blocks; or 0. */
static double block_size(const char *name)
{
    const char *dash = strchr(name, '-');
    if (!dash || strcmp(dash, "-blocks") != 0)
        return 0;
    struct span amount = {name, (size_t)(dash - name)};
    struct number number;
    bool is_size =
        number_parse(amount, &number) == NUMBER_INT ||
        number_parse_quantity(amount, (struct number_style){.point = '.'}, &number) == NUMBER_INT;
    return is_size ? number.real : 0;
}

bool name_counts_blocks(const char *name)
{
    return block_size(name) > 0;
}

/* The place in the list, from 1, of the first that is a word of the name; or 0. */
static int name_word_find(const char *name, const char *const *words)
{
    for (const char *at = name; *at; at += *at != '\0') {
        size_t length = strcspn(at, " _-./()[]");
        char *part = memory_copy(at, length);
        int found = 0;
        for (int i = 0; words[i] && !found; i++)
            found = name_ends_in(part, WORDS(words[i])) ? i + 1 : 0;
        free(part);
        if (found)
            return found;
        at += length;
    }
    return 0;
}

static bool table_has(const struct table *table, const char *const *names)
{
    for (size_t i = 0; i < table->field_count; i++)
        if (name_is_one_of(table->fields[i].name, names))
            return true;
    return false;
}

static bool is_unnamed(const struct table *table, size_t field)
{
    char name[32];
    snprintf(name, sizeof name, "c%zu", field + 1);
    return strcmp(table->fields[field].name, name) == 0;
}

/* These commands print KiB, unless an option has chosen another unit. */
static bool is_of_known_command(const struct table *table, size_t field)
{
    const char *name = table->fields[field].name;
    bool of_ps_or_top = strcmp(name, "RSS") == 0 || strcmp(name, "VSZ") == 0 ||
                        (name_is_one_of(name, WORDS("virt", "res", "shr", "rss", "rsz", "vsz", "sz",
                                                    "size", "swap", "pss", "uss")) &&
                         table_has(table, WORDS("%cpu", "%mem", "tty", "stat")));
    bool of_free_or_vmstat =
        name_is_one_of(name, WORDS("total", "used", "free", "shared", "buff/cache", "buffers",
                                   "buff", "cache", "available", "swpd", "inact", "active")) &&
        (table_has(table, WORDS("swpd")) ||
         (table_has(table, WORDS("shared")) && table_has(table, WORDS("buff/cache", "buffers"))));
    bool of_df = name_is_one_of(name, WORDS("used", "avail", "available")) &&
                 table_has(table, WORDS("filesystem", "mounted on"));
    bool of_swaps = name_is_one_of(name, WORDS("size", "used")) &&
                    table_has(table, WORDS("filename")) && table_has(table, WORDS("priority"));
    bool of_du = field == 0 && table->field_count == 2 && is_unnamed(table, 0) &&
                 table->fields[1].type == COLUMN_TEXT;
    return of_ps_or_top || of_free_or_vmstat || of_df || of_swaps || of_du ||
           strcmp(name, "#blocks") == 0;
}

struct size_unit column_size_unit(const struct table *table, size_t field)
{
    const char *name = table->fields[field].name;
    double bytes = block_size(name);
    if (name_is_one_of(name, WORDS("used", "avail", "available")))
        for (size_t i = 0; i < table->field_count && !bytes; i++)
            bytes = block_size(table->fields[i].name);
    int power = name_word_find(name, WORDS("kib", "mib", "gib", "tib"));
    if (bytes || power)
        return (struct size_unit){SIZES_STATED, power ? (double)(INT64_C(1) << 10 * power) : bytes};
    /* In a name, kB is as often 1024 as 1000. */
    if (name_word_find(name, WORDS("kb", "mb", "gb", "tb", "kbytes", "mbytes")) ||
        (strncmp(name, "kb", 2) == 0 && name[2]) || is_of_known_command(table, field))
        return (struct size_unit){.kind = SIZES_UNSTATED};
    bool unit_may_follow = field + 1 < table->field_count &&
                           (is_unnamed(table, field + 1) ||
                            name_is_one_of(table->fields[field + 1].name, WORDS("unit", "units")));
    return (struct size_unit){.kind = unit_may_follow ? SIZES_BESIDE : SIZES_UNMARKED};
}
