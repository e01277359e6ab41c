/* Which columns of an input are its coordinates. */
#include "cli/coordinates.h"

#include <stdio.h>
#include <strings.h>

#include "meanshift/parameters.h"

bool coordinates_option(struct coordinates *coordinates, int option)
{
    if (option == 'c')
        coordinates->column_list = optarg;
    else if (option == OPTION_WEIGHT)
        coordinates->weight_name = optarg;
    else if (option == OPTION_COLUMN_SCALE)
        coordinates->scale_list = optarg;
    else if (option == OPTION_EXCLUDE_COLUMNS)
        coordinates->excluded_list = optarg;
    else if (option == OPTION_SKIP_MISSING)
        coordinates->skip_missing = true;
    else if (option == OPTION_GEO)
        coordinates->space.geo = true;
    else
        return false;
    if (coordinates->space.geo && coordinates->scale_list)
        cli_usage("--geo and --column-scale do not go together");
    if (coordinates->column_list && coordinates->excluded_list)
        cli_usage("-c and --exclude do not go together");
    return true;
}

double coordinates_distance(const char *option, const char *text, bool geo, double min, double max)
{
    static const struct {
        const char *name;
        double metres;
    } units[] = {{"km", 1000}, {"mi", 1609.344}, {"m", 1}};
    size_t length = strlen(text);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t digits = length - strlen(units[i].name);
        if (length <= strlen(units[i].name) || strcasecmp(text + digits, units[i].name) != 0)
            continue;
        if (!geo)
            cli_usage("%s %s: a distance has a unit only with --geo", option, text);
        char number[64];
        snprintf(number, sizeof number, "%.*s", (int)(digits - (text[digits - 1] == ' ')), text);
        return units[i].metres *
               cli_number(option, number, min / units[i].metres, max / units[i].metres);
    }
    return cli_number(option, text, min, max);
}

const char *const *coordinates_given_names(struct coordinates *coordinates)
{
    struct column_list *given = &coordinates->given;
    struct error error;
    column_list_free(given);
    if (column_list_parse(given, "-c", coordinates->column_list, &error) < 0)
        cli_die(&error);
    if (coordinates->weight_name)
        column_list_add(given, span_of(coordinates->weight_name));
    return (const char *const *)given->names;
}

/* The columns of one table that are chosen so far. */
struct choice {
    const struct table *table;
    size_t *indexes, count;
    bool *excluded; /* for each column, whether --exclude names it */
};

static int choose_listed(const struct coordinates *coordinates, struct choice *choice,
                         struct error *error)
{
    const struct column_list *given = &coordinates->given;
    for (size_t i = 0; i < given->count - (coordinates->weight_name != NULL); i++) {
        size_t index;
        if (table_find(choice->table, given->names[i], &index, error) < 0)
            return -1;
        for (size_t j = 0; j < choice->count; j++)
            if (choice->indexes[j] == index)
                return error_usage(error, "-c has column %s twice", given->names[i]);
        choice->indexes[choice->count++] = index;
    }
    return 0;
}

/* Whether a column is no coordinate although it may hold numbers. */
static bool column_is_excluded(const struct coordinates *coordinates, const char *name)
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
        if (field->type <= COLUMN_FLOAT && !choice->excluded[i] &&
            !column_is_excluded(coordinates, field->name) &&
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

/*
 * Finds an earlier input's coordinates by name. If either input had no header, the numeric columns
 * are taken instead, provided that there are as many.
 */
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
        cli_number("--column-scale", equals ? equals + 1 : item, BANDWIDTH_MIN, BANDWIDTH_MAX);
    return 0;
}

static int scales_read(struct space *space, const char *list, struct error *error)
{
    space->scales = memory_new(space->column_count, sizeof *space->scales);
    for (size_t j = 0; j < space->column_count; j++)
        space->scales[j] = 1;
    if (strcmp(list, "none") == 0)
        return 0;
    if (strcmp(list, "sd") == 0)
        return error_usage(error,
                           "--column-scale sd is for points; centres need the scales themselves");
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
    if (choice->count > DIMENSIONS_MAX)
        return error_set(error, "%zu coordinates are over the limit of %d", choice->count,
                         DIMENSIONS_MAX);
    if (space->geo && choice->count != 2)
        return error_usage(error, "--geo needs two coordinates, not %zu: give -c LAT,LON",
                           choice->count);
    space->column_count = choice->count;
    space->names = memory_new(choice->count, sizeof *space->names);
    for (size_t j = 0; j < choice->count; j++) {
        const char *name = choice->table->fields[choice->indexes[j]].name;
        space->names[j] = coordinates->of_centres ? name_from_result(name) : memory_string(name);
    }
    coordinates->provisional = !coordinates->column_list && !coordinates->of_centres && !space->geo;
    for (size_t i = 0; coordinates->provisional && i < choice->table->field_count; i++) {
        const struct field *field = &choice->table->fields[i];
        if (field->type == COLUMN_TEXT && !choice->excluded[i] && field->name[0] != '_' &&
            !(coordinates->weight_name && i == coordinates->weight_index) &&
            coordinates->passed_over.length < 200)
            buffer_printf(&coordinates->passed_over, ", %s (not plain numbers)", field->name);
    }
    return coordinates->scale_list && !coordinates->provisional
               ? scales_read(space, coordinates->scale_list, error)
               : 0;
}

static int excluded_find(const struct coordinates *coordinates, struct choice *choice,
                         struct error *error)
{
    struct column_list list = {0};
    int result = column_list_parse(&list, "--exclude", coordinates->excluded_list, error);
    for (size_t i = 0, index; result == 0 && i < list.count; i++)
        if ((result = table_find(choice->table, list.names[i], &index, error)) == 0)
            choice->excluded[index] = true;
    column_list_free(&list);
    return result;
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

int coordinates_on_schema(struct coordinates *coordinates, struct schema *schema,
                          struct error *error)
{
    free(coordinates->indexes);
    coordinates->indexes = NULL;
    if (!schema->head->table_count || !schema->head->tables[0].field_count)
        return 0;
    struct choice choice = {.table = &schema->head->tables[0]};
    choice.indexes = memory_new(choice.table->field_count, sizeof *choice.indexes);
    choice.excluded = memory_new(choice.table->field_count, sizeof *choice.excluded);
    int result =
        excluded_find(coordinates, &choice, error) < 0 ? -1 : choose(coordinates, &choice, error);
    free(choice.excluded);
    if (result < 0 || !choice.count) {
        free(choice.indexes);
        return result < 0 ? error_prefix(error, "%s", schema->origin->file) : 0;
    }
    coordinates->indexes = choice.indexes;
    coordinates->field_count = choice.table->field_count;
    coordinates_project(coordinates, schema, choice.count);
    return 0;
}

static void roles_report(struct coordinates *coordinates, const char *const *roles)
{
    const struct space *space = &coordinates->space;
    const char *rank = getenv("TBON_RANK");
    if (rank && strcmp(rank, "0") != 0)
        return;
    struct buffer used = {0}, left = {0};
    for (size_t j = 0; j < space->column_count; j++)
        if (roles && roles[j])
            buffer_printf(&left, ", %s (%s)", space->names[j], roles[j]);
        else if (used.length < 200)
            buffer_printf(&used, "%s%s", used.length ? ", " : "", space->names[j]);
    buffer_printf(&left, "%s", buffer_string(&coordinates->passed_over));
    cli_warn("the coordinates are %s%s, without %s; -c chooses others", buffer_string(&used),
             used.length < 200 ? "" : " and so on", buffer_string(&left) + strlen(", "));
    buffer_free(&used);
    buffer_free(&left);
}

/* Whether --column-scale has a value for every numeric column, which says that all are meant. */
static bool scales_count_all(const struct coordinates *coordinates)
{
    const char *list = coordinates->scale_list;
    if (!list || strchr(list, '='))
        return false;
    size_t count = 1;
    for (; *list; list++)
        count += *list == ',';
    return count == coordinates->space.column_count;
}

int coordinates_settle(struct coordinates *coordinates, const struct batch *batch,
                       struct error *error)
{
    if (!coordinates->provisional || !coordinates->indexes || !batch->row_count)
        return 0;
    coordinates->provisional = false;
    struct space *space = &coordinates->space;
    const char *roles[DIMENSIONS_MAX];
    size_t kept = coordinates_guess_roles(coordinates, batch, roles);
    if (kept && kept < space->column_count && !scales_count_all(coordinates)) {
        roles_report(coordinates, roles);
        for (size_t j = 0, place = 0; j < space->column_count; j++) {
            if (roles[j]) {
                free(space->names[j]);
                continue;
            }
            space->names[place] = space->names[j];
            coordinates->indexes[place++] = coordinates->indexes[j];
        }
        space->column_count = kept;
    } else if (coordinates->passed_over.length) {
        roles_report(coordinates, NULL);
    }
    return coordinates->scale_list ? scales_read(space, coordinates->scale_list, error) : 0;
}

void coordinates_free(struct coordinates *coordinates)
{
    space_free(&coordinates->space);
    free(coordinates->indexes);
    unit_watch_free(coordinates->units);
    buffer_free(&coordinates->passed_over);
    column_list_free(&coordinates->given);
}
