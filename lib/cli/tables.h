/* The options, inputs and output of a program that reads or writes tables. Failures exit. */
#pragma once

#include "cli/cli.h"
#include "input/gather.h"
#include "output/writer.h"

enum {
    OPTION_HEADER = 300,
    OPTION_NO_HEADER,
    OPTION_TO,
    OPTION_SYNC,
    OPTION_EXPECT,
    OPTION_FROM,
    OPTION_KEEP_TOTALS
};

/* clang-format off */
#define INPUT_LETTERS "d:"
#define INPUT_OPTIONS \
    {"from", required_argument, NULL, OPTION_FROM}, \
    {"delimiter", required_argument, NULL, 'd'}, \
    {"keep-totals", no_argument, NULL, OPTION_KEEP_TOTALS}, \
    {"header", no_argument, NULL, OPTION_HEADER}, \
    {"no-header", no_argument, NULL, OPTION_NO_HEADER}
#define INPUT_HELP \
    "  --from FORMAT       csv, tsv, blanks, lines, json, logfmt, access, syslog, npy or\n" \
    "                      re:PATTERN (default: guessed)\n" \
    "  -d CHAR             the delimiter of text input (default: guessed)\n" \
    "  --keep-totals       read a row of totals as data\n" \
    "  --[no-]header       whether text input begins with column names (default: guessed)\n"

#define REDUCER_OPTIONS \
    {"sync", required_argument, NULL, OPTION_SYNC}, \
    {"expect", required_argument, NULL, OPTION_EXPECT}
#define REDUCER_HELP \
    "  --sync POLICY       when a wave of several FILEs goes on: all, timeout:MS or none\n" \
    "  --expect N          fail unless the input covers exactly N leaves\n"

#define OUTPUT_LETTERS "o:z"
#define OUTPUT_OPTIONS \
    {"output", required_argument, NULL, 'o'}, \
    {"deflate", no_argument, NULL, 'z'}, \
    {"to", required_argument, NULL, OPTION_TO}
#define OUTPUT_HELP \
    "  --to FORMAT         rec, csv, tsv, json, table, prom or npy\n" \
    "  -o FILE             write to FILE, in the format that its ending names\n" \
    "  -z                  deflate records\n"
/* clang-format on */

/* The leaves that the waves read so far have lost in one way. */
struct losses {
    uint64_t waves;
    uint64_t leaves, of_leaves; /* in the worst wave */
    uint64_t size;              /* the leaves of the last wave that covered any */
    struct buffer hosts;
};

/* All zeros is the defaults. */
struct tables {
    struct gather_options input;
    const char *output_path;
    const char *format_name;
    bool deflate;
    bool text_by_default; /* csv, not records, when stdout is no terminal */
    bool partial;         /* some wave that was read lacked leaves */
    bool quiet;           /* the missing leaves are not named */
    struct writer *writer;

    int output_fd;
    bool live, series; /* the input has had a live wave; it has had several waves */
    struct losses missing, failed;
};

/* Takes one of the options above, with optarg; false if it is none of them. */
bool tables_option(struct tables *tables, int option);
/* Takes the value of --every: a number of rows, or a time with its unit. */
void tables_set_every(struct tables *tables, const char *text);

/*
 * Feeds the consumer from the files, or stdin. The writer is flushed whenever input pauses,
 * and is made live before `schema` or `wave` is called for a live wave.
 */
void tables_read(struct tables *tables, char *const *paths, size_t path_count,
                 const struct consumer *consumer);

/* As tables_read, for input whose waves are not the output's: it never makes the writer live. */
void tables_read_aside(struct tables *tables, char *const *paths, size_t path_count,
                       const struct consumer *consumer);

/* The format for output to this descriptor, which may be a terminal. */
enum format tables_format(const struct tables *tables, int fd);
/* Returns the writer of the output, which is opened on first use. */
struct writer *tables_writer(struct tables *tables);

/* Appends a mark's missing hosts as one folded list; names that are not hosts' stay as they are. */
void tables_put_hosts(const char *lists, struct buffer *out);

/*
 * Ends the output, if it was opened, and puts -o's file in place. Returns main's status, naming
 * missing leaves.
 */
int tables_finish(struct tables *tables, enum status status);
