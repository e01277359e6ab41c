/* Any bytes as a file of ssh's configuration. */
#include "launch/ssh_files.h"

#include "input_file.h"

/* The programs keep what they read until they exit. */
static void files_free(struct ssh_files *files)
{
    for (struct ssh_block *block; (block = files->blocks);) {
        files->blocks = block->next;
        for (size_t i = 0; i < SSH_OWN_FIELD_COUNT; i++)
            free(block->values[i]);
        free(block);
    }
    map_free(&files->literals);
    map_free(&files->wildcards);
    map_free(&files->templates);
    map_free(&files->kinds);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct buffer log = {0};
    struct ssh_files files;
    buffer_printf(&log, "OpenSSH_9\nReading configuration data %s\n", input_file(bytes, length));
    ssh_files_read(&files, buffer_string(&log));
    for (size_t i = 0; i < files.literals.count; i++) {
        const char *host = map_key(&files.literals, i).data;
        const struct ssh_block *block = ssh_files_block(&files, host);
        CHECK(!block || block->kind < files.kinds.count, "%s", host);
    }
    files_free(&files);
    buffer_free(&log);
    return 0;
}
