/* The options that join, filter and compute rows before a program sees them. */
#include "cli/derive_options.h"

void derive_die(const struct error *error)
{
    if (!error->usage || !strchr(error->text, '\n'))
        cli_die(error);
    for (const char *line = error->text; *line;) {
        size_t length = strcspn(line, "\n");
        cli_warn("%.*s", (int)length, line);
        line += length + (line[length] != '\0');
    }
    exit(STATUS_USAGE);
}

bool derive_option(struct derivation *derivation, int option)
{
    if (option < OPTION_DERIVE || option > OPTION_DERIVE + DERIVE_ORDER)
        return false;
    struct error error;
    if (derivation_add(derivation, (enum derive_step)(option - OPTION_DERIVE), optarg, &error) < 0)
        derive_die(&error);
    return true;
}
