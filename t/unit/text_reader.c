/*
 * The text reader against the tables from which its input was made: in random dialects, from files
 * and from pipes fed in random pieces, with any consumer, at the thread count that is given.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "base/threads.h"
#include "check.h"
#include "table/place.h"
#include "text/reader.h"

enum { COLUMNS_MAX = 6, CELL_MAX = 48 };
enum kind { KIND_INTEGER, KIND_REAL, KIND_TEXT };

struct row {
    uint64_t line;
    size_t start, end; /* in the text */
    char cells[COLUMNS_MAX][CELL_MAX];
    atomic_bool seen;
};

/* Column 0 is the row's index. */
struct trial {
    uint64_t seed, number;
    char delimiter;
    bool decimal_commas, has_returns, want_lines, any_order;
    uint64_t oddity; /* one row or field in so many is written unusually */
    size_t width, row_count, first_bad;
    enum kind kinds[COLUMNS_MAX];
    enum projection projections[COLUMNS_MAX];
    struct row *rows;
    struct buffer text;
    uint64_t line;
    atomic_size_t delivered;
    int pipe_end;
    size_t piece_most;
};

static bool one_in(struct trial *trial, uint64_t count)
{
    return random_below(&trial->seed, count) == 0;
}

static void cell_make(struct trial *trial, enum kind kind, char *cell)
{
    uint64_t bits = random_next(&trial->seed);
    bool odd = one_in(trial, trial->oddity);
    int64_t integer = (int64_t)bits >> (odd ? bits % 12 : 20 + bits % 44);
    if (kind == KIND_TEXT) {
        const char *letters = !odd ? "abcxyz_" : trial->delimiter == ' ' ? "ab ,;" : "a\" ,;\t\n#";
        size_t length = 1 + bits % 24;
        for (size_t i = 0; i < length; i++)
            cell[i] = letters[random_below(&trial->seed, strlen(letters))];
    } else if (odd && one_in(trial, 3)) {
        snprintf(cell, CELL_MAX, "NA");
    } else if (kind == KIND_INTEGER || one_in(trial, 20)) {
        snprintf(cell, CELL_MAX, "%" PRId64, integer);
    } else {
        snprintf(cell, CELL_MAX, odd ? "%.*e" : "%.*f", 4 + (int)(bits % 14),
                 (random_unit(&trial->seed) - 0.3) * (double)(1 << bits % 20));
    }
}

static void field_write(struct trial *trial, const char *cell, enum kind kind)
{
    bool quoted = strpbrk(cell, "\" ,;\t\n") || one_in(trial, trial->oddity);
    bool spaced = one_in(trial, trial->oddity);
    buffer_printf(&trial->text, "%s%s", spaced ? " " : "", quoted ? "\"" : "");
    for (; *cell; cell++) {
        bool is_mark = *cell == '.' && kind == KIND_REAL && trial->decimal_commas;
        buffer_put_u8(&trial->text, is_mark ? ',' : (uint8_t)*cell);
        if (*cell == '"')
            buffer_put_u8(&trial->text, '"');
        trial->line += *cell == '\n';
    }
    buffer_printf(&trial->text, "%s%s", quoted ? "\"" : "", spaced ? "  " : "");
}

static void line_finish(struct trial *trial)
{
    buffer_put_text(&trial->text, trial->has_returns ? "\r\n" : "\n");
    trial->line++;
}

static void header_write(struct trial *trial)
{
    buffer_put_text(&trial->text, one_in(trial, 2) ? "\xef\xbb\xbfid" : "id");
    for (size_t i = 1; i < trial->width; i++)
        buffer_printf(&trial->text, "%cName%c", trial->delimiter, 'A' + (int)i);
    line_finish(trial);
}

static void noise_write(struct trial *trial)
{
    if (one_in(trial, 3)) {
        header_write(trial);
        return;
    }
    if (one_in(trial, 2))
        buffer_put_text(&trial->text, "# a note");
    else if (one_in(trial, 2))
        for (size_t i = 1; i < trial->width; i++)
            buffer_put_u8(&trial->text, (uint8_t)trial->delimiter);
    line_finish(trial);
}

static void row_write(struct trial *trial, size_t index)
{
    struct row *row = &trial->rows[index];
    bool bad = index == trial->first_bad || (index > trial->first_bad && one_in(trial, 500));
    row->line = trial->line;
    row->start = trial->text.length;
    snprintf(row->cells[0], CELL_MAX, bad ? "%zux" : "%zu", index);
    for (size_t i = 0; i < trial->width; i++) {
        if (i) {
            cell_make(trial, trial->kinds[i], row->cells[i]);
            buffer_put_u8(&trial->text, (uint8_t)trial->delimiter);
        }
        field_write(trial, row->cells[i], trial->kinds[i]);
    }
    line_finish(trial);
    row->end = trial->text.length;
}

static void trial_make(struct trial *trial, bool large)
{
    static const uint64_t oddities[] = {4, 100, 60000, UINT64_MAX};
    static const enum projection number_projections[] = {PROJECT_NONE, PROJECT_NUMBER,
                                                         PROJECT_FLOAT, PROJECT_ANY};
    trial->delimiter = ",;\t "[random_below(&trial->seed, 4)];
    trial->decimal_commas = trial->delimiter == ';' && one_in(trial, 2);
    trial->has_returns = one_in(trial, 3);
    trial->want_lines = one_in(trial, 3);
    trial->any_order = one_in(trial, 2);
    trial->oddity = oddities[random_below(&trial->seed, COUNT_OF(oddities))];
    trial->width = 1 + random_below(&trial->seed, COLUMNS_MAX);
    trial->row_count = large ? 90000 / trial->width : 3 + random_below(&trial->seed, 60);
    trial->first_bad = one_in(trial, 3) ? random_below(&trial->seed, trial->row_count) : SIZE_MAX;
    trial->piece_most = large ? 200000 : 1 + random_below(&trial->seed, 40);
    trial->rows = memory_new(trial->row_count, sizeof *trial->rows);
    trial->projections[0] = PROJECT_NUMBER;
    for (size_t i = 1; i < trial->width; i++) {
        trial->kinds[i] = (enum kind)random_below(&trial->seed, 3);
        trial->projections[i] =
            number_projections[random_below(&trial->seed, COUNT_OF(number_projections))];
        if (trial->kinds[i] == KIND_TEXT && trial->projections[i] &&
            trial->projections[i] != PROJECT_ANY)
            trial->projections[i] = PROJECT_TEXT;
    }
    trial->line = 1;
    header_write(trial);
    for (size_t i = 0; i < trial->row_count; i++) {
        if (one_in(trial, trial->oddity))
            noise_write(trial);
        row_write(trial, i);
    }
}

static int schema_take(void *context, struct schema *schema, struct error *error)
{
    struct trial *trial = context;
    if (schema->head->tables[0].field_count != trial->width)
        return error_set(error, "%zu columns", schema->head->tables[0].field_count);
    memcpy(schema->projections, trial->projections, trial->width * sizeof *trial->projections);
    schema->want_lines = trial->want_lines;
    return 0;
}

static bool value_is(const struct column *column, size_t row, const char *cell,
                     enum projection projection)
{
    if (column->type == COLUMN_TEXT)
        return span_equal(column_text(column, row), span_of(cell));
    if (column_is_missing(column, row) || strcmp(cell, "NA") == 0)
        return column_is_missing(column, row) && strcmp(cell, "NA") == 0;
    if (column->type == COLUMN_INT)
        return !strchr(cell, '.') &&
               ((const int64_t *)column->values)[row] == strtoll(cell, NULL, 10);
    if (projection != PROJECT_FLOAT && !strchr(cell, '.'))
        return (int64_t)column_double(column, row) == strtoll(cell, NULL, 10);
    return column_double(column, row) == strtod(cell, NULL);
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    struct trial *trial = context;
    if (worker >= (trial->any_order ? threads_count() : 1))
        return error_set(error, "worker %u", worker);
    size_t before = atomic_fetch_add(&trial->delivered, batch->row_count);
    for (size_t r = 0; r < batch->row_count; r++) {
        size_t index = (size_t)((const int64_t *)batch->columns[0].values)[r];
        CHECK(index < trial->row_count && (trial->any_order || index == before + r),
              "trial %" PRIu64 ": row %zu came as %zu", trial->number, index, before + r);
        struct row *row = &trial->rows[index];
        CHECK(!atomic_exchange(&row->seen, true) && place_of_row(batch->place, r) == row->line,
              "trial %" PRIu64 ": line %" PRIu64, trial->number, row->line);
        for (size_t i = 1; i < trial->width; i++)
            CHECK(!trial->projections[i] ||
                      value_is(&batch->columns[i], r, row->cells[i], trial->projections[i]),
                  "trial %" PRIu64 ": line %" PRIu64 ": %s", trial->number, row->line,
                  row->cells[i]);
        struct span written = {trial->text.data + row->start, row->end - row->start};
        CHECK(!trial->want_lines ||
                  span_equal(column_text(&batch->columns[trial->width], r), written),
              "trial %" PRIu64 ": line %" PRIu64, trial->number, row->line);
    }
    return 0;
}

static void *pipe_feed(void *context)
{
    const struct trial *trial = context;
    uint64_t seed = trial->number;
    for (size_t at = 0, length; at < trial->text.length; at += length) {
        length = 1 + random_below(&seed, trial->piece_most);
        length = MIN(length, trial->text.length - at);
        if (io_write(trial->pipe_end, trial->text.data + at, length) < 0)
            break;
        sched_yield();
    }
    close(trial->pipe_end);
    return NULL;
}

static enum read_step reader_run(struct trial *trial, int fd, struct error *error)
{
    static const char *const names[] = {"ID", NULL};
    struct consumer consumer = {trial, schema_take, rows_take, .any_order = trial->any_order,
                                .names = names};
    struct text_options options = {0};
    struct source *source = source_new(fd, "in");
    struct sink sink = {.consumer = &consumer};
    struct reader reader = {source, {.file = "in"}, &options, &sink, .cuts = one_in(trial, 4)};
    void *state = delimited_format.open(&reader);
    enum read_step step = READ_MORE;
    while (step != READ_ENDED && step != READ_FAILED) {
        uint64_t allowed = 1 + random_below(&trial->seed, trial->row_count / 3);
        size_t before = trial->delivered;
        reader.rows_left = allowed;
        step = delimited_format.step(state, error);
        uint64_t left = reader.rows_left;
        CHECK(!reader.cuts || (left <= allowed && trial->delivered - before == allowed - left),
              "trial %" PRIu64, trial->number);
        if (step == READ_PAUSED || step == READ_UNSURE)
            poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1);
    }
    delimited_format.close(state);
    agreement_free(&sink.agreement);
    source_free(source);
    return step;
}

static enum read_step trial_read(struct trial *trial, struct error *error)
{
    int ends[2];
    pthread_t feeder;
    bool piped = one_in(trial, 2);
    if (piped) {
        CHECK(pipe(ends) == 0, "pipe");
        trial->pipe_end = ends[1];
        CHECK(pthread_create(&feeder, NULL, pipe_feed, trial) == 0, "thread");
    } else {
        ends[0] = memfd_create("text", 0);
        CHECK(io_write(ends[0], trial->text.data, trial->text.length) == 0, "write");
        lseek(ends[0], 0, SEEK_SET);
    }
    enum read_step step = reader_run(trial, ends[0], error);
    close(ends[0]);
    if (piped)
        pthread_join(feeder, NULL);
    return step;
}

static void trial_run(uint64_t number)
{
    struct trial trial = {.seed = number, .number = number};
    struct error error = {0};
    trial_make(&trial, number % 25 == 0);
    enum read_step step = trial_read(&trial, &error);
    char place[64] = "";
    if (trial.first_bad != SIZE_MAX)
        snprintf(place, sizeof place, "in:%" PRIu64 ": column id",
                 trial.rows[trial.first_bad].line);
    CHECK(step == (*place ? READ_FAILED : READ_ENDED) && !strncmp(error.text, place, strlen(place)),
          "trial %" PRIu64 ": expected \"%s\", not \"%s\"", number, place, error.text);
    for (size_t i = 0; i < MIN(trial.first_bad, trial.row_count); i++)
        CHECK(trial.rows[i].seen, "trial %" PRIu64 ": row %zu never came", number, i);
    free(trial.rows);
    buffer_free(&trial.text);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4, "usage: text_reader THREADS FIRST-TRIAL COUNT");
    signal(SIGPIPE, SIG_IGN);
    threads_set_count((unsigned)strtoul(argv[1], NULL, 10));
    uint64_t first = strtoull(argv[2], NULL, 10), count = strtoull(argv[3], NULL, 10);
    for (uint64_t number = first; number < first + count; number++)
        trial_run(number);
    return 0;
}
