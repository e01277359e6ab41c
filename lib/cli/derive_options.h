/* The options that join, filter and compute rows before a program sees them. */
#pragma once

#include "cli/cli.h"
#include "expr/derive.h"

/* An option's value is this plus its enum derive_step. */
enum { OPTION_DERIVE = 480 };

/* clang-format off */
#define DERIVE_OPTIONS \
    {"where", required_argument, NULL, OPTION_DERIVE + DERIVE_WHERE}, \
    {"set", required_argument, NULL, OPTION_DERIVE + DERIVE_SET}, \
    {"join", required_argument, NULL, OPTION_DERIVE + DERIVE_JOIN}, \
    {"left-join", required_argument, NULL, OPTION_DERIVE + DERIVE_LEFT_JOIN}, \
    {"on", required_argument, NULL, OPTION_DERIVE + DERIVE_ON}, \
    {"using", required_argument, NULL, OPTION_DERIVE + DERIVE_USING}
#define DERIVE_HELP \
    "  --where CONDITION   keep the rows that pass: COL OP VALUE, or an SQL expression\n" \
    "  --set NAME=EXPR     compute a column\n" \
    "  --[left-]join FILE  join each row with a small table, by --on EXPR or --using COLS\n"
/* clang-format on */

/* Takes one of the options above, with optarg; false if it is none of them. Failures exit. */
bool derive_option(struct derivation *derivation, int option);
/* As cli_die, for an error that may quote an expression and mark a place in it. */
_Noreturn void derive_die(const struct error *error);
