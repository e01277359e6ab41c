/*
 * Any bytes as records, shown as text or copied. Checksums are put right first, so that changes
 * reach the payloads. The first byte picks the output and whether there are two inputs.
 */
#include <fcntl.h>
#include <zlib.h>

#include "input_file.h"
#include "table/frame.h"
#include "table/view.h"
#include "wave/gather.h"

/* A few bytes can stand for millions of rows, which would only slow the search. */
enum { ROWS_MOST = 10000 };

static size_t row_count;

static void checksums_mend(char *bytes, size_t length)
{
    struct frame frame;
    struct error error;
    for (size_t at = 0; at + 2 * (size_t)FRAME_HEADER <= length; at += frame.whole.length) {
        char *header =
            bytes + at + (memcmp(bytes + at, FRAME_MAGIC, FRAME_HEADER) ? 0 : FRAME_HEADER);
        header[7] = '\xa5';
        for (size_t i = 0; i < 7; i++)
            header[7] = (char)(header[7] ^ header[i]);
        if (frame_measure((struct span){bytes + at, length - at}, &frame, &error) <= 0 ||
            frame.whole.length > length - at)
            return;
        char *checksum = bytes + at + frame.whole.length - sizeof(uint32_t);
        uint32_t sum = (uint32_t)crc32(0, (Bytef *)header, (uInt)(checksum - header));
        memcpy(checksum, &sum, sizeof sum);
    }
}

static int rows_show(void *view, unsigned worker, const struct batch *batch, struct error *error)
{
    if ((row_count += batch->row_count) > ROWS_MOST)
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
    struct consumer consumer = {view, view_offer, rows_show, .wave = view_wave};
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
