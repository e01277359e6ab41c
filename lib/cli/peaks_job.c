/* The consumer that gathers a wave's rows and parts into one part, and writes it. */
#include "cli/peaks_job.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <strings.h>

#include "base/threads.h"
#include "cli/progress.h"
#include "cluster/bandwidth.h"
#include "cluster/lanes.h"

/* What one thread has made of rows. */
struct intake {
    struct cloud points; /* the last batch's; or all, if they are not summarised */
    struct summary summary;
    uint64_t row_count, step_count;
    bool irregular[DIMENSIONS_MOST]; /* a column has failed to rise by 1 from a row to the next */
};

struct run {
    struct peaks_job *job;
    struct part part;
    pthread_mutex_t part_lock;
    struct intake *intakes;
    bool summarising; /* rows go into summaries as they come, on all threads */
    bool has_head;    /* the columns of the result are known */
    atomic_bool has_rows;
    bool warned_of_row_numbers;
};

void vectors_choose(void)
{
    const char *name = getenv("TBON_VECTORS");
    struct error error;
    if (name && *name && lanes_choose(name, &error) < 0)
        cli_usage("TBON_VECTORS: %s", error.text);
}

unsigned choice_parse(const char *option, const char *text, const char *const *choices)
{
    struct buffer list = {0};
    for (unsigned i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    for (unsigned i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    struct error error;
    error_describe(&error, true, "%s takes %s, not '%s'", option, buffer_string(&list), text);
    buffer_free(&list);
    cli_die(&error);
}

/* The job's recipe in the columns that its rows have. It owns nothing. */
static struct recipe recipe_of_rows(const struct peaks_job *job)
{
    struct recipe recipe = job->recipe;
    recipe.space = job->coordinates.space;
    return recipe;
}

static int run_offer(void *context, struct offer *offer, struct error *error)
{
    struct run *run = context;
    struct peaks_job *job = run->job;
    bool as_rows = job->recipe.goal != GOAL_CENTROIDS && job->coordinates.column_list &&
                   job->coordinates.weight_name &&
                   strcasecmp(job->coordinates.weight_name, "size") == 0;
    if (head_has_recipe(offer->head) && !as_rows) {
        offer->want_state = run->has_head = true;
        if (part_offer(&run->part, offer->head, error) < 0)
            return error_prefix(error, "%s", offer->origin->file);
        return 0;
    }
    if (!job->recipe.sample_size)
        return 0;
    run->has_head = true;
    /* A header with no rows under it does not show which columns are numbers. */
    if (!run->has_rows)
        space_clear(&job->coordinates.space);
    if (coordinates_offer(&job->coordinates, offer, error) < 0)
        return -1;
    if (job->recipe.adaptive && job->coordinates.space.column_count > ADAPTIVE_DIMENSIONS_MOST)
        return error_usage(error, "--adaptive takes at most %d coordinates",
                           ADAPTIVE_DIMENSIONS_MOST);
    return 0;
}

/* meanshift merges only the parts that it would itself have made. */
static int part_check(const struct run *run, struct error *error)
{
    const struct peaks_job *job = run->job;
    if (!job->recipe.sample_size || job->recipe.goal == GOAL_CENTROIDS)
        return 0;
    struct recipe own = job->recipe;
    own.space = run->part.offered.space;
    if (!own.kernel.bandwidth)
        own.kernel.bandwidth = run->part.offered.kernel.bandwidth;
    return recipe_agree(&own, &run->part.offered, error);
}

static int state_take(struct run *run, const struct batch *batch, struct error *error)
{
    pthread_mutex_lock(&run->part_lock);
    int result = part_check(run, error) < 0 ? -1 : part_rows(&run->part, batch, error);
    pthread_mutex_unlock(&run->part_lock);
    return result < 0 ? error_prefix(error, "%s", batch->origin->file) : 0;
}

static void steps_note(struct intake *intake, const struct coordinates *coordinates,
                       const struct batch *batch)
{
    intake->step_count += batch->row_count - 1;
    for (size_t j = 0; j < coordinates->space.column_count; j++) {
        const struct column *column = &batch->columns[coordinates->indexes[j]];
        for (size_t row = 1; row < batch->row_count && !intake->irregular[j]; row++)
            intake->irregular[j] = column_double(column, row) != column_double(column, row - 1) + 1;
    }
}

static int run_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    struct run *run = context;
    const struct peaks_job *job = run->job;
    struct intake *intake = &run->intakes[worker];
    if (!batch->row_count)
        return 0;
    if (batch->table > 0)
        return state_take(run, batch, error);
    if (!job->recipe.sample_size)
        return error_set(error,
                         "%s: not the records that meanshift writes (text has no density in it; "
                         "--clusters merges a table of centres)",
                         batch->origin->file);
    if (coordinates_read(&job->coordinates, batch, &intake->points, error) < 0)
        return -1;
    run->has_rows = true;
    steps_note(intake, &job->coordinates, batch);
    if (run->summarising) {
        if (!intake->row_count) {
            struct recipe recipe = recipe_of_rows(job);
            intake->summary = recipe_summary(&recipe);
        }
        summary_add(&intake->summary, &intake->points);
        intake->points.count = 0;
    }
    intake->row_count += batch->row_count;
    return 0;
}

static void row_numbers_warn(struct run *run)
{
    const struct coordinates *coordinates = &run->job->coordinates;
    if (coordinates->column_list || coordinates->space.column_count < 2)
        return;
    for (size_t j = 0; j < coordinates->space.column_count && !run->warned_of_row_numbers; j++) {
        uint64_t steps = 0;
        bool irregular = false;
        for (unsigned worker = 0; worker < threads_count(); worker++) {
            steps += run->intakes[worker].step_count;
            irregular |= run->intakes[worker].irregular[j];
        }
        run->warned_of_row_numbers = steps >= 3 && !irregular;
        if (run->warned_of_row_numbers)
            cli_warn("column %s looks like a row number, yet is used as a coordinate; "
                     "-c chooses the columns",
                     coordinates->space.names[j]);
    }
}

/* Sets the recipe's bandwidth as --estimate would, and brings the points to its unit. */
static void bandwidth_settle(struct recipe *recipe, struct cloud *points)
{
    struct recipe estimating = *recipe;
    estimating.goal = GOAL_BANDWIDTH;
    struct summary summary = recipe_summary(&estimating);
    struct cloud sample = {.dimensions = points->dimensions};
    summary_add(&summary, points);
    summary_settle(&summary);
    summary_cloud(&summary, &sample);
    progress_show("estimating the bandwidth");
    recipe_set_bandwidth(recipe, bandwidth_estimate(&sample, recipe->kernel.shape));
    cloud_scale(points, ldexp(1, recipe->space.unit));
    cli_warn("estimated bandwidth: -b %g", recipe->kernel.bandwidth);
    cloud_free(&sample);
    summary_free(&summary);
}

static void intake_move(struct intake *intake, struct part *part)
{
    if (!recipe_keeps_points(&part->recipe)) {
        summary_add(&part->summary, &intake->points);
        summary_merge(&part->summary, &intake->summary);
    } else if (part->points.count) {
        cloud_append(&part->points, &intake->points);
    } else {
        struct cloud none = part->points;
        part->points = intake->points;
        intake->points = none;
    }
}

/* Adds the wave's rows to the part. Returns whether there were any, or -1. */
static int rows_gather(struct run *run, struct error *error)
{
    struct recipe recipe = recipe_of_rows(run->job);
    bool any = false;
    for (unsigned worker = 0; worker < threads_count(); worker++)
        any |= run->intakes[worker].points.count || run->intakes[worker].summary.entries.count;
    if (!any) {
        if (!run->part.begun && !run->part.recipe.space.column_count && recipe.sample_size)
            recipe_copy(&run->part.recipe, &recipe);
        return 0;
    }
    row_numbers_warn(run);
    if (recipe.goal == GOAL_PEAKS && !recipe.kernel.bandwidth)
        bandwidth_settle(&recipe, &run->intakes[0].points);
    if (part_join(&run->part, &recipe, error) < 0)
        return -1;
    for (unsigned worker = 0; worker < threads_count(); worker++)
        if (run->intakes[worker].row_count)
            intake_move(&run->intakes[worker], &run->part);
    if (run->job->seeds_path) {
        struct cloud seeds = coordinates_load_centres(&recipe.space, run->job->seeds_path);
        cloud_append(&run->part.seeds, &seeds);
        cloud_free(&seeds);
    }
    return 1;
}

static void notes_tell(const struct result_notes *notes)
{
    if (notes->fairness < 0.8 || notes->fairness > 1.25)
        cli_warn("much of the weight is in rows that repeat, which a sample keeps or drops "
                 "together: peaks may be missing or of the wrong size; use --exact or --sample");
    if (notes->seeds_idle)
        cli_warn("no seed has a point in its window; try other --seeds or a larger -b");
}

static int part_answer(struct run *run, struct writer *writer, bool had_rows, struct error *error)
{
    struct builder *table =
        part_write_head(&run->part, run->job->result.clusters > 0, writer, error);
    if (!table)
        return -1;
    struct result_options options = run->job->result;
    options.from_children = !had_rows;
    struct result_notes notes;
    progress_show("searching for peaks");
    int result = result_fill(&run->part, &options, table, &notes, error);
    progress_clear();
    if (result == 0) {
        notes_tell(&notes);
        struct batch rows = builder_batch(table);
        result = writer_rows(writer, &rows, error);
    }
    builder_free(table);
    return result < 0 ? -1 : part_write_state(&run->part, writer, error);
}

static void intakes_clear(struct run *run)
{
    for (unsigned worker = 0; worker < threads_count(); worker++) {
        struct intake *intake = &run->intakes[worker];
        cloud_free(&intake->points);
        summary_free(&intake->summary);
        intake->row_count = 0;
    }
}

static int run_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct run *run = context;
    int had_rows = rows_gather(run, error);
    if (had_rows < 0)
        return -1;
    intakes_clear(run);
    struct writer *writer = tables_writer(&run->job->tables);
    if ((run->has_head || !mark->live) && part_answer(run, writer, had_rows, error) < 0)
        return -1;
    part_clear(&run->part);
    return writer_wave(writer, mark, error);
}

int peaks_job_run(struct peaks_job *job, char *const *paths, size_t path_count)
{
    vectors_choose();
    struct recipe recipe = recipe_of_rows(job);
    recipe_set_bandwidth(&recipe, recipe.kernel.bandwidth);
    job->coordinates.space.unit = recipe.space.unit;
    struct run run = {.job = job,
                      .part.recipe.sample_size = SAMPLE_SIZE_DEFAULT,
                      .part_lock = PTHREAD_MUTEX_INITIALIZER,
                      .intakes = memory_new(threads_count(), sizeof(struct intake)),
                      .summarising = !recipe_keeps_points(&recipe) &&
                                     (recipe.goal != GOAL_PEAKS || recipe.kernel.bandwidth > 0)};
    tables_read(&job->tables, paths, path_count,
                &(struct consumer){.context = &run,
                                   .offer = run_offer,
                                   .rows = run_rows,
                                   .wave = run_wave,
                                   .any_order = run.summarising,
                                   .names = coordinates_given_names(&job->coordinates)});
    intakes_clear(&run);
    free(run.intakes);
    part_free(&run.part);
    coordinates_free(&job->coordinates);
    return tables_finish(&job->tables, STATUS_COMPLETE);
}
