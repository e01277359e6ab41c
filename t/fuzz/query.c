/* SQL: it must be refused as wrong usage, or give a pipeline for this machine and for a tree. */
#include <assert.h>

#include "query/pipeline.h"

static void pipeline_check(const struct query_plan *plan, const char *spawn)
{
    struct pipeline_options options = {spawn, "", "", "", "sh", "host", "0"};
    struct pipeline pipeline;
    struct error error;
    if (pipeline_make(&pipeline, plan, &options, &error) == 0)
        assert(pipeline.count >= plan->stage_count);
    pipeline_free(&pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *text = memory_copy(bytes, length);
    struct query_plan plan;
    struct error error = {0};
    if (query_plan_make(&plan, text, (struct query_settings){0}, &error) == 0) {
        pipeline_check(&plan, NULL);
        pipeline_check(&plan, " -n 2");
    } else {
        assert(error.usage && *error.text);
    }
    query_plan_free(&plan);
    free(text);
    return 0;
}
