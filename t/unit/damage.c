/* Every cut of a stream, except between segments, and every flipped bit is a failure. */
#include "../fuzz/input_file.h"
#include "input/gather.h"
#include "records/frame.h"

static int schema_take(void *context, struct schema *schema, struct error *error)
{
    (void)context, (void)schema, (void)error;
    return 0;
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)context, (void)worker, (void)batch, (void)error;
    return 0;
}

static bool stream_fails(const char *bytes, size_t length)
{
    char *path = (char *)input_file(bytes, length);
    struct consumer consumer = {.schema = schema_take, .rows = rows_take};
    struct error error = {0};
    if (gather_run(&path, 1, &(struct gather_options){0}, &consumer, &error) >= 0)
        return false;
    CHECK(strstr(error.text, path) == error.text, "no file is named in: %s", error.text);
    return true;
}

int main(void)
{
    static char bytes[1 << 16];
    size_t length = fread(bytes, 1, sizeof bytes, stdin);
    CHECK(length && feof(stdin) && !stream_fails(bytes, length), "a sound stream is needed");
    for (size_t at = 0; at < length; at++) {
        bool begins_segment = memcmp(bytes + at, bytes, FRAME_HEADER) == 0;
        CHECK(begins_segment || stream_fails(bytes, at), "a cut at byte %zu passes", at);
        for (int bit = 0; bit < 8; bit++) {
            bytes[at] = (char)(bytes[at] ^ 1 << bit);
            CHECK(stream_fails(bytes, length), "bit %d of byte %zu passes", bit, at);
            bytes[at] = (char)(bytes[at] ^ 1 << bit);
        }
    }
    return 0;
}
