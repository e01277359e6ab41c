/* Any bytes as lines for a pattern. */
#include "format_trial.h"
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const names[] = {"n", NULL};
    return format_fuzz(
        (struct trial){.format = &pattern_format,
                       .options.from_name = "re:^(?<k>\\w*)(?: (?<n>\\S+)|=(?<n>.*))?"},
        names, bytes, length);
}
