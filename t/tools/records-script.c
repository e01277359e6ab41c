/*
 * Writes the frames that its arguments name, in any order, sound or not:
 *
 *     start  live  end  tables:COL,...  rows:N,...  origin:RANK:HOST  fault:REASON
 *     wave:NUMBER[:LEAVES[:MISSING:HOSTS]]  sleep:MS  kinds  bomb:SIZE
 *     forge:KIND:FLAGS:VERSION:LENGTH
 *
 * Columns are integers (one, until `tables`), and each row has its N in all of them. `kinds` is the
 * tables and rows of every type, with state. `forge` is a header with a short payload, whatever
 * LENGTH says. `bomb` is deflated rows that claim to inflate to SIZE.
 */
#include <math.h>
#include <unistd.h>
#include <zlib.h>

#include "../unit/check.h"
#include "base/io.h"
#include "records/frame.h"
#include "records/payload.h"

enum { LIST_MAX = 64 };

static struct buffer out;
static size_t field_count = 1;

static void out_flush(void)
{
    CHECK(io_write(STDOUT_FILENO, out.data, out.length) == 0, "cannot write");
    out.length = 0;
}

static uint64_t number_take(char **rest, uint64_t otherwise)
{
    return *rest ? strtoull(strsep(rest, ":,"), NULL, 10) : otherwise;
}

static void head_put(const struct head *head)
{
    size_t opened = frame_open(&out);
    head_encode(head, &out);
    frame_close(&out, opened, FRAME_TABLES, 0);
}

static void batch_put(const struct batch *batch, size_t count)
{
    size_t opened = frame_open(&out);
    rows_encode(batch, count, 0, batch->row_count, &out);
    frame_close(&out, opened, FRAME_ROWS, 0);
}

static void tables_put(char *rest)
{
    struct field fields[LIST_MAX];
    for (field_count = 0; rest && field_count < LIST_MAX; field_count++)
        fields[field_count] = (struct field){strsep(&rest, ","), COLUMN_INT};
    head_put(&(struct head){"", 1, &(struct table){"", field_count, fields}});
}

static void rows_put(char *rest)
{
    int64_t values[LIST_MAX];
    struct column columns[LIST_MAX];
    struct batch batch = {.columns = columns};
    while (rest && batch.row_count < LIST_MAX)
        values[batch.row_count++] = (int64_t)number_take(&rest, 0);
    for (size_t i = 0; i < field_count; i++)
        columns[i] = (struct column){.type = COLUMN_INT, .values = values};
    batch_put(&batch, field_count);
}

static void kinds_put(void)
{
    static const struct field fields[] = {{"int", COLUMN_INT},
                                          {"single", COLUMN_FLOAT32},
                                          {"double", COLUMN_FLOAT},
                                          {"text", COLUMN_TEXT},
                                          {"ints", COLUMN_INT_ARRAY},
                                          {"singles", COLUMN_FLOAT32_ARRAY},
                                          {"doubles", COLUMN_FLOAT_ARRAY}};
    static const struct table tables[] = {{"values", COUNT_OF(fields), fields},
                                          {"state", 1, fields}};
    static const int64_t ints[] = {INT64_MIN, 9007199254740993, 0};
    static const float singles[] = {0.1F, -2.5F, 0};
    static const double doubles[] = {0.1, INFINITY, 0};
    static const uint32_t offsets[] = {0, 2, 2, 2}, text_offsets[] = {0, 5, 9, 9};
    static const uint8_t missing[] = {0, 0, 1};
    static const struct column columns[] = {
        {COLUMN_INT, .values = ints, .missing = missing},
        {COLUMN_FLOAT32, .values = singles, .missing = missing},
        {COLUMN_FLOAT, .values = doubles, .missing = missing},
        {COLUMN_TEXT,
         .values = "caf\xc3\xa9"
                   "a,\"b",
         .offsets = text_offsets, .missing = missing},
        {COLUMN_INT_ARRAY, .values = ints, .offsets = offsets, .missing = missing},
        {COLUMN_FLOAT32_ARRAY, .values = singles, .offsets = offsets, .missing = missing},
        {COLUMN_FLOAT_ARRAY, .values = doubles, .offsets = offsets, .missing = missing}};
    head_put(&(struct head){"records-script", COUNT_OF(tables), tables});
    batch_put(&(struct batch){.row_count = 3, .columns = columns}, COUNT_OF(fields));
    batch_put(&(struct batch){.table = 1, .row_count = 2, .columns = columns}, 1);
}

static void wave_put(char *rest)
{
    struct wave_mark mark = {.number = number_take(&rest, 0)};
    mark.leaf_count = number_take(&rest, 1);
    mark.missing_count = number_take(&rest, 0);
    mark.missing_hosts = rest;
    frame_put_wave(&out, &mark);
}

/* Made from the manual's words, not by the library. */
static void forged_put(char *rest)
{
    uint8_t frame[16] = {0};
    for (size_t i = 4; i < 7; i++)
        frame[i] = (uint8_t)number_take(&rest, 0);
    memcpy(frame, &(uint32_t){(uint32_t)number_take(&rest, 4)}, 4);
    frame[7] = 0xa5;
    for (size_t i = 0; i < 7; i++)
        frame[7] ^= frame[i];
    memcpy(frame + 12, &(uint32_t){(uint32_t)crc32(0, frame, 12)}, 4);
    buffer_put(&out, frame, sizeof frame);
}

static void word_obey(char *rest)
{
    const char *word = strsep(&rest, ":");
    if (strcmp(word, "start") == 0 || strcmp(word, "live") == 0) {
        frame_put_start(&out, *word == 'l');
    } else if (strcmp(word, "end") == 0) {
        frame_put_end(&out);
    } else if (strcmp(word, "tables") == 0) {
        tables_put(rest);
    } else if (strcmp(word, "rows") == 0) {
        rows_put(rest);
    } else if (strcmp(word, "kinds") == 0) {
        kinds_put();
    } else if (strcmp(word, "origin") == 0) {
        int64_t rank = (int64_t)number_take(&rest, 0);
        frame_put_origin(&out, rank, rest ? rest : "");
    } else if (strcmp(word, "fault") == 0) {
        frame_put(&out, FRAME_FAULT, 0, span_of(rest ? rest : ""));
    } else if (strcmp(word, "wave") == 0) {
        wave_put(rest);
    } else if (strcmp(word, "forge") == 0) {
        forged_put(rest);
    } else if (strcmp(word, "bomb") == 0) {
        uint32_t payload[4] = {(uint32_t)number_take(&rest, 0)};
        frame_put(&out, FRAME_ROWS, FRAME_DEFLATED, (struct span){(char *)payload, sizeof payload});
    } else {
        CHECK(strcmp(word, "sleep") == 0, "unknown word %s", word);
        out_flush();
        usleep((useconds_t)number_take(&rest, 0) * 1000);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        word_obey(argv[i]);
    out_flush();
    buffer_free(&out);
    return 0;
}
