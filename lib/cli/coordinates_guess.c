/* Telling the numeric columns that are no coordinates from an input's first rows. */
#include <math.h>

#include "cli/coordinates.h"
#include "table/column_names.h"

/* Fewer rows than this may rise or fall in step by chance. */
enum { EVIDENCE_ROWS_MIN = 8, EVIDENCE_ROWS_MAX = 200 };

/* What the first values of a column have in common. */
struct evidence {
    size_t count, unit_steps;
    bool whole, rising, never_falling, epochs;
};

/* From 2001 to 2039, in seconds, milliseconds, microseconds or nanoseconds. */
static bool is_epoch(double value)
{
    for (int i = 0; i < 3 && value >= 1e12; i++)
        value /= 1000;
    return value >= 1e9 && value < 2.2e9;
}

static struct evidence evidence_gather(const struct column *column, size_t row_count)
{
    struct evidence seen = {.whole = true, .rising = true, .never_falling = true, .epochs = true};
    double last = 0;
    for (size_t row = 0;
         column_type_is_number(column->type) && row < MIN(row_count, EVIDENCE_ROWS_MAX); row++) {
        if (column_is_missing(column, row))
            continue;
        double value = column_double(column, row);
        seen.whole &= value == floor(value);
        seen.epochs &= is_epoch(value);
        seen.rising &= !seen.count || value > last;
        seen.never_falling &= !seen.count || value >= last;
        seen.unit_steps += seen.count && value == last + 1;
        seen.count++;
        last = value;
    }
    return seen.count ? seen : (struct evidence){0};
}

/* `unnamed` is for a first column that has no name, although the others have. */
static const char *column_role(const char *name, struct evidence seen, bool unnamed, bool first)
{
    static const char *const classes[] = {"label",   "labels",   "class", "cluster",
                                          "species", "category", NULL};
    static const char *const whole_classes[] = {"target", "group", "peak", "truth", NULL};
    static const char *const stamps[] = {"timestamp", "datetime", "date", NULL};
    static const char *const times[] = {"time",    "t",       "ts",   "epoch", "at", "when",
                                        "created", "updated", "unix", "ms",    NULL};
    bool counts = seen.whole && seen.rising && seen.count >= EVIDENCE_ROWS_MIN &&
                  strcmp(name, "x") != 0 &&
                  (seen.unit_steps + 1 == seen.count ||
                   (first && !name_is_default(name) && 2 * seen.unit_steps >= seen.count));
    if (counts || (seen.whole && (unnamed || name_suggests_index(name))))
        return "an index";
    if (seen.whole && name_suggests_identifier(name))
        return "an identifier";
    if (seen.whole && (name_ends_in(name, classes) || name_is_one_of(name, whole_classes)))
        return "a class";
    if (name_ends_in(name, stamps) ||
        (seen.epochs && (name_ends_in(name, times) ||
                         (seen.count >= EVIDENCE_ROWS_MIN &&
                          (seen.never_falling || (seen.whole && name_is_default(name)))))))
        return "a time stamp";
    return NULL;
}

size_t coordinates_guess_roles(const struct coordinates *coordinates, const struct batch *batch,
                               const char **roles)
{
    const struct space *space = &coordinates->space;
    size_t count = space->column_count, kept = 0;
    for (size_t j = 0; j < count; j++) {
        bool first = coordinates->indexes[j] == 0;
        bool unnamed =
            first && name_is_default(space->names[j]) && !name_is_default(space->names[count - 1]);
        roles[j] =
            column_role(space->names[j],
                        evidence_gather(&batch->columns[coordinates->indexes[j]], batch->row_count),
                        unnamed, first);
        kept += !roles[j];
    }
    return kept;
}
