/* The consumer that gathers a wave's rows and parts into one part, and writes it. */
#include "cmd/peaks/job.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <strings.h>

#include "base/threads.h"
#include "cli/progress.h"
#include "cmd/peaks/label.h"
#include "cmd/peaks/notes.h"
#include "meanshift/bandwidth.h"
#include "points/simd.h"

/* The rows that one thread has read in this wave. */
struct worker_rows {
    struct point_set points; /* those that are not yet in the summary */
    struct summary summary;
    uint64_t row_count;
};

struct run {
    struct peaks_job *job;
    struct part part;
    pthread_mutex_t part_lock;
    struct worker_rows *workers;
    bool summarising; /* rows go into summaries as they come, on all threads */
    bool has_head;    /* the columns of the result are known */
    atomic_bool has_rows;
    struct held_rows held; /* under --label */
};

/* The job's parameters, with the space of its rows. The copy is shallow, and must not be freed. */
static struct parameters parameters_of_rows(const struct peaks_job *job)
{
    struct parameters parameters = job->parameters;
    parameters.space = job->coordinates.space;
    return parameters;
}

static int run_on_schema(void *context, struct schema *schema, struct error *error)
{
    struct run *run = context;
    struct peaks_job *job = run->job;
    bool as_rows = job->parameters.goal != GOAL_CENTROIDS && job->coordinates.column_list &&
                   job->coordinates.weight_name &&
                   strcasecmp(job->coordinates.weight_name, "size") == 0;
    if (head_has_parameters(schema->head) && !as_rows) {
        if (job->label)
            return error_usage(error, "%s: --label needs points, and these are peaks",
                               schema->origin->file);
        schema->want_state = run->has_head = true;
        if (part_on_schema(&run->part, schema->head, error) < 0)
            return error_prefix(error, "%s", schema->origin->file);
        return 0;
    }
    if (!job->parameters.sample_size)
        return 0;
    run->has_head = true;
    /* A header with no rows under it does not show which columns are numbers. */
    if (!run->has_rows)
        space_clear(&job->coordinates.space);
    if (coordinates_on_schema(&job->coordinates, schema, error) < 0)
        return -1;
    if (job->label)
        held_rows_on_schema(&run->held, schema);
    if (job->parameters.adaptive && job->coordinates.space.column_count > ADAPTIVE_DIMENSIONS_MAX)
        return error_usage(error, "--adaptive takes at most %d coordinates",
                           ADAPTIVE_DIMENSIONS_MAX);
    return 0;
}

/* meanshift merges only the parts that it would itself have made. */
static int part_check(const struct run *run, struct error *error)
{
    const struct peaks_job *job = run->job;
    if (!job->parameters.sample_size || job->parameters.goal == GOAL_CENTROIDS)
        return 0;
    struct parameters own = job->parameters;
    own.space = run->part.incoming.space;
    if (own.goal == GOAL_MODES && run->part.incoming.goal == GOAL_PEAKS)
        own.goal = GOAL_PEAKS;
    if (!own.kernel.bandwidth)
        own.kernel.bandwidth = run->part.incoming.kernel.bandwidth;
    return parameters_agree(&own, &run->part.incoming, error);
}

static int state_take(struct run *run, const struct batch *batch, struct error *error)
{
    pthread_mutex_lock(&run->part_lock);
    int result = part_check(run, error) < 0 ? -1 : part_rows(&run->part, batch, error);
    pthread_mutex_unlock(&run->part_lock);
    return result < 0 ? error_prefix(error, "%s", batch->origin->file) : 0;
}

static int columns_settle(struct run *run, const struct batch *batch, struct error *error)
{
    if (run->has_rows)
        return 0;
    pthread_mutex_lock(&run->part_lock);
    int result = coordinates_settle(&run->job->coordinates, batch, error);
    run->has_rows = result == 0;
    pthread_mutex_unlock(&run->part_lock);
    return result;
}

static int points_take(struct run *run, const struct batch *batch, struct point_set *points,
                       struct error *error)
{
    const struct coordinates *coordinates = &run->job->coordinates;
    struct converted_batch numbers;
    int result = coordinates_convert(coordinates, batch, &numbers, error);
    if (result == 0)
        result = coordinates_read(coordinates, &numbers.batch, points, error);
    if (result == 0 && run->job->label)
        held_rows_add(&run->held, &numbers.batch, coordinates);
    converted_batch_free(&numbers);
    return result;
}

static int run_rows(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    struct run *run = context;
    const struct peaks_job *job = run->job;
    struct worker_rows *own = &run->workers[worker];
    if (!batch->row_count)
        return 0;
    if (batch->table > 0)
        return state_take(run, batch, error);
    if (!job->parameters.sample_size)
        return error_set(error,
                         "%s: not the records that meanshift writes (text has no density in it; "
                         "--clusters merges a table of centres)",
                         batch->origin->file);
    if (columns_settle(run, batch, error) < 0 || points_take(run, batch, &own->points, error) < 0)
        return -1;
    if (run->summarising) {
        if (!own->row_count) {
            struct parameters parameters = parameters_of_rows(job);
            own->summary = parameters_summary(&parameters);
        }
        if (!summary_is_empty(&own->summary) ||
            own->points.count * own->points.dimensions >= SUMMARY_FIRST_VALUES) {
            summary_add(&own->summary, &own->points);
            own->points.count = 0;
        }
    }
    own->row_count += batch->row_count;
    return 0;
}

/* Sets the parameters' bandwidth as --estimate would, and brings the points to its unit. */
static void bandwidth_settle(struct parameters *parameters, struct point_set *points)
{
    struct part trial = {0};
    struct parameters estimating = *parameters;
    struct point_set room;
    struct error unused;
    estimating.goal = GOAL_BANDWIDTH;
    part_join(&trial, &estimating, &unused);
    summary_add(&trial.summary, points);
    const struct point_set *sample = part_point_set(&trial, &room, NULL);
    progress_show("estimating the bandwidth");
    parameters_set_bandwidth(parameters, bandwidth_estimate(sample, parameters->kernel.shape).best);
    point_set_scale(points, ldexp(1, parameters->space.unit));
    cli_warn("estimated bandwidth: -b %g", parameters->kernel.bandwidth);
    point_set_free(&room);
    part_free(&trial);
}

static void worker_rows_move(struct worker_rows *own, struct part *part)
{
    if (!parameters_keeps_points(&part->parameters)) {
        summary_add(&part->summary, &own->points);
        summary_merge(&part->summary, &own->summary);
    } else {
        point_set_absorb(&part->points, &own->points);
    }
}

/* Adds the wave's rows to the part. Returns whether there were any, or -1. */
static int rows_gather(struct run *run, struct error *error)
{
    struct parameters parameters = parameters_of_rows(run->job);
    bool any = false;
    for (unsigned worker = 0; worker < threads_count(); worker++)
        any |=
            run->workers[worker].points.count || !summary_is_empty(&run->workers[worker].summary);
    if (!any) {
        if (!run->part.begun && !run->part.parameters.space.column_count && parameters.sample_size)
            parameters_copy(&run->part.parameters, &parameters);
        return 0;
    }
    if (parameters.goal == GOAL_PEAKS && !parameters.kernel.bandwidth)
        bandwidth_settle(&parameters, &run->workers[0].points);
    if (part_join(&run->part, &parameters, error) < 0)
        return -1;
    for (unsigned worker = 0; worker < threads_count(); worker++)
        if (run->workers[worker].row_count)
            worker_rows_move(&run->workers[worker], &run->part);
    if (run->job->seeds_path) {
        struct point_set seeds = coordinates_load_centres(&parameters.space, run->job->seeds_path);
        point_set_append(&run->part.seeds, &seeds);
        point_set_free(&seeds);
    }
    return 1;
}

static int labels_answer(struct run *run, struct writer *writer, const struct wave_mark *mark,
                         struct error *error)
{
    struct point_set room;
    struct solution solution = {0};
    struct result_notes notes;
    progress_show("searching for peaks");
    const struct point_set *points = result_solve(&run->part, false, &room, &solution, &notes);
    solution_prepare(&solution, part_membership(&run->part), &run->part, points);
    progress_clear();
    notes.sizes_estimated = false;
    notes_tell(&notes, &run->part, mark);
    int result = result_check(&notes, error);
    if (result == 0)
        result = held_rows_write(&run->held, writer, &run->part.space, &solution, error);
    solution_free(&solution);
    point_set_free(&room);
    return result;
}

static int part_answer(struct run *run, struct writer *writer, bool had_rows,
                       const struct wave_mark *mark, struct error *error)
{
    if (run->job->label)
        return labels_answer(run, writer, mark, error);
    if (run->job->min_size > 0)
        run->part.parameters.min_size = run->job->min_size;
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
        notes_tell(&notes, &run->part, mark);
        struct batch rows = builder_batch(table);
        result = writer_rows(writer, &rows, error);
    }
    builder_free(table);
    return result < 0 ? -1 : part_write_state(&run->part, writer, error);
}

static void workers_clear(struct run *run)
{
    for (unsigned worker = 0; worker < threads_count(); worker++) {
        struct worker_rows *own = &run->workers[worker];
        point_set_free(&own->points);
        summary_free(&own->summary);
        own->row_count = 0;
    }
}

static int run_wave(void *context, const struct wave_mark *mark, struct error *error)
{
    struct run *run = context;
    int had_rows = rows_gather(run, error);
    if (had_rows < 0)
        return -1;
    workers_clear(run);
    struct writer *writer = tables_writer(&run->job->tables);
    if ((run->has_head || !mark->live) && part_answer(run, writer, had_rows, mark, error) < 0)
        return -1;
    part_clear(&run->part);
    return writer_wave(writer, mark, error);
}

int peaks_job_run(struct peaks_job *job, char *const *paths, size_t path_count)
{
    struct error error;
    if (simd_choose_from_environment(&error) < 0)
        cli_die(&error);
    struct parameters parameters = parameters_of_rows(job);
    parameters_set_bandwidth(&parameters, parameters.kernel.bandwidth);
    job->coordinates.space.unit = parameters.space.unit;
    struct run run = {.job = job,
                      .part.parameters.sample_size = SAMPLE_SIZE_DEFAULT,
                      .part_lock = PTHREAD_MUTEX_INITIALIZER,
                      .workers = memory_new(threads_count(), sizeof(struct worker_rows)),
                      .summarising =
                          !parameters_keeps_points(&parameters) &&
                          (parameters.goal != GOAL_PEAKS || parameters.kernel.bandwidth > 0)};
    tables_read(&job->tables, paths, path_count,
                &(struct consumer){.context = &run,
                                   .schema = run_on_schema,
                                   .rows = run_rows,
                                   .wave = run_wave,
                                   .any_order = run.summarising && !job->label,
                                   .names = coordinates_given_names(&job->coordinates)});
    workers_clear(&run);
    free(run.workers);
    held_rows_free(&run.held);
    part_free(&run.part);
    coordinates_free(&job->coordinates);
    return tables_finish(&job->tables, STATUS_COMPLETE);
}
