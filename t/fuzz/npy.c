/* Any bytes as a NumPy array. */
#include "format_trial.h"
#include "formats/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const names[] = {"1", NULL};
    return format_fuzz((struct trial){.format = &npy_format}, names, bytes, length);
}
