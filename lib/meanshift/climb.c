/* Running searches in parallel, with results that do not depend on the threads. */
#include "meanshift/climb.h"

#include "base/memory.h"
#include "base/threads.h"
#include "points/grid.h"
#include "points/key_table.h"
#include "points/nearest.h"

enum { TRAJECTORIES_PER_TASK = 16 };

/* These are in units of the kernel's spread. */
#define STRIDE 0.25
#define NUDGE 0.005
#define ESCAPE 0.05

static double stride_of(const struct density *density)
{
    return STRIDE * kernel_spread(density->kernel);
}

struct separate_climbs {
    const struct density *density;
    struct known_peaks known;
    struct point_set *ends;
    size_t first;
};

static void separate_climb(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct separate_climbs *job = context;
    double room[3 * DIMENSIONS_MAX], *end = point_set_point(job->ends, job->first + index);
    struct trajectory trajectory =
        trajectory_start(room, end, job->ends->dimensions, stride_of(job->density));
    bool captured = trajectory_finish(&trajectory, job->density, job->known);
    memcpy(end, room, job->ends->dimensions * sizeof *end);
    job->ends->weights[job->first + index] = captured ? 0 : trajectory.density;
}

void climb_each(const struct density *density, const struct point_set *seeds,
                struct known_peaks known, struct point_set *ends)
{
    struct separate_climbs job = {density, known, ends, ends->count};
    point_set_append(ends, seeds);
    threads_for(seeds->count, separate_climb, &job);
}

/* Trajectories that move in step. After each move, those that meet are merged. */
struct trajectory_set {
    const struct density *density;
    size_t dimensions;
    struct trajectory *trajectories;
    double *room;
    size_t *active, active_count;
    size_t *leaders;         /* the trajectory that each was merged into, or itself */
    struct key_table places; /* for each cell or position, the first trajectory that visited it */
};

static struct trajectory_set set_start(const struct density *density, const struct point_set *seeds)
{
    size_t count = seeds->count, dimensions = seeds->dimensions;
    struct trajectory_set set = {
        .density = density,
        .dimensions = dimensions,
        .trajectories = memory_new(count, sizeof(struct trajectory)),
        .room = memory_new(count, 3 * dimensions * sizeof(double)),
        .active = memory_new(count, sizeof(size_t)),
        .active_count = count,
        .leaders = memory_new(count, sizeof(size_t)),
        .places = {.key_words = dimensions + 1, .entry_words = dimensions + 2}};
    for (size_t i = 0; i < count; i++) {
        set.trajectories[i] =
            trajectory_start(set.room + 3 * dimensions * i, point_set_point(seeds, i), dimensions,
                             stride_of(density));
        set.active[i] = set.leaders[i] = i;
    }
    return set;
}

static void set_free(struct trajectory_set *set)
{
    free(set->trajectories);
    free(set->room);
    free(set->active);
    free(set->leaders);
    key_table_free(&set->places);
}

static void task_move(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct trajectory_set *set = context;
    size_t end = MIN((task + 1) * TRAJECTORIES_PER_TASK, set->active_count);
    for (size_t i = task * TRAJECTORIES_PER_TASK; i < end; i++)
        trajectory_move(&set->trajectories[set->active[i]], set->density);
}

static void set_move(struct trajectory_set *set)
{
    threads_for((set->active_count + TRAJECTORIES_PER_TASK - 1) / TRAJECTORIES_PER_TASK, task_move,
                set);
}

/*
 * Notes a visit to the trajectory's cell of that width, or to its exact position if the width is 0.
 * Returns the first trajectory that was there.
 */
static size_t place_visit(struct trajectory_set *set, size_t trajectory, double width)
{
    uint64_t key[DIMENSIONS_MAX + 1];
    const double *at = set->trajectories[trajectory].at;
    for (size_t j = 0; j < set->dimensions; j++)
        key[j] = word_of_double(width ? grid_corner(at[j], width) : at[j]);
    key[set->dimensions] = word_of_double(width);
    uint64_t *first = key_table_get(&set->places, key, set->dimensions + 1);
    first += set->dimensions + 1;
    if (!*first)
        *first = trajectory + 1;
    return *first - 1;
}

static size_t leader_find(struct trajectory_set *set, size_t trajectory)
{
    while (set->leaders[trajectory] != trajectory)
        trajectory = set->leaders[trajectory] = set->leaders[set->leaders[trajectory]];
    return trajectory;
}

/*
 * The logarithm of a density curves down by at most 1 / spread^2, so no peak is nearer than the
 * shift is long. A trajectory with a long shift may thus merge with another in a wider cell.
 */
static double trail_width(const struct trajectory_set *set, const struct trajectory *trajectory)
{
    double spread = kernel_spread(set->density->kernel);
    return trajectory->shift > spread / 4    ? spread / 2
           : trajectory->shift > spread / 16 ? spread / 4
                                             : spread / 16;
}

static void set_regroup(struct trajectory_set *set, bool by_trails, struct point_set *ends)
{
    size_t going = 0;
    for (size_t i = 0; i < set->active_count; i++) {
        size_t index = set->active[i];
        const struct trajectory *trajectory = &set->trajectories[index];
        if (trajectory->converged) {
            point_set_add(ends, trajectory->at, trajectory->density);
            continue;
        }
        size_t first = place_visit(set, index, by_trails ? trail_width(set, trajectory) : 0);
        set->leaders[index] = leader_find(set, first);
        if (set->leaders[index] == index)
            set->active[going++] = index;
    }
    set->active_count = going;
}

void climb_all(const struct density *density, const struct point_set *seeds, struct point_set *ends)
{
    struct trajectory_set set = set_start(density, seeds);
    while (set.active_count) {
        set_move(&set);
        set_regroup(&set, false, ends);
        key_table_free(&set.places);
    }
    set_free(&set);
}

void climb_by_trails(const struct density *density, const struct density *rough,
                     const struct point_set *seeds, struct point_set *ends, struct point_set *rests)
{
    struct trajectory_set set = set_start(rough, seeds);
    for (size_t i = 0; i < seeds->count; i++)
        place_visit(&set, i, kernel_spread(density->kernel) / 2);
    set_move(&set);
    for (size_t i = 0; rough != density && i < seeds->count; i++)
        set.trajectories[i].converged = false;
    set.density = density;
    for (set_regroup(&set, true, ends); set.active_count; set_regroup(&set, true, ends))
        set_move(&set);
    for (size_t i = 0; i < seeds->count; i++)
        point_set_add(rests, set.trajectories[leader_find(&set, i)].at, 1);
    set_free(&set);
}

static void end_cover(void *context, size_t index)
{
    ((bool *)context)[index] = true;
}

void ends_thin(struct point_set *ends, struct kernel kernel, enum point_set_order order)
{
    point_set_sort(ends, order);
    struct point_tree tree = point_tree_new(ends, NULL);
    struct point_set kept = {.dimensions = ends->dimensions};
    bool *covered = memory_new(ends->count, sizeof *covered);
    double resolution = kernel_resolution(kernel);
    for (size_t i = 0; i < ends->count && ends->weights[i] > 0; i++) {
        if (covered[i])
            continue;
        point_set_add(&kept, point_set_point(ends, i), ends->weights[i]);
        nearest_visit_within(&tree, point_set_point(ends, i), resolution * resolution, end_cover,
                             covered);
    }
    free(covered);
    point_tree_free(&tree);
    point_set_free(ends);
    *ends = kept;
}

/* Climbs from beside each point, in a direction that no symmetry of the data is likely to share. */
static struct point_set climb_from_beside(const struct density *density,
                                          const struct point_set *points, double side)
{
    struct point_set seeds = {.dimensions = points->dimensions}, ends = seeds;
    point_set_append(&seeds, points);
    double nudge = side * NUDGE * kernel_spread(density->kernel) / sqrt((double)seeds.dimensions);
    for (size_t i = 0; i < seeds.count; i++) {
        uint64_t random = 0;
        for (size_t j = 0; j < seeds.dimensions; j++)
            point_set_point(&seeds, i)[j] += nudge * (0.5 + random_unit(&random));
    }
    climb_each(density, &seeds, (struct known_peaks){0}, &ends);
    point_set_free(&seeds);
    return ends;
}

void ends_leave_saddles(struct point_set *ends, const struct density *density)
{
    struct point_set beside = climb_from_beside(density, ends, 1);
    struct point_set saddles = {.dimensions = ends->dimensions};
    double escape = ESCAPE * kernel_spread(density->kernel);
    for (size_t i = 0; i < beside.count; i++) {
        double *end = point_set_point(ends, i);
        if (distance_squared(end, point_set_point(&beside, i), ends->dimensions) <= escape * escape)
            continue;
        point_set_add(&saddles, end, ends->weights[i]);
        memcpy(end, point_set_point(&beside, i), ends->dimensions * sizeof *end);
        ends->weights[i] = beside.weights[i];
    }
    struct point_set opposite = climb_from_beside(density, &saddles, -1);
    point_set_append(ends, &opposite);
    point_set_free(&opposite);
    point_set_free(&saddles);
    point_set_free(&beside);
}
