/* Between users' coordinates and points. */
#include "points/space.h"

#include <math.h>
#include <strings.h>

#include "base/memory.h"
#include "points/stable_math.h"

#define EARTH_RADIUS 6371008.8 /* the mean, in metres */
#define METRES_PER_DEGREE (EARTH_RADIUS * M_PI / 180)

int space_unit_for(double length)
{
    return length == 0 || (length > 1e-30 && length < 1e30) ? 0 : MIN(-ilogb(length), 1000);
}

static int geo_embed(const struct space *space, const double *values, double *point,
                     struct error *error)
{
    double latitude = values[0], longitude = values[1];
    if (fabs(latitude) > 90)
        return error_set(error, "column %s: %g is not a latitude, which comes before the longitude",
                         space->names[0], latitude);
    if (fabs(longitude) > 360)
        return error_set(error, "column %s: %g is not a longitude", space->names[1], longitude);
    double from_axis = EARTH_RADIUS * stable_cos_degrees(latitude);
    point[0] = from_axis * stable_cos_degrees(longitude);
    point[1] = from_axis * stable_sin_degrees(longitude);
    point[2] = EARTH_RADIUS * stable_sin_degrees(latitude);
    return 0;
}

int space_embed(const struct space *space, const double *values, double *point, struct error *error)
{
    for (size_t j = 0; j < space->column_count; j++) {
        double value = values[j];
        if (!isfinite(value))
            return error_set(error, "column %s: %g is not a finite number", space->names[j], value);
        point[j] = space->scales ? value / space->scales[j] : value;
        if (space->unit)
            point[j] = ldexp(point[j], space->unit);
        if (fabs(point[j]) > COORDINATE_MAX)
            return error_set(error, "column %s: %g is too large to measure distances from",
                             space->names[j], value);
    }
    return space->geo ? geo_embed(space, point, point, error) : 0;
}

void space_restore(const struct space *space, const double *point, double step, double *values)
{
    if (space->geo) {
        double from_axis = sqrt(point[0] * point[0] + point[1] * point[1]);
        double latitude = stable_atan2_degrees(point[2], from_axis);
        double longitude = from_axis > step ? stable_atan2_degrees(point[1], point[0]) : 0;
        values[0] = round_to_step(latitude, step / METRES_PER_DEGREE);
        values[1] = round_to_step(longitude, step / METRES_PER_DEGREE);
        return;
    }
    for (size_t j = 0; j < space->column_count; j++) {
        double scale = space->scales ? space->scales[j] : 1;
        values[j] =
            round_to_step(ldexp(point[j], -space->unit) * scale, ldexp(step, -space->unit) * scale);
    }
}

double space_length(const struct space *space, double distance)
{
    if (!space->geo)
        return ldexp(distance, space->unit);
    return 2 * EARTH_RADIUS * stable_sin_degrees(fmin(distance / METRES_PER_DEGREE, 180) / 2);
}

bool name_is_default(const char *name)
{
    return name[0] == 'c' && name[1] && strspn(name + 1, "0123456789") == strlen(name + 1);
}

bool name_is_taken(const char *name)
{
    static const char *const taken[] = {"peak", "size", "density", "wave", "leaves"};
    size_t length = strlen(name);
    while (length && name[length - 1] == '_')
        length--;
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (strlen(taken[i]) == length && strncasecmp(name, taken[i], length) == 0)
            return true;
    return false;
}

char *name_from_result(const char *name)
{
    size_t length = strlen(name);
    return memory_copy(name, length - (name_is_taken(name) && name[length - 1] == '_'));
}

struct builder *space_result_new(const struct space *space, const struct table *leading)
{
    size_t before = leading->field_count, count = before + space->column_count;
    struct field *fields = memory_new(count, sizeof *fields);
    memcpy(fields, leading->fields, before * sizeof *fields);
    for (size_t i = before; i < count; i++) {
        const char *name = space->names[i - before];
        struct buffer shown = {0};
        buffer_printf(&shown, "%s%s", name, name_is_taken(name) ? "_" : "");
        fields[i] = (struct field){buffer_string(&shown), COLUMN_FLOAT};
    }
    struct builder *result = builder_new(&(struct table){leading->name, count, fields});
    for (size_t i = before; i < count; i++)
        free((char *)fields[i].name);
    free(fields);
    return result;
}

bool space_join_name(struct space *space, size_t column, const char *name)
{
    char *known = space->names[column];
    bool known_is_default = known && name_is_default(known), is_default = name_is_default(name);
    if (known && !known_is_default && !is_default && strcasecmp(known, name) != 0)
        return false;
    if (!known || (known_is_default == is_default ? strcmp(name, known) < 0 : known_is_default)) {
        space->names[column] = memory_string(name);
        free(known);
    }
    return true;
}

struct space space_copy(const struct space *space)
{
    struct space copy = *space;
    if (space->scales)
        copy.scales = memory_copy(space->scales, space->column_count * sizeof(double));
    if (space->names) {
        copy.names = memory_new(space->column_count, sizeof *copy.names);
        for (size_t j = 0; j < space->column_count; j++)
            copy.names[j] = memory_string(space->names[j]);
    }
    return copy;
}

void space_free(struct space *space)
{
    for (size_t j = 0; space->names && j < space->column_count; j++)
        free(space->names[j]);
    free((void *)space->names);
    free(space->scales);
    *space = (struct space){0};
}

void space_clear(struct space *space)
{
    struct space cleared = {.geo = space->geo, .unit = space->unit};
    space_free(space);
    *space = cleared;
}
