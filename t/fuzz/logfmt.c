/* Any bytes as logfmt. */
#include "format_trial.h"
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const names[] = {"a", "b", NULL};
    return format_fuzz((struct trial){.format = &logfmt_format}, names, bytes, length);
}
