/* The columns that a user names: reading a list of them, and finding each in a table. */
#include "table/columns.h"

#include <ctype.h>
#include <strings.h>

/* The field at position i has the index SIZE_MAX - i. */
static const struct field virtual_fields[] = {
    {"_host", COLUMN_TEXT}, {"_rank", COLUMN_INT}, {"_file", COLUMN_TEXT}};

void column_list_add(struct column_list *list, struct span name)
{
    list->names = memory_resize(list->names, list->count + 2, sizeof *list->names);
    list->names[list->count++] = memory_copy(name.data, name.length);
    list->names[list->count] = NULL;
}

int column_list_parse(struct column_list *list, const char *option, const char *text,
                      struct error *error)
{
    while (text) {
        size_t length = strcspn(text, ",");
        struct span name = span_trim((struct span){text, length});
        if (name.length == 0)
            return error_usage(error, "%s takes columns with commas between them", option);
        column_list_add(list, name);
        text = text[length] ? text + length + 1 : NULL;
    }
    return 0;
}

void column_list_free(struct column_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->names[i]);
    free(list->names);
    *list = (struct column_list){0};
}

/* How many fields have the name; `index` is set to the first. */
static size_t fields_named(const struct table *table, const char *name,
                           int (*compare)(const char *, const char *), size_t *index)
{
    size_t count = 0;
    for (size_t i = 0; i < table->field_count; i++)
        if (compare(table->fields[i].name, name) == 0 && count++ == 0)
            *index = i;
    return count;
}

/* What is left of a field's name after `name`, in any case and with _ for a blank; or NULL. */
static const char *name_rest(const char *field, const char *name)
{
    for (; *name; field++, name++)
        if (tolower((unsigned char)*field) != tolower((unsigned char)*name) &&
            !(*field == ' ' && *name == '_'))
            return NULL;
    return field;
}

static int loosely_compare(const char *field, const char *name)
{
    const char *rest = name_rest(field, name);
    return !rest || *rest;
}

static int first_words_compare(const char *field, const char *name)
{
    const char *rest = name_rest(field, name);
    return !rest || *rest != ' ';
}

int table_find(const struct table *table, const char *name, size_t *index, struct error *error)
{
    size_t count = fields_named(table, name, strcmp, index);
    if (count == 0)
        count = fields_named(table, name, loosely_compare, index);
    unsigned long long number = name[strspn(name, "0123456789")] ? 0 : strtoull(name, NULL, 10);
    if (count == 0 && number >= 1 && number <= table->field_count) {
        *index = (size_t)number - 1;
        return 0;
    }
    if (count == 0 && number == 0)
        count = fields_named(table, name, first_words_compare, index);
    if (count == 1)
        return 0;
    if (count > 1)
        return error_set(error, "%zu columns are called '%s'; give its number", count, name);
    struct buffer names = {0};
    table_put_names(table, &names);
    error_describe(error, false, "no column '%s'; the columns are %s", name, buffer_string(&names));
    buffer_free(&names);
    return -1;
}

bool table_find_exact(const struct table *table, const char *name, size_t *index)
{
    return fields_named(table, name, strcasecmp, index) > 0;
}

int table_resolve(const struct table *table, const char *name, size_t *index, struct error *error)
{
    if (table_find(table, name, index, error) == 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(virtual_fields); i++) {
        *index = SIZE_MAX - i;
        if (strcasecmp(name, virtual_fields[i].name) == 0)
            return 0;
    }
    return -1;
}

struct field table_field(const struct table *table, size_t index)
{
    return field_is_virtual(index) ? virtual_fields[SIZE_MAX - index] : table->fields[index];
}

struct column origin_column(const struct origin *origin, size_t index, uint32_t offsets[2])
{
    if (index == FIELD_RANK)
        return (struct column){.type = COLUMN_INT, .values = &origin->rank};
    const char *text = index == FIELD_HOST ? origin->host : origin->file;
    offsets[0] = 0;
    offsets[1] = (uint32_t)strlen(text);
    return (struct column){COLUMN_TEXT, .values = text, .offsets = offsets};
}
