/* Advice for those who type the options of pdsh and clush. */
#include "cmd/spawn/foreign.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "cli/cli.h"
#include "launch/shell.h"

static const struct foreign_option {
    int letter;       /* or 0 */
    const char *name; /* or NULL */
    const char *advice;
} options[] = {
    {'A', NULL, "use -a"},
    {'B', NULL, "use -b, and end the command with 2>&1"},
    {'C', NULL, "use -w @slurm:PARTITION, or a group that runs sinfo; see tbon-topo(1)"},
    {'F', NULL, "use -w @genders:ATTRIBUTE, or a group that runs nodeattr; see tbon-topo(1)"},
    {'G', "groupbase", "hosts are always shown by their names"},
    {'L', NULL, "use --report for a row a host, or -b"},
    {'M', NULL, "there are no modules; groups are chosen as -w @SOURCE:GROUP"},
    {'O', "option", "there is no file of settings; see tbon-spawn(1) for the options"},
    {'P', "progress", "progress is always shown on a terminal; for a partition use -w @slurm:NAME"},
    {'R', "worker", "use --rsh CMD or --launcher slurm, and -n N to run here"},
    {'V', NULL, "use --version"},
    {'X', NULL, "use -x @GROUP"},
    {'i', NULL, "use a group that runs nodeattr; see tbon-topo(1)"},
    {'m', "mode", "use --sudo, or --rsh CMD"},
    {'p', NULL, "--copy and --rcopy always keep modes and times"},
    {'s', "groupsource", "use -w @SOURCE:GROUP"},
    {'v', "verbose", "use --stats FILE"},
    {0, "debug", "use --stats FILE"},
    {0, "color", "output has no colours"},
    {0, "command_timeout", "use -u or --timeout"},
    {0, "conf", "there is no file of settings; see tbon-spawn(1) for the options"},
    {0, "connect_timeout", "use -t or --connect-timeout"},
    {0, "dshbak", "use -b"},
    {0, "errdir", "use --report, which has each host's stderr"},
    {0, "groupsconf", "set TBON_GROUPS; see tbon-topo(1)"},
    {0, "machinefile", "use --hostfile"},
    {0, "maxrc", "use -S"},
    {0, "nostdin", "stdin is sent only with --stdin"},
    {0, "options", "use --rsh 'ssh OPTIONS'"},
    {0, "pick", "name the hosts with -w"},
    {0, "quiet", "there is nothing more to leave out; send stderr to /dev/null"},
    {0, "regroup", "hosts are always shown by their names"},
    {0, "remote", "use -n N to run here"},
};

void foreign_refuse_letter(int letter)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (letter && options[i].letter == letter)
            cli_usage("-%c is pdsh's or clush's: %s", letter, options[i].advice);
}

void foreign_refuse_word(const char *word)
{
    if (!word || strncmp(word, "--", 2) != 0)
        return;
    size_t length = strcspn(word + 2, "=");
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *name = options[i].name;
        if (name && strlen(name) == length && strncmp(name, word + 2, length) == 0)
            cli_usage("--%s is clush's: %s", name, options[i].advice);
    }
}

/* Whether it is written as Keyword=value, and ssh knows the keyword. */
static bool is_ssh_setting(const char *text)
{
    if (!isupper((unsigned char)*text) || text[strcspn(text, "=/.")] != '=')
        return false;
    struct buffer check = {0};
    buffer_put_text(&check, "ssh -F none -G -o ");
    shell_quote(&check, text);
    buffer_put_text(&check, " host < /dev/null > /dev/null 2>&1");
    bool is_known = system(buffer_string(&check)) == 0; /* NOLINT(cert-env33-c) */
    buffer_free(&check);
    return is_known;
}

void foreign_refuse_value(int letter, const char *value)
{
    if (letter == 'o' && ((value[0] == '-' && value[1]) || is_ssh_setting(value)))
        cli_usage("-o names the file of the result; ssh's options go in --rsh 'ssh %s%s'",
                  *value == '-' ? "" : "-o ", value);
    if (letter == 'r' && *value == '-')
        cli_usage("-r takes a reducer, not '%s'; hosts are always shown by their names", value);
    if (letter != 'w')
        return;
    if (strcmp(value, "-") == 0)
        cli_usage("-w - is pdsh's or clush's: use --hostfile -");
    if (strcmp(value, "@*") == 0)
        cli_usage("@* is clush's: use -a");
    if (*value == '-' || strstr(value, ",-"))
        cli_usage("%s: a host name cannot start with '-'; to leave hosts out, use -x or a!b",
                  value);
}
