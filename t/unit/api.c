/* The public interface, used as a filter that copies its input: api FLAGS NAME:TYPE... */
#include <string.h>

#include "check.h"
#include "tbon.h"

enum { COLUMNS_MAX = 8 };

static void row_copy(void *tbon, const struct tbon_row *row)
{
    tbon_write_row(tbon, row->values);
}

static void misuse_check(void)
{
    struct tbon *tbon = tbon_new();
    CHECK(tbon_write_row(tbon, NULL) < 0 && strstr(tbon_error(tbon), "tbon_output"), "order");
    CHECK(tbon_input(tbon, NULL, 0, NULL, 0) < 0 && tbon_finish(tbon) == 1, "a failure stays");
    tbon_free(tbon);
    tbon = tbon_new();
    CHECK(tbon_output(tbon, &(struct tbon_column){"x", 0}, 1, 0) < 0, "a column without a type");
    tbon_free(tbon);
}

int main(int argc, char **argv)
{
    CHECK(argc > 2 && argc - 2 <= COLUMNS_MAX, "usage: api FLAGS NAME:TYPE...");
    misuse_check();
    struct tbon_column in[COLUMNS_MAX], out[COLUMNS_MAX];
    size_t count = (size_t)argc - 2;
    for (size_t i = 0; i < count; i++) {
        char *word = argv[i + 2];
        in[i].name = strsep(&word, ":");
        in[i].type = word ? (unsigned)strtoul(word, NULL, 0) : 0;
        out[i] = (struct tbon_column){in[i].name, in[i].type & ~(unsigned)TBON_OPTIONAL};
    }
    struct tbon *tbon = tbon_new();
    tbon_input(tbon, in, count, NULL, 0);
    tbon_output(tbon, out, count, (unsigned)strtoul(argv[1], NULL, 0));
    while (tbon_read_wave(tbon, row_copy, tbon))
        tbon_answer_wave(tbon);
    int status = tbon_finish(tbon);
    if (tbon_error(tbon))
        fprintf(stderr, "%s\n", tbon_error(tbon));
    tbon_free(tbon);
    return status;
}
