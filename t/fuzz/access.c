/* Any bytes as an access log. */
#include "format_trial.h"
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const names[] = {"path", "time", "8", "agent", NULL};
    return format_fuzz((struct trial){.format = &access_format}, names, bytes, length);
}
