/*
 * Any bytes as records, shown as text or copied. Checksums are put right first, so that changes
 * reach the payloads. The first byte picks the output and whether there are two inputs.
 */
#include <fcntl.h>

#include "checksums.h"
#include "input/gather.h"
#include "input_file.h"
#include "output/view.h"

/* A few bytes can stand for millions of rows, which would only slow the search. */
enum { ROWS_MAX = 10000 };

static size_t row_count;

static int rows_show(void *view, unsigned worker, const struct batch *batch, struct error *error)
{
    if ((row_count += batch->row_count) > ROWS_MAX)
        return error_set(error, "enough");
    return view_rows(view, worker, batch, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static const char *const keys[] = {"1", NULL};
    if (length < 2 ||
        frame_sniff((struct span){(const char *)bytes + 1, length - 1}) != SNIFF_RECORDS)
        return 0;
    uint8_t choice = bytes[0];
    char *stream = memory_copy(bytes + 1, length - 1);
    checksums_mend(stream, length - 1);
    char *path = (char *)input_file(stream, length - 1), *paths[] = {path, path};
    free(stream);

    int sink = open("/dev/null", O_WRONLY);
    struct writer_options form = {(enum format)((choice & 7) % (FORMAT_TABLE + 1)), choice & 8,
                                  false};
    struct writer *writer = writer_new(sink, "output", &form);
    struct view_options shown = {.names = keys, .key_count = choice >> 4 & 1, .limit = UINT64_MAX};
    struct view *view = view_new(&shown, writer);
    struct consumer consumer = {view, view_on_schema, rows_show, .wave = view_wave};
    struct gather_options options = {.every_rows = choice & 32 ? 2 : 0};
    struct error error = {0};
    row_count = 0;
    int status = gather_run(paths, choice & 64 ? 2 : 1, &options, &consumer, &error);
    CHECK(status < 0 ? *error.text : writer_finish(writer, &error) == 0, "%d: %s", status,
          error.text);
    view_free(view);
    writer_free(writer);
    close(sink);
    return 0;
}
