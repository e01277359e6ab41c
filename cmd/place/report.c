/* The messages of mbfd-place: the limits in force, refusals and overloads. */
#include "cmd/place/job.h"

#include <inttypes.h>

#include "place/refusal.h"

enum { NAME_SHOWN_MAX = 200, TOLD_MAX = 10 };

void place_limits_tell(const struct place_job *job)
{
    struct buffer text = {0};
    for (size_t r = 0; r < job->problem.resource_count; r++) {
        const struct limit *limit = &job->limits[r];
        const char *ours = place_limit_name(job, r);
        buffer_printf(&text, "%s%s", r ? ", " : "", ours);
        if (limit->node_column == NO_COLUMN && limit->given_text)
            buffer_printf(&text, "=%s", limit->given_text);
        else if (limit->node_column == NO_COLUMN)
            buffer_put_text(&text, "=1");
        else if (!job->nodes.form.headerless &&
                 strcmp(ours, job->nodes.form.table->fields[limit->node_column].name) != 0)
            buffer_printf(&text, "=%s", job->nodes.form.table->fields[limit->node_column].name);
        if (limit->portion_column != NO_COLUMN)
            buffer_printf(&text, " with %s",
                          job->nodes.form.table->fields[limit->portion_column].name);
        if (limit->task_column == NO_COLUMN && job->problem.task_count)
            buffer_put_text(&text, " (each job takes whole nodes, as its CPUS are not listed)");
        if (limit->share_column != NO_COLUMN)
            buffer_printf(&text, " (device by device, with shares in %s)",
                          job->tasks.table->fields[limit->share_column].name);
        else if (limit->by_device)
            buffer_put_text(&text, " (device by device)");
    }
    if (job->headroom > 0)
        buffer_printf(&text, "; headroom %.10g%%", 100 * job->headroom);
    size_t closed = 0;
    for (uint32_t node = 0; job->problem.closed && node < job->problem.node_count; node++)
        closed += job->problem.closed[node];
    buffer_put(&text, job->rules_text.data, job->rules_text.length);
    if (closed)
        buffer_printf(&text, "; nodes down or drained: %zu", closed);
    cli_warn("limits: %s", buffer_string(&text));
    buffer_free(&text);
}

static void name_put(struct buffer *out, const char *kind, struct span name)
{
    buffer_printf(out, "%s%s%.*s", kind, name.length ? " " : "",
                  (int)MIN(name.length, NAME_SHOWN_MAX), name.data);
}

static void cause_put(const struct place_job *job, uint32_t task,
                      const struct task_refusal *refusal, struct buffer *out)
{
    const char *name = place_limit_name(job, refusal->resource);
    const char *type = stream_type_names[job->problem.tasks[task].type];
    double scale = job->limits[refusal->resource].scale, most = (double)refusal->most / scale;
    double wanted = place_task_demand(job, task, refusal->resource);
    switch (refusal->cause) {
    case REFUSED_TOO_LARGE:
        buffer_printf(out, "is too large: its %s is %.15g, and no node has more than %.15g", name,
                      wanted, most);
        break;
    case REFUSED_TOO_LARGE_CORRECTED:
        buffer_printf(out,
                      "is too large: its %s is %.15g once corrected for its streams, and no node "
                      "has more than %.15g",
                      name, (double)refusal->wanted / scale, most);
        break;
    case REFUSED_TOO_MANY_STREAMS:
        buffer_printf(out,
                      "does not fit: it has %" PRId64
                      " streams, and the correction table for %s ends at %" PRId64,
                      refusal->wanted, type, refusal->most);
        break;
    case REFUSED_NO_SET:
        buffer_printf(out, "does not fit: it is %s, and every node has video that it may not join",
                      type);
        break;
    case REFUSED_NO_ROOM:
        buffer_printf(
            out,
            "does not fit: its %s is %.15g, and no node that it may use has more than %.15g left",
            name, wanted, most);
        break;
    case REFUSED_BY_CORRECTION:
        buffer_printf(out,
                      "does not fit: where there is room for its %s of %.15g, the correction would "
                      "pass the capacity or the table's end",
                      name, wanted);
        break;
    case REFUSED_NO_ROOM_FOR_ALL:
        buffer_put_text(out, "does not fit: no node has room for it under all its limits at once");
        break;
    case REFUSED_ALL_CLOSED:
        buffer_put_text(out, "does not fit: every node that it may use is down or drained");
        break;
    case REFUSED_NO_MATCH:
        buffer_put_text(out, "does not fit: no node matches its labels");
        break;
    case REFUSED_NOT_APART:
        buffer_put_text(
            out, "does not fit: where there is room, a task runs that it must be kept apart from");
        break;
    case REFUSED_NO_DEVICE:
        buffer_printf(out,
                      "does not fit: its %s is %.15g, and the room that is left is split over "
                      "several devices",
                      name, wanted);
        break;
    case REFUSED_WITH_SERVICE:
        name_put(out, "is left out with the rest of service",
                 map_key(&job->services, job->problem.tasks[task].service));
        buffer_put_text(out, ", which does not fit as a whole");
        break;
    }
}

/* The tasks that are refused for one cause and resource. */
struct refusal_group {
    size_t count;
    uint32_t task; /* the first */
    struct task_refusal refusal;
};

struct refusal_teller {
    const struct place_job *job;
    bool names_each;
    struct map groups;
};

static void group_tell(const struct place_job *job, const struct refusal_group *group)
{
    size_t row = job->sources[group->task].row;
    struct buffer text = {0};
    name_put(
        &text, "task",
        form_text(&job->tasks, form_has(&job->tasks, TASK_NAME) ? TASK_NAME : TASK_JOB_ID, row));
    buffer_put_u8(&text, ' ');
    cause_put(job, group->task, &group->refusal, &text);
    if (group->count > 1)
        buffer_printf(&text, "; likewise %zu more", group->count - 1);
    cli_warn("%s: %s", form_place(&job->tasks, row), buffer_string(&text));
    buffer_free(&text);
}

static void refusal_take(void *context, uint32_t task, const struct task_refusal *refusal)
{
    struct refusal_teller *teller = context;
    uint64_t key =
        teller->names_each ? task : (uint64_t)refusal->cause * RESOURCES_MAX + refusal->resource;
    struct refusal_group *group = map_get(&teller->groups, MAP_KEY(key));
    if (group->count++ == 0)
        *group = (struct refusal_group){1, task, *refusal};
}

void place_refusals_tell(const struct place_job *job, struct placement *placement)
{
    struct refusal_teller teller = {
        job, placement->unplaced_count <= TOLD_MAX, {.value_size = sizeof(struct refusal_group)}};
    refusals_explain(placement, refusal_take, &teller);
    for (size_t i = 0; i < teller.groups.count; i++)
        group_tell(job, map_value(&teller.groups, i));
    map_free(&teller.groups);
}

static void overload_put(const struct place_job *job, const struct placement *placement,
                         uint32_t node, struct buffer *out)
{
    const struct mix *mix = &placement->mixes[node];
    const int64_t *capacity = problem_capacity(&job->problem, node);
    for (size_t r = 0; r < job->problem.resource_count; r++) {
        int64_t used =
            r ? placement_used(placement, node)[r] : placement_predicted(placement, node);
        if (used > capacity[r]) {
            buffer_printf(out, " is overloaded: its %s is %.15g of %.15g", place_limit_name(job, r),
                          (double)used / job->limits[r].scale,
                          (double)capacity[r] / job->limits[r].scale);
            buffer_put_text(out, job->headroom > 0 ? ", which leaves the headroom" : "");
            return;
        }
    }
    if (mix_clashes(mix))
        buffer_put_text(out, " runs an hd task beside other video");
    else if (correction_covers(&job->problem.correction, mix_set(mix), mix->streams))
        buffer_put_text(out, " is overloaded: its tasks do not fit its single devices");
    else
        buffer_printf(out,
                      " may be overloaded: its %" PRIu64 " streams are beyond the correction table",
                      mix->streams);
}

void place_overloads_tell(const struct place_job *job, const struct placement *placement)
{
    struct buffer name = {0}, text = {0};
    size_t count = 0;
    for (uint32_t node = 0; node < job->problem.node_count; node++) {
        if (placement_is_sound(placement, node) || ++count > TOLD_MAX)
            continue;
        text.length = 0;
        name_put(&text, "node", place_node_name(&job->nodes, node, &name));
        overload_put(job, placement, node, &text);
        cli_warn("%s", buffer_string(&text));
    }
    if (count > TOLD_MAX)
        cli_warn("%zu nodes in all are over a limit", count);
    buffer_free(&name);
    buffer_free(&text);
}

void place_breaches_tell(const struct place_job *job, const struct placement *placement)
{
    const struct problem *problem = placement->problem;
    size_t count = 0, row = 0;
    for (uint32_t task = 0; problem_has_task_rules(problem) && task < problem->task_count; task++) {
        uint32_t node = placement->node_of[task];
        if (node != NONE &&
            !(problem_admits(problem, task, problem_node_class(problem, node)) &&
              placement_keeps_apart(placement, task, node)) &&
            count++ == 0)
            row = job->sources[task].row;
    }
    if (count)
        cli_warn(
            "%s: running tasks that break --apart or --match, %zu from here on, stay where they "
            "are; clear their node to place them anew",
            form_place(&job->tasks, row), count);
}

void place_table_end_tell(const struct place_job *job, const struct placement *placement)
{
    const struct problem *problem = placement->problem;
    const struct correction *correction = &problem->correction;
    uint32_t smallest = NONE, last = correction->last[STREAM_PAL];
    for (uint32_t task = 0; correction->factors[STREAM_PAL] && task < problem->task_count; task++)
        if (problem->tasks[task].type == STREAM_PAL && problem->tasks[task].running_on == NONE &&
            (smallest == NONE ||
             problem_demand(problem, task)[0] < problem_demand(problem, smallest)[0]))
            smallest = task;
    size_t stopped = 0, used = 0;
    for (uint32_t node = 0; smallest != NONE && node < problem->node_count; node++) {
        const struct mix *mix = &placement->mixes[node];
        used += !mix_is_empty(mix);
        bool has_room =
            mix_set(mix) == STREAM_PAL && mix->streams + problem->tasks[smallest].streams > last;
        for (size_t r = 0; has_room && r < problem->resource_count; r++)
            has_room = factor_fits(
                r ? (struct factor){1, 1} : correction->factors[STREAM_PAL][last],
                placement_used(placement, node)[r] + problem_demand(problem, smallest)[r],
                problem_capacity(problem, node)[r]);
        stopped += has_room;
    }
    if (stopped && (used > 1 || placement->unplaced_count))
        cli_warn(
            "%s is the limit on %zu of %zu nodes: they have room, but the table ends at %" PRIu32
            " streams; mbfd-calibrate --copies extends it",
            job->eta_path, stopped, used, last);
}
