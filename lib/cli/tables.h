/* The options, inputs and output of a program that reads or writes tables. Failures exit. */
#ifndef CLI_TABLES_H
#define CLI_TABLES_H

#include "cli/cli.h"
#include "table/writer.h"
#include "wave/gather.h"

enum { OPTION_HEADER = 300, OPTION_NO_HEADER, OPTION_TO, OPTION_SYNC, OPTION_EXPECT };

/* clang-format off */
#define INPUT_LETTERS "d:"
#define INPUT_OPTIONS \
    {"delimiter", required_argument, NULL, 'd'}, \
    {"header", no_argument, NULL, OPTION_HEADER}, \
    {"no-header", no_argument, NULL, OPTION_NO_HEADER}
#define INPUT_HELP \
    "  -d CHAR             the delimiter of text input (default: guessed)\n" \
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
    "  --to FORMAT         rec, csv, tsv, json or table\n" \
    "  -o FILE             write to FILE, in the format that its ending names\n" \
    "  -z                  deflate records\n"
/* clang-format on */

/* All zeros is the defaults. */
struct tables {
    struct gather_options input;
    const char *output_path;
    const char *format_name;
    bool deflate;
    bool text_by_default; /* csv, not records, when stdout is no terminal */
    bool partial;         /* some wave that was read lacked leaves */
    struct writer *writer;
};

/* Takes one of the options above, with optarg; false if it is none of them. */
bool tables_option(struct tables *tables, int option);

/* Feeds the consumer from the files, or stdin. The writer is flushed whenever input pauses. */
void tables_read(struct tables *tables, char *const *paths, size_t path_count,
                 const struct consumer *consumer);

/* The whole of table 0 of the files in memory, all waves together. `offer` picks the columns. */
struct builder *tables_load(struct tables *tables, char *const *paths, size_t path_count,
                            int (*offer)(void *context, struct offer *offer, struct error *error),
                            void *context, const char *const *names);

/* The output, opened on first use. */
struct writer *tables_writer(struct tables *tables);

/* Ends the output and puts -o's file in place. Returns main's status, naming missing leaves. */
int tables_finish(struct tables *tables, enum status status);

#endif
