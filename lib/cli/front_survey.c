/* Telling a table from a list. */
#include "cli/front_survey.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "wave/gather.h"

enum { SAMPLE_BYTES = 65536, PATIENCE_MS = 250 };

FILE *stdin_through(const char *command, struct error *error)
{
    /* NOLINTNEXTLINE(cert-env33-c): filters are shell commands by contract. */
    FILE *output = popen(command, "r");
    if (output && dup2(fileno(output), STDIN_FILENO) >= 0)
        return output;
    error_describe_errno(error, "cannot start %s", command);
    return NULL;
}

/* Names over numbers are a header, and so is a first line of names between delimiters. */
static int offer_judge(void *context, struct offer *offer, struct error *error)
{
    bool *is_table = context;
    const struct table *table = &offer->head->tables[0];
    struct span header = offer->header_line;
    bool has_numbers = false, is_delimited = false;
    for (size_t i = 0; i < table->field_count; i++)
        has_numbers |= table->fields[i].type != COLUMN_TEXT;
    for (size_t i = 0; i < header.length && table->field_count > 1; i++)
        is_delimited |= header.data[i] == ',' || header.data[i] == '\t' || header.data[i] == ';';
    *is_table = !offer->is_text || (header.length > 0 && (has_numbers || is_delimited));
    return error_set(error, "seen enough");
}

static int sample_read(struct buffer *sample, struct error *error)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    for (ssize_t got = 1; got > 0 && sample->length < SAMPLE_BYTES;) {
        if (sample->length && poll(&input, 1, PATIENCE_MS) == 0 &&
            memchr(sample->data, '\n', sample->length))
            break;
        if ((got = io_read(STDIN_FILENO, buffer_reserve(sample, SAMPLE_BYTES), SAMPLE_BYTES)) < 0)
            return error_errno(error, "stdin");
        sample->length += (size_t)got;
    }
    return 0;
}

FILE *stdin_survey(struct text_options *options, struct error *error)
{
    struct buffer sample = {0};
    bool is_table = false;
    int fd = memfd_create("sample", 0);
    int status = sample_read(&sample, error);
    if (status == 0 && (fd < 0 || io_write(fd, sample.data, sample.length) < 0))
        status = error_errno(error, "cannot keep the start of stdin");
    buffer_free(&sample);
    if (status < 0)
        return NULL;
    char path[32], command[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    gather_run(&(char *){path}, 1, &(struct gather_options){.text = *options},
               &(struct consumer){.context = &is_table, .offer = offer_judge}, error);
    if (!is_table)
        *options = (struct text_options){.delimiter = '\n', .header = HEADER_ABSENT};
    snprintf(command, sizeof command, "exec cat %s -", path);
    return stdin_through(command, error);
}
