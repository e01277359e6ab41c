/* Makes the measurements: times a command at each scale, round after round. */
#include "cmd/scale/job.h"

#include "base/number.h"
#include "cli/answer.h"
#include "cli/progress.h"
#include "launch/measure.h"

struct run {
    struct scale_job *job;
    size_t round;
    double scale;
    struct builder *kept;
};

static void run_show(void *context)
{
    const struct run *run = context;
    progress_show("scale %g, round %zu of %zu; %zu of %zu runs done", run->scale, run->round + 1,
                  run->job->repeats, run->job->count, run->job->repeats * run->job->scales.count);
}

static struct measurement run_measure(struct run *run)
{
    struct buffer word = {0}, command = {0};
    number_put_double(&word, run->scale);
    measure_command_fill(&command, run->job->command, buffer_string(&word));
    struct trial trial = {(char *[]){buffer_string(&command)}, 1, run->job->timeout, run_show, run};
    struct measurement measured;
    struct error error;
    run_show(run);
    if (measure_run(&trial, &measured, &error) < 0) {
        cli_warn("%s", error.text);
        measured = (struct measurement){MEASURED_FAILED, .status = 126};
    }
    buffer_free(&word);
    buffer_free(&command);
    return measured;
}

static void failure_tell(const struct run *run, const struct measurement *measured)
{
    progress_clear();
    run->job->incomplete = true;
    if (measured->outcome == MEASURED_FAILED)
        cli_warn("scale %g, round %zu: the command exited with %d; that scale is not run again",
                 run->scale, run->round + 1, measured->status);
    else if (measured->outcome == MEASURED_STOPPED)
        cli_warn("scale %g, round %zu: the command timed out; that scale is not run again",
                 run->scale, run->round + 1);
    else
        cli_warn("interrupted after %zu runs", run->job->count);
}

/* Each round runs every scale, so that drift in the machine is not taken for an effect of scale. */
static void rounds_run(struct run *run)
{
    struct scale_job *job = run->job;
    bool *failed = memory_new(job->scales.count, sizeof *failed), goes_on = true;
    for (; run->round < job->repeats && goes_on; run->round++)
        for (size_t i = 0; i < job->scales.count && goes_on; i++) {
            if (failed[i])
                continue;
            run->scale = job->scales.scales[i];
            struct measurement measured = run_measure(run);
            if (measured.outcome != MEASURED_WHOLE) {
                failure_tell(run, &measured);
                failed[i] = true;
                goes_on = measured.outcome != MEASURED_INTERRUPTED;
                continue;
            }
            scale_job_add_time(job, run->scale, measured.wall);
            double values[] = {run->scale, (double)run->round + 1, measured.wall, measured.cpu};
            for (size_t column = 0; column < COUNT_OF(values); column++)
                answer_number(run->kept, column, values[column]);
        }
    progress_clear();
    free(failed);
}

void scale_job_run(struct scale_job *job)
{
    static const struct field fields[] = {{"scale", COLUMN_FLOAT},
                                          {"round", COLUMN_INT},
                                          {"time", COLUMN_FLOAT},
                                          {"cpu", COLUMN_FLOAT}};
    struct run run = {job, .kept = builder_new(&(struct table){"runs", COUNT_OF(fields), fields})};
    struct tables saved = {.output_path = job->save_path, .text_by_default = true};
    /* Open the output now, so that an unwritable file is reported before the runs. */
    tables_writer(&job->tables);
    if (job->save_path)
        tables_writer(&saved);
    rounds_run(&run);
    if (job->save_path && job->count) {
        answer_write(&saved, run.kept);
        tables_finish(&saved, STATUS_COMPLETE);
    } else {
        builder_free(run.kept);
    }
}
