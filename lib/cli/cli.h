/* What every program shares: its name, messages, exit status and the reading of options. */
#pragma once

#include <getopt.h>
#include <stdint.h>

#include "base/error.h"

#define TBON_VERSION "0.1.0"

enum status { STATUS_COMPLETE, STATUS_FAILED, STATUS_USAGE, STATUS_PARTIAL };

/* Values for a program's own long options begin here. */
enum { OPTION_OWN = 512 };

/* Call this first in main. `help` is the text of --help. */
void cli_start(const char *program, const char *help);
/* Flushes stdout, and returns the status for main. */
int cli_finish(enum status status);

/* Prints "program: ..." on stderr. */
PRINTF_LIKE(1) void cli_warn(const char *format, ...);
/* These print likewise and exit: cli_fail with 1, cli_usage with 2, cli_die as the error says. */
PRINTF_LIKE(1) _Noreturn void cli_fail(const char *format, ...);
PRINTF_LIKE(1) _Noreturn void cli_usage(const char *format, ...);
_Noreturn void cli_die(const struct error *error);
/* Has those three call `report` with their message, once, before they exit. */
void cli_on_failure(void (*report)(const char *message));

/* As getopt_long, but it deals with --help, --version, -j and wrong options itself. */
int cli_option(int argc, char **argv, const char *letters, const struct option *options);

/* These parse an option's value. One that is malformed or out of range is a usage error. */
int64_t cli_integer(const char *option, const char *text, int64_t min, int64_t max);
double cli_number(const char *option, const char *text, double min, double max);
/* Parses a time such as 1.5, 200ms, 10s, 5m or 2h into seconds. */
double cli_duration(const char *option, const char *text);
/* Returns the index of the value, in any letter case, in a list that ends with NULL. */
unsigned cli_choice(const char *option, const char *text, const char *const *choices);
