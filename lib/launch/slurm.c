/* Reaching the hosts of a Slurm allocation with srun. */
#include "launch/slurm.h"

#include <stdio.h>
#include <unistd.h>

#include "launch/shell.h"
#include "launch/ssh_config.h"
#include "topo/hostlist.h"

/* The hosts of a component of a heterogeneous job, or NULL if there is no such component. */
static const char *component_hosts(unsigned number)
{
    char name[64];
    snprintf(name, sizeof name, "SLURM_JOB_NODELIST_HET_GROUP_%u", number);
    return getenv(name);
}

void slurm_hosts(struct buffer *out)
{
    const char *list = getenv("SLURM_JOB_NODELIST");
    if (list && !component_hosts(0))
        buffer_put_text(out, list);
    for (unsigned i = 0; (list = component_hosts(i)); i++)
        buffer_printf(out, "%s%s", i ? "," : "", list);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool job_has_gpus(void)
{
    for (char **variable = environ; *variable; variable++)
        if (starts_with(*variable, "SLURM_GPUS") || starts_with(*variable, "SLURM_JOB_GPUS"))
            return true;
    return false;
}

/* Adds up the GPUs in a list such as gpu:a100:2(IDX:0,3),nic:1(CNT:1). */
static unsigned long gpu_count(const char *list)
{
    unsigned long count = 0;
    for (const char *at = list; (at = strstr(at, "gpu:"));) {
        size_t length = strcspn(at, "(, ");
        count += strtoul((const char *)memrchr(at, ':', length) + 1, NULL, 10);
        at += length;
    }
    return count;
}

/*
 * A step inherits what the job asked for in all, such as 6 GPUs, which no one host has. So each is
 * asked for just what the job holds there.
 */
static void gpu_options_put(struct buffer *out)
{
    struct buffer job = {0};
    command_output_put("scontrol --details show job \"$SLURM_JOB_ID\" 2> /dev/null", &job);
    char *rest = NULL;
    for (char *line = strtok_r(buffer_string(&job), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        line += strspn(line, " ");
        const char *resources = strstr(line, " GRES=");
        if (!starts_with(line, "Nodes=") || !resources || gpu_count(resources) == 0)
            continue;
        line += strlen("Nodes=");
        buffer_printf(out, "%.*s --gpus=%lu\n", (int)strcspn(line, " "), line,
                      gpu_count(resources));
    }
    buffer_free(&job);
}

void slurm_options(struct buffer *out)
{
    const char *list = NULL;
    for (unsigned i = 0; (list = component_hosts(i)); i++)
        buffer_printf(out, "%s --het-group=%u\n", list, i);
    if (job_has_gpus())
        gpu_options_put(out);
}

/* srun takes these for options. They would change the bytes, or ask for more than one task. */
static void unset_put(struct buffer *out)
{
    static const char *const starts[] = {
        "SLURM_LABELIO",       "SLURM_STDINMODE",     "SLURM_STDOUTMODE",     "SLURM_STDERRMODE",
        "SLURM_DEBUG=",        "SLURM_EXACT",         "SLURM_EXCLUSIVE",      "SLURM_HOSTFILE",
        "SLURM_DISTRIBUTION",  "SLURM_GPUS=",         "SLURM_GPUS_HET_GROUP", "SLURM_GPUS_PER_",
        "SLURM_TRES_PER_TASK", "SLURM_NTASKS_PER_GPU"};
    buffer_put_text(out, "unset SLURM_LABELIO");
    for (char **variable = environ; *variable; variable++) {
        size_t length = strspn(*variable, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        for (size_t i = 0; i < COUNT_OF(starts); i++)
            if (starts_with(*variable, starts[i]))
                buffer_printf(out, " %.*s", (int)length, *variable);
    }
    buffer_put_text(out, "; ");
}

static bool list_has(const char *list, const char *host)
{
    struct hostlist *hosts = hostlist_new();
    struct error ignored;
    size_t index = 0;
    bool has =
        hostlist_add(hosts, list, &ignored) == 0 && hostlist_find(hosts, span_of(host), &index);
    hostlist_free(hosts);
    return has;
}

void slurm_command(const char *options, const char *host, struct buffer *out)
{
    unset_put(out);
    buffer_put_text(out, "exec srun --quiet --overlap --whole --cpu-bind=none --mpi=none "
                         "--unbuffered -N1 -n1 ");
    char *lines = memory_string(options), *rest = NULL;
    for (char *list = strtok_r(lines, " ", &rest), *option;
         list && (option = strtok_r(NULL, "\n", &rest)); list = strtok_r(NULL, " ", &rest)) {
        if (list_has(list, host)) {
            shell_quote(out, option);
            buffer_put_u8(out, ' ');
        }
    }
    free(lines);
    buffer_put_text(out, "-w ");
    shell_quote(out, host);
    buffer_put_text(out, " /bin/sh -c");
}
