/* The names of the input formats. */
#include "formats/from.h"

#include <strings.h>

#include "formats/formats.h"

static const struct {
    const char *name;
    enum input_kind kind;
    char delimiter;
} formats[] = {
    {"csv", FROM_DELIMITED, ','},    {"tsv", FROM_DELIMITED, '\t'}, {"blanks", FROM_DELIMITED, ' '},
    {"lines", FROM_DELIMITED, '\n'}, {"json", FROM_JSON, 0},        {"jsonl", FROM_JSON, 0},
    {"ndjson", FROM_JSON, 0},        {"logfmt", FROM_LOGFMT, 0},    {"access", FROM_ACCESS, 0},
    {"syslog", FROM_SYSLOG, 0},      {"npy", FROM_NPY, 0}};

int from_parse(const char *name, struct text_options *options, struct error *error)
{
    options->from_name = name;
    if (strncmp(name, "re:", strlen("re:")) == 0) {
        options->from = FROM_PATTERN;
        return pattern_check(name + strlen("re:"), error);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcasecmp(name, formats[i].name) != 0)
            continue;
        options->from = formats[i].kind;
        /* -d says more than --from csv does, whichever comes first. */
        if (!options->delimiter || formats[i].delimiter != ',')
            options->delimiter = formats[i].delimiter;
        return 0;
    }
    return error_usage(error,
                       "--from takes csv, tsv, blanks, lines, json, logfmt, access, syslog, npy or "
                       "re:PATTERN, not '%s'",
                       name);
}
