/* A round of training as a wave of records. Each row of its state is one piece of the report. */
#include "learn/report.h"

#include "points/stable_math.h"
#include "table/builder.h"
#include "table/maker.h"
#include "table/sort.h"

enum piece_kind { PIECE_PROFILE, PIECE_ERRORS, PIECE_SUMS, PIECE_MODEL };
enum { PIECE_SUMS_MAX = 1 << 14, REPORT_SUMS_MAX = 1 << 27 };

static const struct field importance_fields[] = {
    {"feature", COLUMN_TEXT}, {"importance", COLUMN_FLOAT}, {"splits", COLUMN_INT}};
static const struct field piece_fields[] = {{"piece", COLUMN_TEXT}};
static const struct table tables[] = {
    {"importances", COUNT_OF(importance_fields), importance_fields}, {"training", 1, piece_fields}};

void train_report_extend(struct train_report *report, size_t sum_count)
{
    if (sum_count <= report->sum_count)
        return;
    report->sums =
        memory_grow(report->sums, &report->sum_capacity, sum_count, sizeof *report->sums);
    memset(report->sums + report->sum_count, 0,
           (sum_count - report->sum_count) * sizeof *report->sums);
    report->sum_count = sum_count;
}

int train_report_merge_head(struct train_report *report, const struct head *head,
                            struct error *error)
{
    if (!maker_is(head->maker, "tbon-train") || head->table_count != 2 ||
        head->tables[1].field_count != 1 || head->tables[1].fields[0].type != COLUMN_TEXT)
        return error_set(
            error, "the input is not the records of tbon-train; to train on it, give --target");
    if (!report->maker)
        report->maker = memory_string(head->maker);
    if (strcmp(report->maker, head->maker) != 0)
        return error_set(error, "the leaves disagree: '%s' and '%s'", report->maker, head->maker);
    return 0;
}

/* A run of empty bins is a 0 and its length. */
static void sums_encode(const struct train_report *report, size_t first, struct buffer *out)
{
    size_t end = MIN(report->sum_count, first + PIECE_SUMS_MAX);
    buffer_put_varint(out, first);
    for (size_t at = first; at < end;) {
        struct bin_sum sum = report->sums[at];
        size_t start = at++;
        buffer_put_varint(out, (uint64_t)sum.rows);
        for (; !sum.rows && at < end && !report->sums[at].rows; at++)
            continue;
        buffer_put_varint(out, sum.rows ? (uint64_t)sum.hessian : at - start);
        if (sum.rows)
            buffer_put_u64(out, (uint64_t)sum.gradient);
    }
}

static void sums_merge(struct train_report *report, struct cursor *cursor)
{
    for (size_t at = cursor_bounded(cursor, REPORT_SUMS_MAX), first = at; cursor->left;) {
        struct bin_sum sum = {.rows = (int64_t)cursor_bounded(cursor, UINT32_MAX)};
        if (at - first >= PIECE_SUMS_MAX || first > report->sum_count)
            cursor_fail(cursor);
        size_t length = sum.rows ? 1 : cursor_bounded(cursor, PIECE_SUMS_MAX);
        sum.hessian = sum.rows ? (int64_t)cursor_bounded(cursor, INT64_MAX) : 0;
        sum.gradient = sum.rows ? (int64_t)cursor_u64(cursor) : 0;
        if (cursor->failed || length == 0) {
            cursor_fail(cursor);
            return;
        }
        train_report_extend(report, at + length);
        bin_sum_add(&report->sums[at], sum, 1);
        at += length;
    }
}

static int piece_merge(struct train_report *report, struct cursor *cursor, struct error *error)
{
    enum piece_kind kind = (enum piece_kind)cursor_bounded(cursor, PIECE_MODEL);
    if (kind == PIECE_PROFILE)
        return profile_merge(&report->profile, cursor, error);
    if (kind == PIECE_SUMS)
        sums_merge(report, cursor);
    for (size_t role = 0; kind == PIECE_ERRORS && role < ROW_ROLES; role++) {
        struct error_sums sums = {0};
        cursor_copy(cursor, &sums, sizeof sums);
        error_sums_add(&report->errors[role], &sums);
    }
    if (kind != PIECE_MODEL)
        return 0;
    struct span model = cursor_take(cursor, cursor->left);
    if (report->model.length == 0)
        buffer_put(&report->model, model.data, model.length);
    return span_equal(model, buffer_span(&report->model))
               ? 0
               : error_set(error, "these are different models, and models do not merge");
}

int train_report_merge_rows(struct train_report *report, const struct batch *batch,
                            struct error *error)
{
    for (size_t row = 0; batch->table == 1 && row < batch->row_count; row++) {
        struct cursor cursor = cursor_of(column_text(&batch->columns[0], row));
        if (piece_merge(report, &cursor, error) < 0)
            return -1;
        if (!cursor_done(&cursor))
            return batch_error(batch, row, error, "the state of tbon-train is malformed");
    }
    return 0;
}

int train_report_model(const struct train_report *report, struct model *model, struct error *error)
{
    if (report->model.length == 0)
        return error_set(error, "there is no finished model in it");
    struct cursor cursor = cursor_of(buffer_span(&report->model));
    model_decode(model, &cursor);
    return cursor_done(&cursor) ? 0
                                : error_set(error, "the model is malformed, or of a later version");
}

/* The features, the most important first. */
static int importances_write(const struct model *model, struct writer *writer, struct error *error)
{
    double *shares = memory_new(model->feature_count, sizeof *shares);
    int64_t *splits = memory_new(model->feature_count, sizeof *splits);
    model_importances(model, shares, splits);
    struct column column = {.type = COLUMN_FLOAT, .values = shares};
    struct batch keys = {.row_count = model->feature_count, .columns = &column};
    size_t *order = rows_sort(&keys, &(size_t){0}, 1, true);
    struct builder *rows = builder_new(&tables[0]);
    for (size_t i = 0; i < model->feature_count; i++) {
        builder_text(rows, 0, span_of(model->features[order[i]].name));
        builder_float(rows, 1, round_to_digits(shares[order[i]], 4));
        builder_int(rows, 2, splits[order[i]]);
    }
    struct batch batch = builder_batch(rows);
    int status = writer_rows(writer, &batch, error);
    builder_free(rows);
    free(order);
    free(shares);
    free(splits);
    return status;
}

/* Writes the piece in `bytes` as a row, and begins the next. */
static int piece_write(struct buffer *bytes, struct writer *writer, struct error *error)
{
    uint32_t offsets[] = {0, (uint32_t)bytes->length};
    struct column column = {COLUMN_TEXT, .values = bytes->data, .offsets = offsets};
    bytes->length = 0;
    return writer_rows(writer, &(struct batch){.table = 1, .row_count = 1, .columns = &column},
                       error);
}

static int pieces_write(struct train_report *report, struct buffer *bytes, struct writer *writer,
                        struct error *error)
{
    if (report->model.length) {
        buffer_put_u8(bytes, PIECE_MODEL);
        buffer_put(bytes, report->model.data, report->model.length);
    } else if (report->profile.row_count) {
        buffer_put_u8(bytes, PIECE_PROFILE);
        profile_encode(&report->profile, bytes);
    } else {
        buffer_put_u8(bytes, PIECE_ERRORS);
        buffer_put(bytes, report->errors, sizeof report->errors);
    }
    int status = piece_write(bytes, writer, error);
    for (size_t first = 0; status == 0 && first < report->sum_count; first += PIECE_SUMS_MAX) {
        buffer_put_u8(bytes, PIECE_SUMS);
        sums_encode(report, first, bytes);
        status = piece_write(bytes, writer, error);
    }
    return status;
}

int train_report_write(struct train_report *report, bool whole, struct writer *writer,
                       struct error *error)
{
    if (!report->maker)
        return error_set(error, "there is no input; to train, give --target");
    struct model model = {0};
    struct buffer bytes = {0};
    bool has_model = report->model.length > 0;
    bool failed =
        writer_head(writer, &(struct head){report->maker, COUNT_OF(tables), tables}, error) < 0 ||
        (has_model && (train_report_model(report, &model, error) < 0 ||
                       importances_write(&model, writer, error) < 0)) ||
        ((whole || has_model) && pieces_write(report, &bytes, writer, error) < 0);
    model_free(&model);
    buffer_free(&bytes);
    return failed ? -1 : 0;
}

void train_report_clear(struct train_report *report)
{
    profile_free(&report->profile);
    memset(report->errors, 0, sizeof report->errors);
    report->sum_count = report->model.length = 0;
}

void train_report_free(struct train_report *report)
{
    train_report_clear(report);
    buffer_free(&report->model);
    free(report->sums);
    free(report->maker);
}
