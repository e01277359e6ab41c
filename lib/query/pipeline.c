/* Placing a plan's stages: the first at every node of a tree, and the others here. */
#include "query/pipeline.h"

#include "query/words.h"

/* A query without FROM reads one row. */
#define ONE_ROW "printf 'row\\n1\\n'"

enum role { ROLE_MERGEABLE, ROLE_INNER, ROLE_LAST };

static struct buffer *command_add(struct pipeline *pipeline)
{
    pipeline->commands =
        memory_resize(pipeline->commands, pipeline->count + 1, sizeof *pipeline->commands);
    pipeline->commands[pipeline->count] = (struct buffer){0};
    return &pipeline->commands[pipeline->count++];
}

/* In a tree the table is among the files that tbon-spawn has sent. */
static void join_put(const struct join_clause *join, bool in_tree, struct buffer *out)
{
    shell_put_word(out, join->is_left ? "--left-join" : "--join");
    if (!in_tree) {
        shell_put_path(out, join->path, "", "");
        return;
    }
    const char *slash = strrchr(join->path, '/');
    buffer_put_text(out, " \"$TBON_FILES\"");
    size_t blank = out->length;
    shell_put_word(out, slash ? slash + 1 : join->path);
    out->data[blank] = '/';
}

static void stage_write(const struct stage *stage, enum role role,
                        const struct pipeline_options *options, struct buffer *out)
{
    bool reduces = stage->kind == STAGE_REDUCE;
    buffer_put_text(out, reduces ? "tbon-reduce --sql" : "tbon-cat");
    if (role == ROLE_MERGEABLE)
        buffer_put_text(out, reduces ? "" : " --partial");
    else if (reduces)
        buffer_put_text(out, " --final");
    if (stage->join)
        join_put(stage->join, role == ROLE_MERGEABLE, out);
    buffer_put(out, stage->arguments.data, stage->arguments.length);
    buffer_put_text(out, options->every_stage);
    if (role == ROLE_INNER && !reduces)
        buffer_put_text(out, " --to rec");
    if (role == ROLE_LAST)
        buffer_put_text(out, options->output);
}

static const char *source_command(const struct from_clause *source)
{
    return source->kind == SOURCE_NONE    ? ONE_ROW
           : source->kind == SOURCE_STDIN ? "cat"
                                          : source->text;
}

static const char *input_options(const struct query_plan *plan,
                                 const struct pipeline_options *options)
{
    return plan->source.kind == SOURCE_NONE ? " --header" : options->input;
}

static void spawn_write(const struct query_plan *plan, const struct pipeline_options *options,
                        struct buffer *out)
{
    struct buffer reducer = {0}, command = {0};
    stage_write(plan->stages, ROLE_MERGEABLE, options, &reducer);
    if (plan->source.kind == SOURCE_PATH) {
        buffer_printf(&command, "%s%s", buffer_string(&reducer), options->input);
        shell_put_path(&command, plan->source.text, NULL, NULL);
    } else {
        buffer_put_text(&reducer, input_options(plan, options));
        buffer_put_text(&command, source_command(&plan->source));
    }
    buffer_printf(out, "tbon-spawn%s%s", options->spawn,
                  plan->source.kind == SOURCE_STDIN ? " --stdin split" : "");
    if (plan->source.kind == SOURCE_STDIN)
        buffer_put_text(out, options->input);
    if (plan->stages->join) {
        shell_put_word(out, "--file");
        shell_put_path(out, plan->stages->join->path, "", "");
    }
    shell_put_word(out, "-r");
    shell_put_word(out, buffer_string(&reducer));
    shell_put_word(out, "--");
    shell_put_word(out, buffer_string(&command));
    buffer_free(&reducer);
    buffer_free(&command);
}

static void first_write(struct pipeline *pipeline, const struct query_plan *plan,
                        const struct pipeline_options *options, enum role role)
{
    const struct from_clause *source = &plan->source;
    if (options->spawn) {
        spawn_write(plan, options, command_add(pipeline));
        /* The next stage can read a reducer's finished values, which stand beside its state. */
        if (role == ROLE_LAST || plan->stages->kind == STAGE_CAT ||
            plan->stages[1].kind == STAGE_REDUCE)
            stage_write(plan->stages, role, options, command_add(pipeline));
        return;
    }
    pipeline->starts_with_user_command =
        source->kind == SOURCE_COMMAND || source->kind == SOURCE_NONE;
    if (pipeline->starts_with_user_command) {
        struct buffer *command = command_add(pipeline);
        buffer_printf(command, "%s -c --", options->shell);
        shell_put_word(command, source_command(source));
        buffer_put_text(command, " </dev/null");
        pipeline->stops = plan->stages->stops;
    }
    struct buffer *reader = command_add(pipeline);
    stage_write(plan->stages, role, options, reader);
    buffer_put_text(reader, input_options(plan, options));
    if (source->kind == SOURCE_PATH)
        shell_put_path(reader, source->text, options->host, options->rank);
}

int pipeline_make(struct pipeline *pipeline, const struct query_plan *plan,
                  const struct pipeline_options *options, struct error *error)
{
    *pipeline = (struct pipeline){0};
    for (size_t i = 0; i < plan->stage_count; i++) {
        enum role role = i + 1 == plan->stage_count ? ROLE_LAST : ROLE_INNER;
        if (i == 0)
            first_write(pipeline, plan, options, role);
        else
            stage_write(&plan->stages[i], role, options, command_add(pipeline));
    }
    for (size_t i = 0; i < pipeline->count; i++)
        if (pipeline->commands[i].length > COMMAND_TEXT_MAX)
            return error_usage(error, "written out, a stage of this query is longer than %d KiB",
                               COMMAND_TEXT_MAX >> 10);
    return 0;
}

void pipeline_free(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->count; i++)
        buffer_free(&pipeline->commands[i]);
    free(pipeline->commands);
}
