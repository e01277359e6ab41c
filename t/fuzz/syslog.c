/* Any bytes as syslog. */
#include "format_trial.h"
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const names[] = {"time", "pid", "message", NULL};
    return format_fuzz((struct trial){.format = &syslog_format}, names, bytes, length);
}
