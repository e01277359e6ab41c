/* The columns that a user names: reading a list of them, and finding each in a table. */
#pragma once

#include "table/batch.h"

/* All zeros is an empty list. */
struct column_list {
    char **names; /* followed by a NULL, once there are any */
    size_t count;
};

/*
 * Appends the items of "a, b,3" without the blanks around them; a NULL text has none. An empty
 * item is a usage error that names the option. The list must be freed whatever the outcome.
 */
int column_list_parse(struct column_list *list, const char *option, const char *text,
                      struct error *error);
/* Appends a copy of one name. */
void column_list_add(struct column_list *list, struct span name);
void column_list_free(struct column_list *list);

/* Finds the first column that has this whole name, in any letter case. */
bool table_find_exact(const struct table *table, const char *name, size_t *index);

/* Virtual columns tell where a row came from. Their indexes are above those of any real column. */
#define FIELD_HOST SIZE_MAX
#define FIELD_RANK (SIZE_MAX - 1)
#define FIELD_FILE (SIZE_MAX - 2)

static inline bool field_is_virtual(size_t index)
{
    return index >= FIELD_FILE;
}

/* As table_find, but also finds _host, _rank and _file, unless a real column has the name. */
int table_resolve(const struct table *table, const char *name, size_t *index, struct error *error);
/* The name and type of a real or virtual column. */
struct field table_field(const struct table *table, size_t index);
/* A virtual column's value for rows of that origin, as one row. It uses `offsets` and `origin`. */
struct column origin_column(const struct origin *origin, size_t index, uint32_t offsets[2]);
