/* What the parameters imply, and their form in a head: "meanshift" and then NAME=VALUE words. */
#include "meanshift/parameters.h"

#include "base/number.h"
#include "points/grid.h"
#include "table/maker.h"

#define MAKER "meanshift"

const char *const kernel_names[] = {"gaussian", "flat", "quadratic", "triangular", NULL};
const char *const seeding_names[] = {"spread", "all", "bins", "file", NULL};
static const char *const goal_names[] = {"peaks", "bandwidth", "sweep", "centroids", "modes", NULL};
static const char *const answers[] = {"no", "yes", NULL};

/* An estimate tries many bandwidths, each on a sample of this size. */
enum { ESTIMATE_SAMPLE_SIZE = 8192 };

void parameters_set_bandwidth(struct parameters *parameters, double bandwidth)
{
    bool too_fine = parameters->space.geo && bandwidth > 0 && bandwidth < GEO_BANDWIDTH_MIN;
    parameters->kernel.bandwidth = too_fine ? GEO_BANDWIDTH_MIN : bandwidth;
    parameters->space.unit =
        parameters->space.geo || parameters->standardise ? 0 : space_unit_for(bandwidth);
}

struct search parameters_search(const struct parameters *parameters)
{
    bool as_scikit_learn = parameters->exact && parameters->kernel.shape == KERNEL_FLAT;
    return (struct search){
        .kernel = {parameters->kernel.shape,
                   space_length(&parameters->space, parameters->kernel.bandwidth)},
        .adaptive = parameters->adaptive,
        .min_density = parameters->min_density,
        .seeding = parameters->seeding,
        .order = as_scikit_learn ? ORDER_HEAVIEST_HIGHEST : ORDER_HEAVIEST,
        .by_basin = !as_scikit_learn && !parameters->nearest};
}

struct summary parameters_summary(const struct parameters *parameters)
{
    size_t dimensions = space_dimensions(&parameters->space);
    if (parameters->goal == GOAL_BANDWIDTH)
        return summary_stratified(dimensions, MIN(parameters->sample_size, ESTIMATE_SAMPLE_SIZE));
    if (parameters->goal != GOAL_PEAKS || parameters->standardise ||
        dimensions > GRID_DIMENSIONS_MAX)
        return summary_stratified(dimensions, parameters->sample_size);
    /* Where the density is high, a variable bandwidth is narrower than H. */
    double cells_per_spread = parameters->adaptive ? 8 : 4;
    return summary_grid(dimensions, grid_width(kernel_spread(parameters_search(parameters).kernel) /
                                               cells_per_spread));
}

size_t parameters_result_fields(const struct parameters *parameters, const struct field **fields)
{
    static const struct field of_peaks[] = {
        {"peak", COLUMN_INT}, {"size", COLUMN_FLOAT}, {"density", COLUMN_FLOAT}};
    static const struct field of_sweep[] = {
        {"bandwidth", COLUMN_FLOAT}, {"peaks", COLUMN_INT}, {"major", COLUMN_INT}};
    *fields = parameters_shows_coordinates(parameters) ? of_peaks : of_sweep;
    return parameters->goal == GOAL_BANDWIDTH ? 1 : parameters->goal == GOAL_CENTROIDS ? 2 : 3;
}

bool head_has_parameters(const struct head *head)
{
    return maker_is(head->maker, MAKER);
}

static void setting_put(struct buffer *out, const char *name, double value)
{
    buffer_printf(out, " %s=", name);
    number_put_double(out, value);
}

void parameters_put_maker(const struct parameters *parameters, struct buffer *out)
{
    const struct space *space = &parameters->space;
    buffer_printf(out, MAKER " result=%s columns=%zu geo=%s kernel=%s",
                  goal_names[parameters->goal], space->column_count, answers[space->geo],
                  kernel_names[parameters->kernel.shape]);
    setting_put(out, "bandwidth", parameters->kernel.bandwidth);
    setting_put(out, "min-density", parameters->min_density);
    buffer_printf(out, " exact=%s adaptive=%s seeds=%s sample=%zu sweep=%zu",
                  answers[parameters->exact], answers[parameters->adaptive],
                  seeding_names[parameters->seeding], parameters->sample_size,
                  parameters->sweep.count);
    setting_put(out, "from", parameters->sweep.low);
    setting_put(out, "to", parameters->sweep.high);
    for (size_t j = 0; space->scales && j < space->column_count; j++)
        setting_put(out, "column-scale", space->scales[j]);
    if (parameters->standardise)
        buffer_printf(out, " standardise=yes");
    if (parameters->nearest)
        buffer_printf(out, " nearest=yes");
    if (parameters->min_size > 0)
        setting_put(out, "min-size", parameters->min_size);
    if (parameters->peak_count)
        buffer_printf(out, " peak-count=%zu", parameters->peak_count);
}

static double length_read(const char *maker, const char *key)
{
    return maker_number(maker, key, BANDWIDTH_MIN, BANDWIDTH_MAX);
}

static bool maker_parse(struct parameters *parameters, const char *maker)
{
    struct space *space = &parameters->space;
    struct sweep *sweep = &parameters->sweep;
    parameters->goal = maker_choice(maker, "result", goal_names);
    space->column_count = maker_count(maker, "columns", DIMENSIONS_MAX);
    space->geo = maker_choice(maker, "geo", answers);
    parameters->kernel.shape = maker_choice(maker, "kernel", kernel_names);
    parameters->standardise = maker_choice(maker, "standardise", answers);
    parameters->nearest = maker_choice(maker, "nearest", answers);
    parameters->min_size = maker_number(maker, "min-size", 0, WEIGHT_MAX);
    parameters->peak_count = maker_count(maker, "peak-count", INT32_MAX);
    parameters_set_bandwidth(parameters, length_read(maker, "bandwidth"));
    parameters->min_density = maker_number(maker, "min-density", 0, WEIGHT_MAX);
    parameters->exact = maker_choice(maker, "exact", answers);
    parameters->adaptive = maker_choice(maker, "adaptive", answers);
    parameters->seeding = maker_choice(maker, "seeds", seeding_names);
    parameters->sample_size = maker_count(maker, "sample", SAMPLE_SIZE_MAX);
    *sweep = (struct sweep){length_read(maker, "from"), length_read(maker, "to"),
                            maker_count(maker, "sweep", SWEEP_COUNT_MAX)};
    if (maker_value(maker, "column-scale").data)
        space->scales = memory_new(space->column_count, sizeof *space->scales);
    const char *rest = maker;
    for (size_t j = 0; space->scales && j < space->column_count; j++) {
        if ((space->scales[j] = length_read(rest, "column-scale")) == 0)
            return false;
        rest = maker_value(rest, "column-scale").data;
    }
    struct buffer written = {0};
    parameters_put_maker(parameters, &written);
    bool known = strcmp(maker, buffer_string(&written)) == 0;
    buffer_free(&written);
    return known && parameters->sample_size &&
           (!parameters->standardise || (!space->geo && !space->scales)) &&
           (!space->geo || space->column_count == 2 || space->column_count == 0) &&
           (!sweep->count || (sweep->low > 0 && sweep->high > 0)) &&
           (!parameters->adaptive || space->column_count <= ADAPTIVE_DIMENSIONS_MAX);
}

int parameters_read(struct parameters *parameters, const struct head *head, struct error *error)
{
    parameters_free(parameters);
    struct space *space = &parameters->space;
    if (!maker_parse(parameters, head->maker))
        return error_set(error, "the settings of these records are not known to this version");
    if (!parameters_shows_coordinates(parameters))
        return 0;
    const struct field *fields;
    size_t before = parameters_result_fields(parameters, &fields);
    if (!head->table_count || head->tables[0].field_count != before + space->column_count)
        return error_set(error, "the columns of these records do not match their settings");
    space->names = memory_new(space->column_count, sizeof *space->names);
    for (size_t j = 0; j < space->column_count; j++)
        space->names[j] = name_from_result(head->tables[0].fields[before + j].name);
    return 0;
}

int parameters_agree(const struct parameters *a, const struct parameters *b, struct error *error)
{
    struct buffer first = {0}, second = {0};
    parameters_put_maker(a, &first);
    parameters_put_maker(b, &second);
    const char *left = buffer_string(&first), *right = buffer_string(&second);
    size_t word = 0, at = 0;
    for (; left[at] && left[at] == right[at]; at++)
        if (left[at] == ' ')
            word = at + 1;
    int result = 0;
    if (!a->space.scales != !b->space.scales)
        result = error_set(error, "parts made with and without --column-scale do not merge");
    else if ((a->goal == GOAL_MODES) != (b->goal == GOAL_MODES) &&
             (a->goal == GOAL_PEAKS || b->goal == GOAL_PEAKS))
        result = error_set(error, "parts made with and without a bandwidth do not merge");
    else if ((!left[at] && right[at] == ' ') || (!right[at] && left[at] == ' '))
        result = error_set(error, "parts made with and without%s do not merge",
                           left[at] ? left + at : right + at);
    else if (left[at] != right[at])
        result = error_set(error, "parts made with %.*s and with %.*s do not merge%s",
                           (int)strcspn(left + word, " "), left + word,
                           (int)strcspn(right + word, " "), right + word,
                           strncmp(left + word, "bandwidth", 9) == 0
                               ? "; give every meanshift the same -b (--estimate finds one)"
                               : "");
    buffer_free(&first);
    buffer_free(&second);
    return result;
}

int parameters_join(struct parameters *parameters, const struct parameters *other,
                    struct error *error)
{
    if (parameters_agree(parameters, other, error) < 0)
        return -1;
    struct space *space = &parameters->space;
    for (size_t j = 0; parameters_shows_coordinates(parameters) && j < space->column_count; j++)
        if (!space_join_name(space, j, other->space.names[j]))
            return error_set(error, "coordinate %zu is %s in one part and %s in another; use -c",
                             j + 1, space->names[j], other->space.names[j]);
    return 0;
}

void parameters_copy(struct parameters *parameters, const struct parameters *other)
{
    parameters_free(parameters);
    *parameters = *other;
    parameters->space = space_copy(&other->space);
}

void parameters_free(struct parameters *parameters)
{
    space_free(&parameters->space);
    *parameters = (struct parameters){0};
}
