/* Telling whether stdin is a table with a header or a list of lines. */
#include "cmd/spawn/sniff.h"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "input/gather.h"

enum { SAMPLE_BYTES = 65536, PATIENCE_MS = 250 };

enum sample_form { SAMPLE_UNREAD, SAMPLE_LINES, SAMPLE_TABLE };

FILE *stdin_through(const char *command, struct error *error)
{
    /* NOLINTNEXTLINE(cert-env33-c): filters are shell commands by contract. */
    FILE *output = popen(command, "r");
    if (output && dup2(fileno(output), STDIN_FILENO) >= 0)
        return output;
    error_describe_errno(error, "cannot start %s", command);
    return NULL;
}

/* A header is names over numbers, between delimiters, or lined up. The error only stops reading. */
static int schema_judge(void *context, struct schema *schema, struct error *error)
{
    enum sample_form *form = context;
    const struct table *table = &schema->head->tables[0];
    struct span header = schema->header_line;
    bool has_numbers = false, is_delimited = false;
    for (size_t i = 0; i < table->field_count; i++)
        has_numbers |= table->fields[i].type != COLUMN_TEXT;
    for (size_t i = 0; i < header.length && table->field_count > 1; i++)
        is_delimited |= header.data[i] == ',' || header.data[i] == '\t' || header.data[i] == ';';
    bool is_table = !schema->is_text || schema->self_describing ||
                    (header.length > 0 &&
                     (has_numbers || is_delimited || memmem(header.data, header.length, "  ", 2)));
    *form = is_table ? SAMPLE_TABLE : SAMPLE_LINES;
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

static enum sample_form form_of(char *path, struct text_options options)
{
    enum sample_form form = SAMPLE_UNREAD;
    struct error ignored;
    gather_run(&path, 1, &(struct gather_options){.text = options},
               &(struct consumer){.context = &form, .schema = schema_judge}, &ignored);
    return form;
}

/* If only the header is in doubt, it is for the partitioner to refuse the table and say why. */
static bool is_table(char *path, struct text_options options)
{
    options.keeps_totals = true;
    enum sample_form form = form_of(path, options);
    if (form != SAMPLE_UNREAD || options.header != HEADER_GUESS)
        return form == SAMPLE_TABLE;
    options.header = HEADER_PRESENT;
    return form_of(path, options) == SAMPLE_TABLE;
}

FILE *stdin_sniff(struct text_options *options, struct error *error)
{
    struct buffer sample = {0};
    int fd = memfd_create("sample", 0);
    int status = sample_read(&sample, error);
    if (status == 0 && (fd < 0 || io_write(fd, sample.data, sample.length) < 0))
        status = error_errno(error, "cannot keep the start of stdin");
    buffer_free(&sample);
    if (status < 0)
        return NULL;
    char path[32], command[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (!is_table(path, *options))
        *options = (struct text_options){.delimiter = '\n', .header = HEADER_ABSENT};
    snprintf(command, sizeof command, "exec cat %s -", path);
    return stdin_through(command, error);
}
