/* The public handle: creating it, freeing it, and recording its first failure. */
#include "api/handle.h"

struct tbon *tbon_new(void)
{
    return memory_new(1, sizeof(struct tbon));
}

void tbon_free(struct tbon *tbon)
{
    if (!tbon)
        return;
    handle_input_free(&tbon->input);
    handle_output_free(&tbon->output);
    free(tbon);
}

const char *tbon_error(const struct tbon *tbon)
{
    return tbon->failed ? tbon->error.text : NULL;
}

void tbon_fail(struct tbon *tbon, const char *message)
{
    if (tbon->failed)
        return;
    tbon->failed = true;
    if (tbon->input.batch)
        batch_error(tbon->input.batch, tbon->input.row, &tbon->error, "%s", message);
    else
        error_describe(&tbon->error, false, "%s", message);
}

int tbon_finish(struct tbon *tbon)
{
    enum { COMPLETE = 0, FAILED = 1, PARTIAL = 3 };
    if (tbon->failed || handle_output_finish(tbon) < 0)
        return FAILED;
    return tbon->input.partial ? PARTIAL : COMPLETE;
}

int handle_status(struct tbon *tbon, int status)
{
    tbon->failed |= status < 0;
    return status;
}

int handle_check(struct tbon *tbon, bool ready, const char *needed)
{
    if (!tbon->failed && !ready)
        handle_status(tbon, error_set(&tbon->error, "%s must be called first, and once", needed));
    return tbon->failed ? -1 : 0;
}

int handle_check_columns(struct tbon *tbon, const struct tbon_column *columns, size_t count,
                         unsigned ignored)
{
    for (size_t i = 0; i < count; i++) {
        unsigned type = columns[i].type & ~ignored;
        if (!columns[i].name || type < TBON_INT || type > TBON_FLOAT_ARRAY)
            return handle_status(
                tbon, error_set(&tbon->error, "column %zu needs a name and a type", i + 1));
    }
    return 0;
}
