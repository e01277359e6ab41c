/*
 * A view of a builder's rows that finds columns by role and knows each row's line. Failures exit.
 */
#pragma once

#include "cli/tables.h"
#include "table/builder.h"
#include "table/place.h"

enum { ROLES_MAX = 64, USUAL_NAMES_MAX = 10 };

#define NO_COLUMN SIZE_MAX

struct role {
    const char *option;                 /* the option that names the column, or NULL */
    const char *usual[USUAL_NAMES_MAX]; /* the column's names, the likeliest first */
    enum projection projection;
    bool required;
    bool keeps_numbers; /* a numeric column of records arrives as floats, whatever the projection */
    const char *given;  /* the name that the user gave, which overrides `usual` */
};

/* A run of consecutive rows from one input. */
struct form_source {
    size_t first_row;
    char *name;
    bool is_text;
    struct decimal_marks marks;
};

struct form {
    /* Set these, and leave the rest zero. */
    struct role roles[ROLES_MAX];
    size_t role_count;
    enum projection others; /* how columns without a role are kept */
    /* May set `at` for roles that no name has settled. */
    void (*complete)(struct form *form, const struct table *table);

    size_t at[ROLES_MAX]; /* each role's column, or NO_COLUMN */
    bool headerless;
    const struct table *table;
    struct batch rows;

    struct builder *builder;
    struct form_source *sources;
    size_t source_count, source_capacity;
    struct buffer lines;
};

/* Input without a header or a row gives a table without columns. */
void form_load(struct form *form, struct tables *tables, char *const *paths, size_t path_count);
void form_free(struct form *form);

/* Whether some role uses that column. */
bool form_uses(const struct form *form, size_t column);
/* Gives a column a further role, after loading, so that form_uses knows of it. */
void form_claim(struct form *form, size_t column);
const struct form_source *form_source_of(const struct form *form, size_t row);
/* Where the row came from, as "file:line". The text lasts until the next call. */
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
/* Reads a number from 0 to `most`. A missing one is `otherwise`, or an error if that is NaN. */
double form_number(const struct form *form, size_t role, size_t row, double most, double otherwise);
