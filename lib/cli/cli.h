/* What every program shares: its name, messages, exit status and the reading of options. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <getopt.h>
#include <stdint.h>

#include "base/error.h"

#define TBON_VERSION "0.1.0"

enum status { STATUS_COMPLETE, STATUS_FAILED, STATUS_USAGE, STATUS_PARTIAL };

/* Values for a program's own long options begin here. */
enum { OPTION_OWN = 512 };

/* Comes first in main. `help` is the text of --help. */
void cli_start(const char *program, const char *help);
/* Flushes stdout, and returns the status for main. */
int cli_finish(enum status status);

/* "program: ..." on stderr. */
PRINTF_LIKE(1) void cli_warn(const char *format, ...);
/* Each prints so and exits: with 1, with 2, and with whichever the error calls for. */
PRINTF_LIKE(1) _Noreturn void cli_fail(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void cli_usage(const char *format, ...);
_Noreturn void cli_die(const struct error *error);

/* As getopt_long, but it deals with --help, --version, -j and wrong options itself. */
int cli_option(int argc, char **argv, const char *letters, const struct option *options);

/* An option's value; one that is malformed or out of range is a usage error that names it. */
int64_t cli_integer(const char *option, const char *text, int64_t least, int64_t most);
double cli_number(const char *option, const char *text, double least, double most);
/* Seconds, from 1.5, 200ms, 10s, 5m or 2h. */
double cli_duration(const char *option, const char *text);

#endif
