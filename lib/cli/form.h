/* A table read whole, whose columns are known by the role that they play. Failures exit. */
#ifndef CLI_FORM_H
#define CLI_FORM_H

#include "cli/tables.h"
#include "table/builder.h"

enum { ROLES_MOST = 24, USUAL_NAMES_MOST = 8 };

#define NO_COLUMN SIZE_MAX

struct role {
    const char *option;                  /* that names its column, for messages; may be NULL */
    const char *usual[USUAL_NAMES_MOST]; /* the column's names, the likeliest first */
    enum want want;
    bool required;
    const char *given; /* by the user: then no other name will do */
};

/* Rows that came together from one input. */
struct form_stretch {
    size_t first_row;
    char *name;
    bool is_text;
};

struct form {
    /* Set these, and leave the rest zero. */
    struct role roles[ROLES_MOST];
    size_t role_count;
    enum want others; /* how columns without a role are kept */
    /* May set `at` for roles that no name has settled. */
    void (*complete)(struct form *form, const struct table *table);

    size_t at[ROLES_MOST]; /* each role's column, or NO_COLUMN */
    bool headerless;
    const struct table *table;
    struct batch rows;

    struct builder *builder;
    struct form_stretch *stretches;
    size_t stretch_count, stretch_capacity;
    struct buffer lines;
};

/* Input without a header or a row gives a table without columns. */
void form_load(struct form *form, struct tables *tables, char *const *paths, size_t path_count);
void form_free(struct form *form);

/* Whether a role has that column. */
bool form_uses(const struct form *form, size_t column);
const struct form_stretch *form_stretch_of(const struct form *form, size_t row);
/* "file:line". It lasts until the next call. */
const char *form_place(const struct form *form, size_t row);
PRINTF_LIKE(3)
_Noreturn void form_fail(const struct form *form, size_t row, const char *format, ...);

static inline bool form_has(const struct form *form, size_t role)
{
    return form->at[role] != NO_COLUMN;
}

static inline const char *form_name(const struct form *form, size_t role)
{
    return form->table->fields[form->at[role]].name;
}

/* Empty if the role has no column, or the row no value: nothing, "-" or "NA". */
struct span form_text(const struct form *form, size_t role, size_t row);
/* A number from 0 to `most`. Where there is none it is `otherwise`, or an error if that is NaN. */
double form_number(const struct form *form, size_t role, size_t row, double most, double otherwise);

#endif
