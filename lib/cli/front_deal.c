/* Dealing rows out to leaves: in turn, or by the host that each names. Text stays as written. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/front_down.h"
#include "cli/front_seats.h"
#include "cli/front_survey.h"
#include "table/builder.h"
#include "table/recorder.h"

enum { PIECE_BYTES = CHUNK_BYTES / 2, PENDING_MOST = 1 << 20 };

/* What one leaf has been dealt. */
struct hand {
    uint32_t rank;
    struct buffer bytes;
    struct recorder recorder;
    size_t first_row; /* of its rows in the batch, in a list through `next_rows` */
};

struct dealer {
    const struct errand *errand;
    struct seats seats;
    struct hand *hands;
    size_t count, turn, column, pending;
    enum { FORM_UNKNOWN, FORM_TEXT, FORM_RECORDS } form;
    size_t field_count;
    struct builder *rows;
    size_t *targets, *next_rows, capacity;
    uint64_t wave_count;
    struct buffer out;
};

static int hands_flush(void *context, struct error *error)
{
    struct dealer *dealer = context;
    for (size_t i = 0; i < dealer->count && dealer->pending; i++) {
        struct buffer *bytes = &dealer->hands[i].bytes;
        for (size_t at = 0; at < bytes->length; at += PIECE_BYTES)
            down_put(&dealer->out, 0, 0, dealer->hands[i].rank,
                     (struct span){bytes->data + at, MIN(bytes->length - at, PIECE_BYTES)});
        buffer_free(bytes);
    }
    size_t length = dealer->out.length;
    dealer->pending = dealer->out.length = 0;
    return io_write(STDOUT_FILENO, dealer->out.data, length) < 0 ? error_errno(error, "dealing")
                                                                 : 0;
}

static void records_begin(struct dealer *dealer, bool live)
{
    for (size_t i = 0; i < dealer->count && dealer->form == FORM_UNKNOWN; i++)
        frame_put_start(&dealer->hands[i].bytes, live);
    dealer->form = FORM_RECORDS;
}

static int offer_take(void *context, struct offer *offer, struct error *error)
{
    struct dealer *dealer = context;
    const struct table *table = &offer->head->tables[0];
    const char *column = dealer->errand->deal_column;
    dealer->field_count = table->field_count;
    if (column && table_find(table, column, &dealer->column, error) < 0)
        return error_prefix(error, "--stdin by:%s", column);
    if (offer->is_text) {
        offer->want_lines = true;
        if (column)
            offer->wants[dealer->column] = WANT_TEXT;
        for (size_t i = 0; i < dealer->count && dealer->form == FORM_UNKNOWN; i++)
            buffer_put(&dealer->hands[i].bytes, offer->header_line.data, offer->header_line.length);
        dealer->form = FORM_TEXT;
        dealer->pending++;
        return 0;
    }
    records_begin(dealer, offer->live);
    for (size_t i = 0; i < table->field_count; i++)
        offer->wants[i] = WANT_ANY;
    builder_free(dealer->rows);
    dealer->rows = builder_new(table);
    for (size_t i = 0; i < dealer->count; i++)
        if (recorder_head(&dealer->hands[i].recorder, &(struct head){"", 1, table}, error) < 0)
            return -1;
    return 0;
}

static int target_find(struct dealer *dealer, const struct batch *batch, size_t row,
                       struct error *error)
{
    if (!dealer->errand->deal_column) {
        dealer->targets[row] = dealer->turn++ % dealer->count;
        return 0;
    }
    const struct column *column = &batch->columns[dealer->column];
    char number[32];
    struct span name = {"", 0};
    if (column_is_missing(column, row) || column_type_is_array(column->type))
        return batch_error(batch, row, error, "this row names no host");
    if (column->type == COLUMN_TEXT)
        name = column_text(column, row);
    else
        name = (struct span){
            number, (size_t)snprintf(number, sizeof number, "%.17g", column_double(column, row))};
    if (!seats_find(&dealer->seats, name, &dealer->targets[row]))
        return batch_error(batch, row, error, "'%.*s' is not a host or a rank of this run",
                           (int)MIN(name.length, HOST_NAME_MOST), name.data);
    return 0;
}

static int hand_record(struct dealer *dealer, struct hand *hand, const struct batch *batch,
                       struct error *error)
{
    builder_clear(dealer->rows);
    for (size_t row = hand->first_row; row != SIZE_MAX; row = dealer->next_rows[row])
        for (size_t column = 0; column < dealer->field_count; column++)
            builder_copy(dealer->rows, column, &batch->columns[column], row);
    hand->first_row = SIZE_MAX;
    struct batch share = builder_batch(dealer->rows);
    size_t before = hand->bytes.length;
    for (size_t first = 0; first < share.row_count;)
        if (recorder_rows(&hand->recorder, &share, &first, &hand->bytes, error) < 0)
            return -1;
    dealer->pending += hand->bytes.length - before;
    return 0;
}

static int records_deal(struct dealer *dealer, const struct batch *batch, struct error *error)
{
    for (size_t row = batch->row_count; row-- > 0;) {
        struct hand *hand = &dealer->hands[dealer->targets[row]];
        dealer->next_rows[row] = hand->first_row;
        hand->first_row = row;
    }
    for (size_t row = 0; row < batch->row_count; row++) {
        struct hand *hand = &dealer->hands[dealer->targets[row]];
        if (hand->first_row == row && hand_record(dealer, hand, batch, error) < 0)
            return -1;
    }
    return 0;
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)worker;
    struct dealer *dealer = context;
    dealer->targets =
        memory_grow(dealer->targets, &dealer->capacity, 2 * batch->row_count, sizeof(size_t));
    dealer->next_rows = dealer->targets + batch->row_count;
    for (size_t row = 0; row < batch->row_count; row++)
        if (target_find(dealer, batch, row, error) < 0)
            return -1;
    if (dealer->form == FORM_RECORDS && records_deal(dealer, batch, error) < 0)
        return -1;
    for (size_t row = 0; row < batch->row_count && dealer->form == FORM_TEXT; row++) {
        struct span line = column_text(&batch->columns[dealer->field_count], row);
        buffer_put(&dealer->hands[dealer->targets[row]].bytes, line.data, line.length);
        dealer->pending += line.length;
    }
    return dealer->pending >= PENDING_MOST ? hands_flush(dealer, error) : 0;
}

/* Every leaf gets every wave, if only an empty one. */
static int wave_take(void *context, const struct wave_mark *mark, struct error *error)
{
    struct dealer *dealer = context;
    if (dealer->form == FORM_TEXT || (dealer->form == FORM_UNKNOWN && !mark->live))
        return 0;
    records_begin(dealer, mark->live);
    struct wave_mark share = {.number = dealer->wave_count++,
                              .leaf_count = mark->leaf_count,
                              .missing_count = mark->missing_count,
                              .missing_hosts = mark->missing_hosts};
    for (size_t i = 0; i < dealer->count; i++)
        recorder_wave(&dealer->hands[i].recorder, &share, &dealer->hands[i].bytes);
    dealer->pending += dealer->count * 4 * FRAME_ALIGNMENT;
    return dealer->pending >= PENDING_MOST ? hands_flush(dealer, error) : 0;
}

static int deal_all(struct dealer *dealer, struct error *error)
{
    const struct errand *errand = dealer->errand;
    struct gather_options options = {.text = errand->tables.input.text, .prompt = true};
    FILE *filter = NULL, *replay = NULL;
    if (errand->deal_filter && !(filter = stdin_through(errand->deal_filter, error)))
        return -1;
    bool guesses = errand->dealing == DEAL_SPLIT && !(errand->job.flags & JOB_LOOP) &&
                   !options.text.delimiter && options.text.header != HEADER_PRESENT;
    if (guesses && !(replay = stdin_survey(&options.text, error)))
        return -1;
    options.text.warn = cli_warn;
    const char *names[] = {errand->deal_column, NULL};
    struct consumer consumer = {dealer,    offer_take,  rows_take,
                                wave_take, hands_flush, .names = names};
    int status = gather_run(NULL, 0, &options, &consumer, error);
    if (status < 0)
        return -1;
    if (replay && pclose(replay) != 0)
        return error_set(error, "stdin could not be read");
    if (filter && pclose(filter) != 0)
        return error_set(error, "the downward filter failed");
    for (size_t i = 0; i < dealer->count && dealer->form == FORM_RECORDS; i++)
        recorder_end(&dealer->hands[i].recorder, &dealer->hands[i].bytes);
    dealer->pending++;
    return hands_flush(dealer, error);
}

static char children_path[64];

/* The filter's processes stay in the terminal's group, so they are found as children, or orphans.
 */
static _Noreturn void dealer_exit(int status)
{
    for (bool found = true; found;) {
        char list[32] = "";
        int fd = open(children_path, O_RDONLY);
        pid_t child = 0;
        found = fd >= 0 && read(fd, list, sizeof list - 1) > 0;
        for (const char *digit = list; *digit >= '0'; digit++)
            child = child * 10 + (*digit - '0');
        found = found && kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) > 0;
        close(fd);
    }
    _exit(status);
}

static void dealer_stop(int number)
{
    dealer_exit(128 + number);
}

void deal_run(const struct plan *plan, const struct errand *errand)
{
    snprintf(children_path, sizeof children_path, "/proc/self/task/%d/children", getpid());
    signal(SIGTERM, dealer_stop);
    signal(SIGPIPE, dealer_stop);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const struct job *job = &errand->job;
    struct dealer dealer = {.errand = errand, .count = job->size};
    dealer.hands = memory_new(dealer.count, sizeof *dealer.hands);
    for (uint32_t i = 0; i < job->size; i++)
        dealer.hands[i] = (struct hand){rank_set_at(&job->selected, i), .first_row = SIZE_MAX};
    if (errand->deal_column)
        seats_make(&dealer.seats, plan, &job->selected);
    struct error error;
    if (deal_all(&dealer, &error) == 0)
        _exit(STATUS_COMPLETE);
    cli_warn("%s", error.text);
    dealer_exit(error.usage ? STATUS_USAGE : STATUS_FAILED);
}
