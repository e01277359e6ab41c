/* Any bytes as the entries of tbon-reduce's state, in sound frames. The first byte picks the ops.
 */
#include "../unit/reduce_run.h"
#include "reduce/result.h"

static const struct command commands[] = {
    {.ops = "count,sum:v,mean:v,min:v"},
    {.groups = "k,j", .ops = "var:v,sd:v,max:v"},
    {.ops = "p90:v,distinct:v"},
    {.groups = "k", .ops = "hist:v:0.1"},
    {.ops = "align:t:2,mean:v"},
    {.groups = "k", .ops = "top:v:2"},
    {.ops = "concat"},
    {.ops = "classes", .shows_diff = true},
    {.ops = "fold"},
    {.ops = "fold", .drawing = DRAWING_DOT},
    {.groups = "k", .ops = "quantile:v:0.3,unique:v,hosts"},
    {.ops = "corr:v:w,least:v,argmax:v:w,sdp:v"},
    {.groups = "k", .ops = "first:2", .order = "v:desc,w"},
};

static void state_wrap(const struct command *command, struct span entries, struct buffer *out)
{
    struct reduce_plan plan;
    struct error error;
    CHECK(plan_parse(&plan,
                     &(struct plan_request){
                         .ops = command->ops, .groups = command->groups, .order = command->order},
                     &error) == 0,
          "%s", error.text);
    struct scratch_file file = scratch_file_of(span_of(""));
    struct result result = {.writer = writer_new(file.fd, "state", &(struct writer_options){0}),
                            .maker = plan.maker,
                            .state_name = "state",
                            .state_field = STATE_FIELD};
    result_column(&result, "", "k", COLUMN_INT);
    buffer_put(&result.entries, entries.data, entries.length);
    CHECK(result_begin(&result, &error) == 0 && result_end(&result, &error) == 0 &&
              writer_finish(result.writer, &error) == 0 &&
              io_read_file(file.path, SIZE_MAX, out, &error) == 0,
          "%s", error.text);
    writer_free(result.writer);
    result_free(&result);
    plan_release(&plan);
    close(file.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (length == 0)
        return 0;
    const struct command *command = &commands[bytes[0] % COUNT_OF(commands)];
    struct buffer state = {0}, out = {0};
    struct error error;
    state_wrap(command, (struct span){(const char *)bytes + 1, length - 1}, &state);
    struct buffer twice[] = {state, state};
    command_try(command, twice, 2, bytes[0] & 0x80 ? FORMAT_RECORDS : FORMAT_JSON, &out, &error);
    buffer_free(&state);
    buffer_free(&out);
    return 0;
}
