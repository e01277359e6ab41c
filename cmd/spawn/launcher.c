/* From options and the environment to the settings with which hosts are reached. */
#include "cmd/spawn/launcher.h"

#include "launch/slurm.h"

struct settings launcher_defaults(void)
{
    static char none[] = "";
    return (struct settings){
        .heartbeat = 2.5, .grace = 60, .connect_timeout = 20, .rsh = none, .user = none};
}

static double positive_duration(const char *option, const char *text)
{
    double seconds = cli_duration(option, text);
    if (seconds < 0.001)
        cli_usage("%s must be at least 1ms", option);
    return seconds;
}

static char *user_check(char *user)
{
    struct error error;
    /* In a directory of several domains, a user's name has its domain after an @. */
    struct buffer whole = {0};
    buffer_printf(&whole, "%s@host", user);
    if (hostlist_check_name(buffer_span(&whole), &error) < 0)
        cli_usage("-l: '%s' is not a user's name", user);
    buffer_free(&whole);
    return user;
}

const char *launcher_option(struct settings *settings, int option)
{
    switch (option) {
    case 'l':
        settings->user = user_check(optarg);
        return "-l";
    case OPTION_RSH:
        settings->rsh = optarg;
        return "--rsh";
    case OPTION_LAUNCHER:
        settings->slurm = strcmp(optarg, "slurm") == 0;
        if (!settings->slurm && strcmp(optarg, "ssh") != 0)
            cli_usage("--launcher takes ssh or slurm, not '%s'", optarg);
        return "--launcher";
    case OPTION_CONNECT_TIMEOUT:
        settings->connect_timeout = positive_duration("--connect-timeout", optarg);
        return "--connect-timeout";
    case OPTION_HEARTBEAT:
        settings->heartbeat = positive_duration("--heartbeat", optarg);
        return "--heartbeat";
    case OPTION_GRACE:
        settings->grace = cli_duration("--grace", optarg);
        return "--grace";
    default:
        return NULL;
    }
}

const char *launcher_check(const struct settings *settings)
{
    static struct buffer hosts;
    if (settings->slurm && hosts.length == 0)
        slurm_hosts(&hosts);
    const char *allocation = hosts.length ? buffer_string(&hosts) : NULL;
    if (settings->slurm && (*settings->rsh || *settings->user))
        cli_usage("--launcher slurm does not go with --rsh or -l");
    if (settings->slurm && !allocation)
        cli_usage("--launcher slurm needs an allocation: run it inside salloc or sbatch");
    return allocation;
}
