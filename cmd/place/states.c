/* Reads the states of nodes and jobs, as people, Slurm and kubectl write them. */
#include "cmd/place/job.h"

#include <math.h>

static const char gone_words[] = "down notready dead offline off poweredoff lost failed stopped "
                                 "terminated decommissioned retired broken";
static const char closed_words[] =
    "drain drained draining drng cordoned schedulingdisabled unschedulable disabled maint "
    "maintenance resv reserved fail failing failg future futr inval invalid_reg unk unknown "
    "inact inactive not_responding no_respond boot reboot reboot_issued reboot_requested "
    "disconnected notresponding blocked block npc perfctrs false no not";
static const char open_words[] =
    "up ready idle mix mixed alloc allocated comp completing plnd planned cloud power_down "
    "powered_down powering_up powering_down pow_up pow_dn active online on poweredon running "
    "ok good healthy alive live available free busy used use service enabled connected normal "
    "production true yes";

/* Slurm's flags, such as the * of idle*, part words too. */
static bool state_has(struct span state, const char *words)
{
    for (struct span word; item_take(&state, ",+*~#!%$@^- ", &word);)
        if (word_is_among(word, words))
            return true;
    return false;
}

static bool state_is_known(struct span state)
{
    return state_has(state, open_words) || state_has(state, closed_words) ||
           state_has(state, gone_words);
}

static enum availability state_read(struct span state)
{
    if (state_has(state, gone_words) || span_equal(state, span_of("Not Ready")))
        return AVAILABILITY_GONE;
    /* Slurm marks a node that does not respond with *, and one in maintenance with $. */
    bool is_marked = state.length && strchr("*$^@", state.data[state.length - 1]);
    return is_marked || state_has(state, closed_words) ? AVAILABILITY_CLOSED : AVAILABILITY_OPEN;
}

static bool node_is_tainted(const struct form *form, size_t row)
{
    for (struct span rest = form_text(form, NODE_TAINTS, row), word;
         item_take(&rest, " ,:[]\"", &word);)
        if (word_is_among(word, "noschedule noexecute true"))
            return true;
    return false;
}

/* kubectl get nodes shows no taints, and the control plane usually has one. */
static bool node_only_controls(const struct form *form, size_t row)
{
    struct span roles = form_text(form, NODE_KUBE_ROLES, row);
    return state_has(roles, "control master") && !state_has(roles, "worker");
}

enum availability place_node_availability(const struct place_job *job, size_t row, bool all_known)
{
    const struct form *form = &job->nodes.form;
    struct span state = place_text(form_text(form, NODE_STATE, row));
    if (state_read(state) != AVAILABILITY_OPEN)
        return state_read(state);
    bool is_closed = (all_known && state.length && !state_is_known(state)) ||
                     state_read(form_text(form, NODE_AVAIL, row)) != AVAILABILITY_OPEN ||
                     node_is_tainted(form, row) ||
                     (job->nodes.has_workers && node_only_controls(form, row));
    return is_closed ? AVAILABILITY_CLOSED : AVAILABILITY_OPEN;
}

bool place_states_survey(struct place_job *job)
{
    const struct form *form = &job->nodes.form;
    struct span unknown = span_of("");
    bool has_known = false;
    for (size_t row = 0; form_has(form, NODE_STATE) && row < form->rows.row_count; row++) {
        struct span state = place_text(form_text(form, NODE_STATE, row));
        if (state_is_known(state))
            has_known = true;
        else if (!unknown.length)
            unknown = state;
    }
    if (unknown.length)
        buffer_printf(&job->rules_text, "; %s '%.*s' is not known, %s", form_name(form, NODE_STATE),
                      (int)MIN(unknown.length, 80), unknown.data,
                      has_known ? "so its nodes get no task" : "so every node counts as up");
    size_t controlling = 0;
    for (size_t row = 0; row < form->rows.row_count; row++)
        controlling += node_only_controls(form, row);
    job->nodes.has_workers = controlling < form->rows.row_count;
    if (controlling && job->nodes.has_workers)
        buffer_put_text(&job->rules_text, "; the control plane gets no task");
    return has_known;
}

bool place_cpu_states_read(const struct form *form, size_t column, size_t row,
                           struct cpu_states *states)
{
    const struct column *values = &form->rows.columns[column];
    struct span text = values->type == COLUMN_TEXT ? column_text(values, row) : span_of(""), item;
    struct amount counts[4];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (!item_take(&text, "/", &item) ||
            !place_amount_parse(item, (struct decimal_marks){0}, &counts[i]) ||
            isnan(counts[i].value))
            form_fail(form, row, "CPUS(A/I/O/T) must be four numbers");
    *states = (struct cpu_states){counts[1].value, counts[3].value};
    text = form_text(form, NODE_NAME, row);
    return !memchr(text.data, '[', text.length) && !memchr(text.data, ',', text.length);
}

double place_node_busy_share(const struct place_job *job, size_t row, bool has_tasks)
{
    const struct form *form = &job->nodes.form;
    struct cpu_states cpus;
    if (job->nodes.cpu_states_column != NO_COLUMN &&
        place_cpu_states_read(form, job->nodes.cpu_states_column, row, &cpus) && cpus.total > 0)
        return meaning_is(&job->limits->meaning, "cpu") ? 1 - cpus.idle / cpus.total
                                                        : !has_tasks && cpus.idle < cpus.total;
    struct span state = form_text(form, NODE_STATE, row);
    return state_has(state, "alloc allocated") || (!has_tasks && state_has(state, "mix mixed"));
}

bool place_job_has_ended(struct span state)
{
    static const char ended[] = "cd ca f to nf oom bf dl pr completed cancelled failed timeout "
                                "node_fail out_of_memory out_of_me boot_fail deadline preempted "
                                "succeeded evicted";
    struct span word;
    return item_take(&state, " +", &word) && word_is_among(word, ended);
}
