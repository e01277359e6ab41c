/* Any bytes as JSON. */
#include "format_trial.h"
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const names[] = {"a", "u.id", "u", NULL};
    return format_fuzz((struct trial){.format = &json_format}, names, bytes, length);
}
