/* Running searches in parallel, with results that do not depend on the threads. */
#include "cluster/climb.h"

#include "base/memory.h"
#include "base/threads.h"
#include "cluster/grid.h"
#include "cluster/key_table.h"
#include "cluster/nearest.h"

enum { WALKERS_PER_TASK = 16 };

/* In the kernel's spread. */
#define STRIDE 0.25
#define NUDGE 0.005
#define ESCAPE 0.05

static double stride_of(const struct density *density)
{
    return STRIDE * kernel_spread(density->kernel);
}

struct lone_climbs {
    const struct density *density;
    struct goals goals;
    struct cloud *ends;
    size_t first;
};

static void lone_climb(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct lone_climbs *job = context;
    double room[3 * DIMENSIONS_MOST], *end = cloud_point(job->ends, job->first + index);
    struct walker walker = walker_start(room, end, job->ends->dimensions, stride_of(job->density));
    bool known = walker_finish(&walker, job->density, job->goals);
    memcpy(end, room, job->ends->dimensions * sizeof *end);
    job->ends->weights[job->first + index] = known ? 0 : walker.density;
}

void climb_each(const struct density *density, const struct cloud *seeds, struct goals goals,
                struct cloud *ends)
{
    struct lone_climbs job = {density, goals, ends, ends->count};
    cloud_append(ends, seeds);
    threads_for(seeds->count, lone_climb, &job);
}

/* Walkers that move in rounds, between which some join others. */
struct party {
    const struct density *density;
    size_t dimensions;
    struct walker *walkers;
    double *room;
    size_t *active, active_count;
    size_t *leaders;         /* whom each walker has joined, or itself */
    struct key_table places; /* to a walker that has been there */
};

static struct party party_start(const struct density *density, const struct cloud *seeds)
{
    size_t count = seeds->count, dimensions = seeds->dimensions;
    struct party party = {.density = density,
                          .dimensions = dimensions,
                          .walkers = memory_new(count, sizeof(struct walker)),
                          .room = memory_new(count, 3 * dimensions * sizeof(double)),
                          .active = memory_new(count, sizeof(size_t)),
                          .active_count = count,
                          .leaders = memory_new(count, sizeof(size_t)),
                          .places = {.key_words = dimensions + 1, .entry_words = dimensions + 2}};
    for (size_t i = 0; i < count; i++) {
        party.walkers[i] = walker_start(party.room + 3 * dimensions * i, cloud_point(seeds, i),
                                        dimensions, stride_of(density));
        party.active[i] = party.leaders[i] = i;
    }
    return party;
}

static void party_free(struct party *party)
{
    free(party->walkers);
    free(party->room);
    free(party->active);
    free(party->leaders);
    key_table_free(&party->places);
}

static void task_move(void *context, unsigned worker, size_t task)
{
    (void)worker;
    const struct party *party = context;
    size_t end = MIN((task + 1) * WALKERS_PER_TASK, party->active_count);
    for (size_t i = task * WALKERS_PER_TASK; i < end; i++)
        walker_move(&party->walkers[party->active[i]], party->density);
}

static void party_move(struct party *party)
{
    threads_for((party->active_count + WALKERS_PER_TASK - 1) / WALKERS_PER_TASK, task_move, party);
}

/* Marks the walker's cell of that width, or for 0 its very position. Returns who came first. */
static size_t place_visit(struct party *party, size_t walker, double width)
{
    uint64_t key[DIMENSIONS_MOST + 1];
    const double *at = party->walkers[walker].at;
    for (size_t j = 0; j < party->dimensions; j++)
        key[j] = word_of_double(width ? grid_corner(at[j], width) : at[j]);
    key[party->dimensions] = word_of_double(width);
    uint64_t *first = key_table_get(&party->places, key, party->dimensions + 1);
    first += party->dimensions + 1;
    if (!*first)
        *first = walker + 1;
    return *first - 1;
}

static size_t leader_find(struct party *party, size_t walker)
{
    while (party->leaders[walker] != walker)
        walker = party->leaders[walker] = party->leaders[party->leaders[walker]];
    return walker;
}

/*
 * The logarithm of a density curves down by at most 1 / spread^2, so no peak is nearer than the
 * shift is long. A walker in a strong current may thus join another from further off.
 */
static double trail_width(const struct party *party, const struct walker *walker)
{
    double spread = kernel_spread(party->density->kernel);
    return walker->shift > spread / 4    ? spread / 2
           : walker->shift > spread / 16 ? spread / 4
                                         : spread / 16;
}

static void party_regroup(struct party *party, bool by_trails, struct cloud *ends)
{
    size_t going = 0;
    for (size_t i = 0; i < party->active_count; i++) {
        size_t index = party->active[i];
        const struct walker *walker = &party->walkers[index];
        if (walker->resting) {
            cloud_add(ends, walker->at, walker->density);
            continue;
        }
        size_t first = place_visit(party, index, by_trails ? trail_width(party, walker) : 0);
        party->leaders[index] = leader_find(party, first);
        if (party->leaders[index] == index)
            party->active[going++] = index;
    }
    party->active_count = going;
}

void climb_all(const struct density *density, const struct cloud *seeds, struct cloud *ends)
{
    struct party party = party_start(density, seeds);
    while (party.active_count) {
        party_move(&party);
        party_regroup(&party, false, ends);
        key_table_free(&party.places);
    }
    party_free(&party);
}

void climb_by_trails(const struct density *density, const struct density *rough,
                     const struct cloud *seeds, struct cloud *ends)
{
    struct party party = party_start(rough, seeds);
    for (size_t i = 0; i < seeds->count; i++)
        place_visit(&party, i, kernel_spread(density->kernel) / 2);
    party_move(&party);
    for (size_t i = 0; rough != density && i < seeds->count; i++)
        party.walkers[i].resting = false;
    party.density = density;
    for (party_regroup(&party, true, ends); party.active_count; party_regroup(&party, true, ends))
        party_move(&party);
    party_free(&party);
}

static void end_cover(void *context, size_t index)
{
    ((bool *)context)[index] = true;
}

void ends_thin(struct cloud *ends, struct kernel kernel, enum cloud_order order)
{
    cloud_sort(ends, order);
    struct point_tree tree = point_tree_new(ends, NULL);
    struct cloud kept = {.dimensions = ends->dimensions};
    bool *covered = memory_new(ends->count, sizeof *covered);
    double resolution = kernel_resolution(kernel);
    for (size_t i = 0; i < ends->count && ends->weights[i] > 0; i++) {
        if (covered[i])
            continue;
        cloud_add(&kept, cloud_point(ends, i), ends->weights[i]);
        nearest_visit_within(&tree, cloud_point(ends, i), resolution * resolution, end_cover,
                             covered);
    }
    free(covered);
    point_tree_free(&tree);
    cloud_free(ends);
    *ends = kept;
}

/* Climbs from beside each point, in a direction that no symmetry of the data is likely to share. */
static struct cloud climb_from_beside(const struct density *density, const struct cloud *points,
                                      double side)
{
    struct cloud seeds = {.dimensions = points->dimensions}, ends = seeds;
    cloud_append(&seeds, points);
    double nudge = side * NUDGE * kernel_spread(density->kernel) / sqrt((double)seeds.dimensions);
    for (size_t i = 0; i < seeds.count; i++) {
        uint64_t random = 0;
        for (size_t j = 0; j < seeds.dimensions; j++)
            cloud_point(&seeds, i)[j] += nudge * (0.5 + random_unit(&random));
    }
    climb_each(density, &seeds, (struct goals){0}, &ends);
    cloud_free(&seeds);
    return ends;
}

void ends_leave_saddles(struct cloud *ends, const struct density *density)
{
    struct cloud beside = climb_from_beside(density, ends, 1);
    struct cloud saddles = {.dimensions = ends->dimensions};
    double escape = ESCAPE * kernel_spread(density->kernel);
    for (size_t i = 0; i < beside.count; i++) {
        double *end = cloud_point(ends, i);
        if (distance_squared(end, cloud_point(&beside, i), ends->dimensions) <= escape * escape)
            continue;
        cloud_add(&saddles, end, ends->weights[i]);
        memcpy(end, cloud_point(&beside, i), ends->dimensions * sizeof *end);
        ends->weights[i] = beside.weights[i];
    }
    struct cloud opposite = climb_from_beside(density, &saddles, -1);
    cloud_append(ends, &opposite);
    cloud_free(&opposite);
    cloud_free(&saddles);
    cloud_free(&beside);
}
