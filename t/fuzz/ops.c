/* Lines of OPS, -g and --where, run on a small table. State that they make must merge unchanged. */
#include "../unit/reduce_run.h"

static const char table[] = "k,n,x,t,Use %\n"
                            "a,1,0.5,2026-01-01T00:00:00Z,22%\n"
                            "b c,9223372036854775807,-1e300,2026-01-01T00:00:02.5Z,-\n"
                            ",-7,,1970-01-01,100%\n";

/* A sample may last 100,000 intervals, and gives a row for each: too slow under the fuzzer. */
static bool spans_far(const char *ops)
{
    struct reduce_plan plan;
    struct error error;
    bool far = plan_parse(&plan, &(struct plan_request){.ops = ops}, &error) == 0 &&
               plan.shape == OP_ALIGN && plan.span > 1000 * intervals_edge(&plan.intervals, 1);
    plan_release(&plan);
    return far;
}

static void command_check(const struct command *command)
{
    struct buffer input = {0}, state = {0}, again = {0};
    struct error error;
    buffer_put_text(&input, table);
    if (command_try(command, &input, 1, FORMAT_RECORDS, &state, &error) == 0) {
        CHECK(command_try(command, &state, 1, FORMAT_RECORDS, &again, &error) == 0, "%s",
              error.text);
        CHECK(span_equal(buffer_span(&again), buffer_span(&state)), "merging changed the state");
    }
    buffer_free(&input);
    buffer_free(&state);
    buffer_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *text = memory_copy(bytes, length), *rest = text;
    struct command command = {.ops = strsep(&rest, "\n")};
    const char *groups = strsep(&rest, "\n");
    command.groups = groups && *groups ? groups : NULL;
    command.where = rest && *rest ? rest : NULL;
    if (!spans_far(command.ops))
        command_check(&command);
    free(text);
    return 0;
}
