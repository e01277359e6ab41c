/* tbon-reduce without a process of its own, from bytes in memory to bytes in memory. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "check.h"
#include "input/gather.h"
#include "reduce/reducer.h"

enum { INPUTS_MAX = 16 };

/* Its command line. */
struct command {
    const char *groups, *ops, *order;
    char *where;
    bool shows_diff;
    enum drawing drawing;
};

struct scratch_file {
    int fd;
    char path[32];
};

static inline struct scratch_file scratch_file_of(struct span bytes)
{
    struct scratch_file file = {.fd = memfd_create("scratch", 0)};
    CHECK(file.fd >= 0 && io_write(file.fd, bytes.data, bytes.length) == 0, "no scratch file");
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

static inline int plan_run(struct reduce_plan *plan, struct reducer_output output,
                           const struct buffer *inputs, size_t count, struct error *error)
{
    static const struct gather_options options = {
        .text = {.delimiter = ',', .header = HEADER_PRESENT}};
    struct scratch_file files[INPUTS_MAX];
    char *paths[INPUTS_MAX];
    for (size_t i = 0; i < count; i++) {
        files[i] = scratch_file_of(buffer_span(&inputs[i]));
        paths[i] = files[i].path;
    }
    struct reducer *reducer = reducer_new(plan, output);
    int status = gather_run(paths, count, &options, reducer_consumer(reducer), error);
    reducer_free(reducer);
    for (size_t i = 0; i < count; i++)
        close(files[i].fd);
    return status < 0 ? -1 : writer_finish(output.writer, error);
}

/* The inputs are records, or CSV with a header. The output is appended. */
static inline int command_try(const struct command *command, const struct buffer *inputs,
                              size_t count, enum format format, struct buffer *out,
                              struct error *error)
{
    struct reduce_plan plan;
    struct derivation *derivation = derivation_new();
    if (command->where && derivation_add(derivation, DERIVE_WHERE, command->where, error) < 0) {
        derivation_free(derivation);
        return -1;
    }
    int status = plan_parse(&plan,
                            &(struct plan_request){.ops = command->ops,
                                                   .groups = command->groups,
                                                   .order = command->order,
                                                   .derivation = derivation},
                            error);
    if (status == 0) {
        plan.shows_diff = command->shows_diff;
        struct scratch_file file = scratch_file_of(span_of(""));
        struct writer *writer =
            writer_new(file.fd, "out", &(struct writer_options){.format = format});
        status = plan_run(&plan,
                          (struct reducer_output){writer, command->drawing, file.fd, "out", false},
                          inputs, count, error);
        if (status == 0)
            status = io_read_file(file.path, SIZE_MAX, out, error);
        writer_free(writer);
        close(file.fd);
    }
    plan_release(&plan);
    return status;
}
