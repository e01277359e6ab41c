/* Which columns of an input are its coordinates. */
#include "cli/coordinates.h"

#include <strings.h>

#include "cluster/recipe.h"

bool coordinates_option(struct coordinates *coordinates, int option)
{
    if (option == 'c')
        coordinates->column_list = optarg;
    else if (option == OPTION_WEIGHT)
        coordinates->weight_name = optarg;
    else if (option == OPTION_COLUMN_SCALE)
        coordinates->scale_list = optarg;
    else if (option == OPTION_GEO)
        coordinates->space.geo = true;
    else
        return false;
    if (coordinates->space.geo && coordinates->scale_list)
        cli_usage("--geo and --column-scale do not go together");
    return true;
}

/* The columns of -c, and then the weight. */
const char *const *coordinates_given_names(struct coordinates *coordinates)
{
    if (coordinates->given_names)
        return coordinates->given_names;
    char *rest = coordinates->column_list ? memory_string(coordinates->column_list) : NULL;
    const char **names = memory_new(rest ? strlen(rest) + 3 : 2, sizeof *names);
    coordinates->given_names = names;
    coordinates->given_text = rest;
    while (rest)
        *names++ = strsep(&rest, ",");
    *names = coordinates->weight_name;
    return coordinates->given_names;
}

/* Columns of one table. */
struct choice {
    const struct table *table;
    size_t *indexes, count;
};

static int choose_listed(struct coordinates *coordinates, struct choice *choice,
                         struct error *error)
{
    const char *const *names = coordinates_given_names(coordinates);
    for (; *names && *names != coordinates->weight_name; names++) {
        size_t index;
        if (table_find(choice->table, *names, &index, error) < 0)
            return -1;
        for (size_t j = 0; j < choice->count; j++)
            if (choice->indexes[j] == index)
                return error_usage(error, "-c has column %s twice", *names);
        choice->indexes[choice->count++] = index;
    }
    return 0;
}

/* Whether a column is no coordinate although it may hold numbers. */
static bool column_is_apart(const struct coordinates *coordinates, const char *name)
{
    static const char *const of_centres[] = {"peak",    "size",     "density", "wave",
                                             "cluster", "centroid", "leaves"};
    for (size_t i = 0; coordinates->of_centres && i < COUNT_OF(of_centres); i++)
        if (strcasecmp(name, of_centres[i]) == 0)
            return true;
    return strcmp(name, "_rank") == 0;
}

static void choose_numeric(const struct coordinates *coordinates, struct choice *choice)
{
    choice->count = 0;
    for (size_t i = 0; i < choice->table->field_count; i++) {
        const struct field *field = &choice->table->fields[i];
        if (field->type <= COLUMN_FLOAT && !column_is_apart(coordinates, field->name) &&
            !(coordinates->weight_name && i == coordinates->weight_index))
            choice->indexes[choice->count++] = i;
    }
}

/* Appends the first column that has this name, perhaps with the _ that a result gives it. */
static bool choose_named(const struct coordinates *coordinates, struct choice *choice,
                         const char *name)
{
    const char *ending = coordinates->of_centres && name_is_taken(name) ? "_" : "";
    for (size_t i = 0; i < choice->table->field_count; i++) {
        const char *found = choice->table->fields[i].name;
        bool used = false;
        for (size_t j = 0; j < choice->count; j++)
            used |= choice->indexes[j] == i;
        if (!used && strncasecmp(found, name, strlen(name)) == 0 &&
            strcmp(found + strlen(name), ending) == 0) {
            choice->indexes[choice->count++] = i;
            return true;
        }
    }
    return false;
}

static bool choose_geographic(const struct coordinates *coordinates, struct choice *choice)
{
    return (choose_named(coordinates, choice, "latitude") ||
            choose_named(coordinates, choice, "lat")) &&
           (choose_named(coordinates, choice, "longitude") ||
            choose_named(coordinates, choice, "lon") || choose_named(coordinates, choice, "lng") ||
            choose_named(coordinates, choice, "long"));
}

/* By name; or, where one side had no header, the numeric columns if they are as many. */
static int choose_as_before(const struct coordinates *coordinates, struct choice *choice,
                            struct error *error)
{
    const struct space *space = &coordinates->space;
    while (choice->count < space->column_count &&
           choose_named(coordinates, choice, space->names[choice->count]))
        continue;
    if (choice->count == space->column_count)
        return 0;
    const char *lacking = space->names[choice->count];
    choose_numeric(coordinates, choice);
    if (choice->count == space->column_count &&
        (name_is_default(lacking) ||
         name_is_default(choice->table->fields[choice->indexes[0]].name)))
        return 0;
    return error_set(error, "there is no column %s, which is one of the coordinates", lacking);
}

static int scale_read(struct space *space, const char *item, size_t position, struct error *error)
{
    const char *equals = strrchr(item, '=');
    for (position = equals ? 0 : position; equals && position < space->column_count; position++)
        if (strlen(space->names[position]) == (size_t)(equals - item) &&
            strncasecmp(space->names[position], item, (size_t)(equals - item)) == 0)
            break;
    if (position >= space->column_count)
        return error_usage(error, "--column-scale: there is no coordinate for '%s'", item);
    space->scales[position] =
        cli_number("--column-scale", equals ? equals + 1 : item, BANDWIDTH_LEAST, BANDWIDTH_MOST);
    return 0;
}

static int scales_read(struct space *space, const char *list, struct error *error)
{
    space->scales = memory_new(space->column_count, sizeof *space->scales);
    for (size_t j = 0; j < space->column_count; j++)
        space->scales[j] = 1;
    char *text = memory_string(list), *rest = text;
    size_t count = 0;
    int result = 0;
    while (rest && result == 0)
        result = scale_read(space, strsep(&rest, ","), count++, error);
    free(text);
    if (result == 0 && !strchr(list, '=') && count != space->column_count)
        return error_usage(error, "--column-scale has %zu values for %zu coordinates", count,
                           space->column_count);
    return result;
}

static int space_adopt(struct coordinates *coordinates, const struct choice *choice,
                       struct error *error)
{
    struct space *space = &coordinates->space;
    if (choice->count > DIMENSIONS_MOST)
        return error_set(error, "%zu coordinates are over the limit of %d", choice->count,
                         DIMENSIONS_MOST);
    if (space->geo && choice->count != 2)
        return error_usage(error, "--geo needs two coordinates, not %zu: give -c LAT,LON",
                           choice->count);
    space->column_count = choice->count;
    space->names = memory_new(choice->count, sizeof *space->names);
    for (size_t j = 0; j < choice->count; j++) {
        const char *name = choice->table->fields[choice->indexes[j]].name;
        size_t length = strlen(name);
        bool marked = coordinates->of_centres && name_is_taken(name) && name[length - 1] == '_';
        space->names[j] = memory_copy(name, length - marked);
    }
    return coordinates->scale_list ? scales_read(space, coordinates->scale_list, error) : 0;
}

static int choose(struct coordinates *coordinates, struct choice *choice, struct error *error)
{
    const struct space *space = &coordinates->space;
    if (coordinates->weight_name &&
        table_find(choice->table, coordinates->weight_name, &coordinates->weight_index, error) < 0)
        return -1;
    if (coordinates->column_list) {
        if (choose_listed(coordinates, choice, error) < 0)
            return -1;
    } else if (space->column_count) {
        return choose_as_before(coordinates, choice, error);
    } else if (!space->geo || !choose_geographic(coordinates, choice)) {
        choose_numeric(coordinates, choice);
    }
    if (space->column_count && choice->count != space->column_count)
        return error_usage(error, "-c has %zu columns for %zu coordinates", choice->count,
                           space->column_count);
    return space->column_count || !choice->count ? 0 : space_adopt(coordinates, choice, error);
}

int coordinates_offer(struct coordinates *coordinates, struct offer *offer, struct error *error)
{
    free(coordinates->indexes);
    coordinates->indexes = NULL;
    if (!offer->head->table_count || !offer->head->tables[0].field_count)
        return 0;
    struct choice choice = {.table = &offer->head->tables[0]};
    choice.indexes = memory_new(choice.table->field_count, sizeof *choice.indexes);
    int result = choose(coordinates, &choice, error);
    if (result < 0 || !choice.count) {
        free(choice.indexes);
        return result < 0 ? error_prefix(error, "%s", offer->origin->file) : 0;
    }
    coordinates->indexes = choice.indexes;
    for (size_t j = 0; j < choice.count; j++)
        offer->wants[choice.indexes[j]] = WANT_FLOAT;
    if (coordinates->weight_name)
        offer->wants[coordinates->weight_index] = WANT_FLOAT;
    return 0;
}

void coordinates_free(struct coordinates *coordinates)
{
    space_free(&coordinates->space);
    free(coordinates->indexes);
    free((void *)coordinates->given_names);
    free(coordinates->given_text);
}
