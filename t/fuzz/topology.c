/* Any bytes as a topology file and as a shape. A tree, once written, must read back the same. */
#include "input_file.h"
#include "topo/shape.h"

static void check_written(const struct shape *shape)
{
    struct buffer text = {0}, again = {0};
    shape_write(shape, &text);
    struct shape read;
    struct error error;
    CHECK(shape_read(&read, input_file(text.data, text.length), &error) == 0, "%s", error.text);
    shape_write(&read, &again);
    CHECK(read.count == shape->count && span_equal(buffer_span(&text), buffer_span(&again)), "%s",
          buffer_string(&text));
    shape_free(&read);
    buffer_free(&text);
    buffer_free(&again);
}

/* Millions of nodes are within the limits, but would take all of the fuzzer's time. */
static bool spec_is_small(const char *spec)
{
    double nodes = 1, base = 1;
    while (*spec && nodes < 1e4) {
        if (*spec < '0' || *spec > '9') {
            base = *spec++ == '^' ? base : 1;
            continue;
        }
        char *end = NULL;
        double number = (double)strtoull(spec, &end, 10);
        for (int power = 1; base > 1 && power < MIN(number, 16); power++)
            nodes *= base;
        base = MAX(number, 1);
        nodes *= base;
        spec = end;
    }
    return nodes < 1e4;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct shape shape;
    struct error error;
    if (shape_read(&shape, input_file(bytes, length), &error) == 0)
        check_written(&shape);
    shape_free(&shape);
    char *spec = memory_copy(bytes, length);
    if (spec_is_small(spec) && shape_from_spec(&shape, spec, &error) == 0) {
        struct hostlist *hosts = hostlist_new();
        CHECK(hostlist_add(hosts, "n[1-9]", &error) == 0, "%s", error.text);
        shape_place(&shape, "n1", hosts);
        check_written(&shape);
        hostlist_free(hosts);
    }
    shape_free(&shape);
    free(spec);
    return 0;
}
