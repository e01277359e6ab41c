/* What a format of text gives the driver in formats/driver.h: how to find rows, and read one. */
#pragma once

#include "formats/keys.h"
#include "text/bytes.h"
#include "text/chunker.h"

/* One input, as all its workers see it. */
struct row_input {
    const struct row_format *format;
    const struct reader *reader;
    const struct text_options *options;
    const char *const *names; /* the user's, or NULL */
    bool prefers_names;
    struct text_chunker chunker;
    struct keys keys;
    size_t sample_bytes; /* what must be pending before a sample is tried again */
    bool started;
    bool is_drained; /* the last read found the source paused or ended */
    void *state;     /* the format's */
};

/* One worker's place in a padded text of whole rows. */
struct row_scan {
    struct row_input *input;
    const char *at, *end;
    uint32_t line; /* of `at`, from 0 */

    /* The row that was read last. */
    struct span written;
    uint32_t written_line;
    struct span *values; /* by slot; the caller clears each that it takes. Missing is NULL */

    char *spare; /* room for values that the row does not have as they are; see row_scan_start */
    char *spare_start, *spare_middle;
    void *state; /* the format's, at first NULL */
};

/* How much of an input its format is shown at the start. */
enum sample_extent {
    SAMPLE_PART,  /* more can be asked for */
    SAMPLE_FINAL, /* more follows, but the format must decide now */
    SAMPLE_WHOLE,
};

struct row_format {
    bool has_keys;   /* each row names its own columns, so new ones may come at any time */
    bool has_arrays; /* a value that begins with [ and does not follow a quote is an array */
    /*
     * Optional. Prepares from the chunker's pending bytes, and adds the keys of a format that has
     * fixed columns. Returns 1, or 0 to be called again with more.
     */
    int (*start)(struct row_input *input, enum sample_extent extent, struct error *error);
    /*
     * Optional; by default a row is a line. Moves the chunker's `whole` to the end of the last
     * whole row. It fails only if there is none before the fault.
     */
    int (*frame)(struct row_input *input, struct error *error);
    /*
     * Moves on by a row and returns 1, or by something that is no row and returns 0. Values must
     * have 32 readable bytes. The caller adds the scan's line to an error.
     */
    int (*parse)(struct row_scan *scan, struct error *error);
    /* Optional. These release the two states. */
    void (*input_free)(void *state);
    void (*scan_free)(void *state);
};

/* Moves to the start of a text. Each half of the spare room is as long as that, or longer. */
void row_scan_start(struct row_scan *scan, struct row_input *input, struct span text);
void row_scan_free(struct row_scan *scan);

/* Reads the next row and returns 1, or 0 at the end. An error names the place. */
static inline int row_scan_next(struct row_scan *scan, uint64_t first_line, struct error *error)
{
    int status = 0;
    scan->spare = scan->spare_start;
    while (status == 0 && scan->at < scan->end)
        status = scan->input->format->parse(scan, error);
    if (status < 0)
        return error_prefix(error, "%s:%llu", scan->input->chunker.file,
                            (unsigned long long)(first_line + scan->line));
    return status;
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

/* Whether a value of JSON is true or false, and not a string of those letters. */
static inline bool value_is_truth(struct span value)
{
    return (span_equal(value, span_of("true")) || span_equal(value, span_of("false"))) &&
           value.data[-1] != '"';
}

static inline void row_set(struct row_scan *scan, int slot, struct span value)
{
    if (slot >= 0)
        scan->values[slot] = value;
}

/* The first of either byte in a padded text, which must have one. */
static inline const char *byte_find(const char *at, char one, char other)
{
    uint64_t bits;
    while (!(bits = vector_find(at, one, other)))
        at += sizeof(byte_vector);
    return at + __builtin_ctzll(bits);
}

/* The line without its newline, the blanks before that, or a byte-order mark. */
static inline struct span line_content(const char *start, const char *newline)
{
    if (newline - start >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    while (newline > start && (newline[-1] == '\r' || newline[-1] == ' ' || newline[-1] == '\t'))
        newline--;
    return span_between(start, newline);
}

/* Begins a row that is one line, and returns its content. */
static inline struct span row_line_take(struct row_scan *scan)
{
    const char *newline = memchr(scan->at, '\n', (size_t)(scan->end - scan->at));
    scan->written = span_between(scan->at, newline + 1);
    scan->written_line = scan->line;
    return line_content(scan->at, newline);
}

/* Ends that row, and returns `status`. */
static inline int row_line_pass(struct row_scan *scan, int status)
{
    scan->at += scan->written.length;
    scan->line++;
    return status;
}

/* Sets the error that the line "is not `what`", and shows its start. Returns -1. */
int row_line_refuse(struct span line, const char *what, struct error *error);

/* Whether the user gave one of the `known` names, a list that ends with NULL. */
bool names_include(const char *const *names, const char *const *known);
/* Whether the user gave a column by its position, as 3 or c3. */
bool names_include_position(const char *const *names);
