/* Any bytes as a piece of tbon-train's state. A model that is read must predict and be exported. */
#include "../unit/check.h"
#include "learn/export.h"
#include "learn/report.h"

static void model_use(const struct model *model)
{
    double *row = memory_new(model->feature_count, sizeof *row);
    double values[CLASSES_MAX];
    struct buffer text = {0}, again = {0};
    model_predict(model, row, values);
    model_put_lightgbm(model, &text);
    model_put_dot(model, SIZE_MAX, &text);
    builder_free(model_nodes_table(model, SIZE_MAX));
    builder_free(model_curve_table(model));
    model_encode(model, &again);
    struct model copy = {0};
    struct cursor cursor = cursor_of(buffer_span(&again));
    model_decode(&copy, &cursor);
    CHECK(cursor_done(&cursor) && copy.tree_count == model->tree_count,
          "a model does not read back");
    model_free(&copy);
    buffer_free(&again);
    buffer_free(&text);
    free(row);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct column piece = {COLUMN_TEXT, .values = bytes,
                           .offsets = (uint32_t[]){0, (uint32_t)length}};
    struct batch batch = {.table = 1, .row_count = 1, .columns = &piece};
    struct train_report report = {0};
    struct model model = {0};
    struct error error;
    bool merged = true;
    for (int time = 0; merged && time < 2; time++)
        merged = train_report_merge_rows(&report, &batch, &error) == 0;
    if (merged && train_report_model(&report, &model, &error) == 0)
        model_use(&model);
    model_free(&model);
    train_report_free(&report);
    return 0;
}
