/* Any text as a shell command, for the two readers of its syntax. Nothing is run. */
#include "cmd/spawn/lasting.h"
#include "cmd/spawn/pipefail.h"
#include "input_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *command = memory_copy(bytes, length);
    free(pipefail_wrap(command));
    free(pipefail_wrap_patient(command));
    struct folders folders = {0};
    struct lasting lasting = lasting_find(command, &folders);
    CHECK(lasting.moves || folders.current.length == 0, "%s", command);
    buffer_free(&folders.current);
    buffer_free(&folders.previous);
    free(command);
    return 0;
}
