/* States the problem from its tables. */
#include "cmd/place/job.h"

void place_job_load(struct place_job *job, char *const *paths, size_t path_count)
{
    if (job->eta_path)
        place_eta_load(job);
    place_tasks_load(job, paths, path_count);
    place_nodes_load(job, job->problem.task_count);
    place_nodes_match(job);
    place_rules_read(job);
    place_limits_pair(job);
    place_amounts_read(job);
    job->problem.lists_tasks = job->options.may_move || job->options.deaths;
}

void place_job_free(struct place_job *job)
{
    struct node_list *nodes = &job->nodes;
    for (size_t i = 0; i < nodes->partitions.count; i++)
        buffer_free(map_value(&nodes->partitions, i));
    map_free(&nodes->partitions);
    form_free(&nodes->form);
    map_free(&nodes->names);
    free(nodes->entries);
    free(nodes->name_of);
    for (size_t r = 0; r < job->problem.resource_count; r++) {
        free(job->limits[r].wanted);
        free(job->limits[r].offered);
        free(job->limits[r].busy);
    }
    form_free(&job->tasks);
    free(job->sources);
    map_free(&job->services);
    map_free(&job->former);
    buffer_free(&job->rules_text);
    column_list_free(&job->capacities);
    problem_free(&job->problem);
}
