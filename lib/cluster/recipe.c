/* What a recipe implies, and its form in a head: "meanshift" and then NAME=VALUE words. */
#include "cluster/recipe.h"

#include <strings.h>

#include "base/number.h"
#include "cluster/grid.h"

#define MAKER "meanshift "

const char *const kernel_names[] = {"gaussian", "flat", "quadratic", "triangular", NULL};
const char *const seeding_names[] = {"spread", "all", "bins", "file", NULL};
static const char *const goal_names[] = {"peaks", "bandwidth", "sweep", "centroids", NULL};
static const char *const answers[] = {"no", "yes", NULL};

/* An estimate tries many bandwidths, each on a sample of this size. */
enum { ESTIMATE_SAMPLE_SIZE = 8192 };

void recipe_set_bandwidth(struct recipe *recipe, double bandwidth)
{
    bool too_fine = recipe->space.geo && bandwidth > 0 && bandwidth < GEO_BANDWIDTH_LEAST;
    recipe->kernel.bandwidth = too_fine ? GEO_BANDWIDTH_LEAST : bandwidth;
    recipe->space.unit = recipe->space.geo ? 0 : space_unit_for(bandwidth);
}

struct search recipe_search(const struct recipe *recipe)
{
    bool as_scikit_learn = recipe->exact && recipe->kernel.shape == KERNEL_FLAT;
    return (struct search){
        .kernel = {recipe->kernel.shape, space_length(&recipe->space, recipe->kernel.bandwidth)},
        .adaptive = recipe->adaptive,
        .min_density = recipe->min_density,
        .seeding = recipe->seeding,
        .order = as_scikit_learn ? ORDER_HEAVIEST_HIGHEST : ORDER_HEAVIEST};
}

struct summary recipe_summary(const struct recipe *recipe)
{
    size_t dimensions = space_dimensions(&recipe->space);
    if (recipe->goal == GOAL_BANDWIDTH)
        return summary_sample(dimensions, MIN(recipe->sample_size, ESTIMATE_SAMPLE_SIZE));
    if (recipe->goal != GOAL_PEAKS || dimensions > GRID_DIMENSIONS_MOST)
        return summary_sample(dimensions, recipe->sample_size);
    /* Where the density is high, a variable bandwidth is narrower than H. */
    double cells_per_spread = recipe->adaptive ? 8 : 4;
    return summary_grid(dimensions,
                        grid_width(kernel_spread(recipe_search(recipe).kernel) / cells_per_spread));
}

size_t recipe_result_fields(const struct recipe *recipe, const struct field **fields)
{
    static const struct field of_peaks[] = {
        {"peak", COLUMN_INT}, {"size", COLUMN_FLOAT}, {"density", COLUMN_FLOAT}};
    static const struct field of_sweep[] = {
        {"bandwidth", COLUMN_FLOAT}, {"peaks", COLUMN_INT}, {"major", COLUMN_INT}};
    *fields = recipe_shows_coordinates(recipe) ? of_peaks : of_sweep;
    return recipe->goal == GOAL_BANDWIDTH ? 1 : recipe->goal == GOAL_CENTROIDS ? 2 : 3;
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

bool head_has_recipe(const struct head *head)
{
    return head->maker && strncmp(head->maker, MAKER, strlen(MAKER)) == 0;
}

static void setting_put(struct buffer *out, const char *name, double value)
{
    buffer_printf(out, " %s=", name);
    number_put_double(out, value);
}

void recipe_put_maker(const struct recipe *recipe, struct buffer *out)
{
    const struct space *space = &recipe->space;
    buffer_printf(out, MAKER "result=%s columns=%zu geo=%s kernel=%s", goal_names[recipe->goal],
                  space->column_count, answers[space->geo], kernel_names[recipe->kernel.shape]);
    setting_put(out, "bandwidth", recipe->kernel.bandwidth);
    setting_put(out, "min-density", recipe->min_density);
    buffer_printf(out, " exact=%s adaptive=%s seeds=%s sample=%zu sweep=%zu",
                  answers[recipe->exact], answers[recipe->adaptive], seeding_names[recipe->seeding],
                  recipe->sample_size, recipe->sweep.count);
    setting_put(out, "from", recipe->sweep.low);
    setting_put(out, "to", recipe->sweep.high);
    for (size_t j = 0; space->scales && j < space->column_count; j++)
        setting_put(out, "column-scale", space->scales[j]);
}

/* The next word's value, if the word has this name. */
static struct span setting_take(struct cursor *cursor, const char *name)
{
    if (!span_equal(cursor_take(cursor, strlen(name)), span_of(name)) || cursor_u8(cursor) != '=')
        cursor_fail(cursor);
    const char *space = memchr(cursor->at, ' ', cursor->left);
    struct span value = cursor_take(cursor, space ? (size_t)(space - cursor->at) : cursor->left);
    cursor_take(cursor, space != NULL);
    return value;
}

static unsigned choice_take(struct cursor *cursor, const char *name, const char *const *choices)
{
    struct span value = setting_take(cursor, name);
    for (unsigned i = 0; choices[i]; i++)
        if (span_equal(value, span_of(choices[i])))
            return i;
    cursor_fail(cursor);
    return 0;
}

/* A number that is 0 or lies between the bounds. */
static double number_take(struct cursor *cursor, const char *name, double least, double most)
{
    struct number number;
    enum number_kind kind = number_parse(setting_take(cursor, name), &number);
    if ((kind == NUMBER_INT || kind == NUMBER_FLOAT) &&
        (number.real == 0 || (number.real >= least && number.real <= most)))
        return number.real;
    cursor_fail(cursor);
    return 0;
}

static double length_take(struct cursor *cursor, const char *name)
{
    return number_take(cursor, name, BANDWIDTH_LEAST, BANDWIDTH_MOST);
}

static bool maker_parse(struct recipe *recipe, const char *maker)
{
    struct cursor words = cursor_of(span_of(maker + strlen(MAKER)));
    struct space *space = &recipe->space;
    recipe->goal = choice_take(&words, "result", goal_names);
    space->column_count = (size_t)number_take(&words, "columns", 1, DIMENSIONS_MOST);
    space->geo = choice_take(&words, "geo", answers);
    recipe->kernel.shape = choice_take(&words, "kernel", kernel_names);
    recipe_set_bandwidth(recipe, length_take(&words, "bandwidth"));
    recipe->min_density = number_take(&words, "min-density", 0, WEIGHT_MOST);
    recipe->exact = choice_take(&words, "exact", answers);
    recipe->adaptive = choice_take(&words, "adaptive", answers);
    recipe->seeding = choice_take(&words, "seeds", seeding_names);
    recipe->sample_size = (size_t)number_take(&words, "sample", 1, SAMPLE_SIZE_MOST);
    recipe->sweep.count = (size_t)number_take(&words, "sweep", 1, SWEEP_COUNT_MOST);
    recipe->sweep.low = length_take(&words, "from");
    recipe->sweep.high = length_take(&words, "to");
    if (words.left)
        space->scales = memory_new(space->column_count, sizeof *space->scales);
    for (size_t j = 0; space->scales && j < space->column_count; j++)
        if ((space->scales[j] = length_take(&words, "column-scale")) == 0)
            return false;
    return cursor_done(&words) && recipe->sample_size &&
           (!space->geo || space->column_count == 2 || space->column_count == 0) &&
           (!recipe->sweep.count || (recipe->sweep.low > 0 && recipe->sweep.high > 0)) &&
           (!recipe->adaptive || space->column_count <= ADAPTIVE_DIMENSIONS_MOST);
}

int recipe_read(struct recipe *recipe, const struct head *head, struct error *error)
{
    recipe_free(recipe);
    struct space *space = &recipe->space;
    if (!maker_parse(recipe, head->maker))
        return error_set(error, "the settings of these records are not known to this version");
    if (!recipe_shows_coordinates(recipe))
        return 0;
    const struct field *fields;
    size_t before = recipe_result_fields(recipe, &fields);
    if (!head->table_count || head->tables[0].field_count != before + space->column_count)
        return error_set(error, "the columns of these records do not match their settings");
    space->names = memory_new(space->column_count, sizeof *space->names);
    for (size_t j = 0; j < space->column_count; j++) {
        const char *name = head->tables[0].fields[before + j].name;
        space->names[j] = memory_copy(name, strlen(name) - name_is_taken(name));
    }
    return 0;
}

int recipe_agree(const struct recipe *a, const struct recipe *b, struct error *error)
{
    struct buffer first = {0}, second = {0};
    recipe_put_maker(a, &first);
    recipe_put_maker(b, &second);
    const char *left = buffer_string(&first), *right = buffer_string(&second);
    size_t word = 0, at = 0;
    for (; left[at] && left[at] == right[at]; at++)
        if (left[at] == ' ')
            word = at + 1;
    int result = 0;
    if (!a->space.scales != !b->space.scales)
        result = error_set(error, "parts made with and without --column-scale do not merge");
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

int recipe_join(struct recipe *recipe, const struct recipe *other, struct error *error)
{
    if (recipe_agree(recipe, other, error) < 0)
        return -1;
    for (size_t j = 0; recipe_shows_coordinates(recipe) && j < other->space.column_count; j++) {
        char **name = &recipe->space.names[j];
        const char *theirs = other->space.names[j];
        bool ours_default = name_is_default(*name), theirs_default = name_is_default(theirs);
        if (!ours_default && !theirs_default && strcasecmp(*name, theirs) != 0)
            return error_set(error, "coordinate %zu is %s in one part and %s in another; use -c",
                             j + 1, *name, theirs);
        if (ours_default == theirs_default ? strcmp(theirs, *name) < 0 : ours_default) {
            free(*name);
            *name = memory_string(theirs);
        }
    }
    return 0;
}

void recipe_copy(struct recipe *recipe, const struct recipe *other)
{
    recipe_free(recipe);
    *recipe = *other;
    recipe->space = space_copy(&other->space);
}

void recipe_free(struct recipe *recipe)
{
    space_free(&recipe->space);
    *recipe = (struct recipe){0};
}
