/* A --where: it must be refused or run, and an expression must print as text that parses to it. */
#include <assert.h>

#include "expr/derive.h"

static int schema_take(void *context, struct schema *schema, struct error *error)
{
    (void)context, (void)error;
    for (size_t i = 0; i < schema->head->tables->field_count; i++)
        schema->projections[i] = PROJECT_ANY;
    return 0;
}

static int rows_take(void *context, unsigned worker, const struct batch *batch, struct error *error)
{
    (void)context, (void)worker, (void)error;
    assert(batch->row_count >= 1 && batch->row_count <= 3);
    return 0;
}

static void step_run(enum derive_step step, const char *text)
{
    static const struct field fields[] = {
        {"n", COLUMN_INT}, {"x", COLUMN_FLOAT}, {"s", COLUMN_TEXT}};
    static const struct table table = {"", COUNT_OF(fields), fields};
    static const struct origin origin = {.file = "file", .host = "host"};
    const struct column columns[] = {
        {COLUMN_INT, .values = (int64_t[]){INT64_MIN, 7, INT64_MAX}},
        {COLUMN_FLOAT, .values = (double[]){-1e300, 0.5, 0}, .missing = (uint8_t[]){0, 0, 1}},
        {COLUMN_TEXT, .values = "2024-03-31\xc3\xa9,a\xff",
         .offsets = (uint32_t[]){0, 10, 15, 15}}};
    struct derivation *derivation = derivation_new();
    struct consumer inner = {.schema = schema_take, .rows = rows_take};
    struct schema schema = {.head = &(struct head){"", 1, &table},
                            .origin = &origin,
                            .projections = (enum projection[COUNT_OF(fields)]){0}};
    struct error error;
    if (derivation_add(derivation, step, text, &error) == 0) {
        const struct consumer *outer = derivation_consumer(derivation, &inner, NULL);
        if (outer->schema(outer->context, &schema, &error) == 0)
            outer->rows(outer->context, 0, &(struct batch){0, 3, columns, &origin, NULL}, &error);
    }
    derivation_free(derivation);
}

static void printing_check(const char *text)
{
    struct expr_pool pool = {0};
    struct buffer printed = {0};
    struct error error;
    const struct expr *expr = expr_parse(&pool, text, &error);
    if (expr)
        expr_put(expr, &printed);
    if (expr && printed.length <= EXPR_TEXT_MAX) {
        const struct expr *again = expr_parse(&pool, buffer_string(&printed), &error);
        assert(again && expr_equal(expr, again));
    }
    buffer_free(&printed);
    expr_pool_free(&pool);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *text = memory_copy(bytes, length);
    printing_check(text);
    step_run(DERIVE_WHERE, text);
    step_run(DERIVE_SELECT, text);
    free(text);
    return 0;
}
