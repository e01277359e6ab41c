/* What every program shares: its name, messages, exit status and the reading of options. */
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/io.h"
#include "base/threads.h"
#include "cli/progress.h"

enum { OPTION_HELP = 256, OPTION_VERSION, OPTIONS_MAX = 96 };

static const char *program_name = "tbon", *help_text = "";
static void (*failure_report)(const char *message);
static _Thread_local volatile sig_atomic_t writes_message;

static void memory_exhausted(void)
{
    cli_fail("out of memory");
}

/*
 * A reader that closes stdout, as head does, has all that it wants, so this is a success. A message
 * that no one reads is only lost: the result may be going elsewhere.
 */
static void reader_left(int signal_number)
{
    (void)signal_number;
    if (!writes_message)
        _exit(STATUS_COMPLETE);
}

void cli_start(const char *program, const char *help)
{
    program_name = program;
    help_text = help;
    memory_on_exhaustion(memory_exhausted);
    signal(SIGPIPE, reader_left);
    signal(SIGXFSZ, SIG_IGN);
    /* If SIGCHLD were inherited as ignored, a child's exit status would be lost. */
    signal(SIGCHLD, SIG_DFL);
    /* Keep files from taking a closed standard descriptor. It is read-only, so writes fail. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            exit(STATUS_FAILED);
}

int cli_finish(enum status status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("stdout: %s", strerror(errno));
    return (int)status;
}

/* Writes once, so that the messages of processes do not mix. Control characters become '?'. */
__attribute__((format(printf, 2, 0))) static void message_write(bool is_failure, const char *format,
                                                                va_list arguments)
{
    progress_clear();
    char line[4096];
    size_t used = (size_t)snprintf(line, sizeof line, "%s: ", program_name);
    vsnprintf(line + used, sizeof line - used, format, arguments);
    for (; line[used]; used++) {
        if (((unsigned char)line[used] < ' ' && line[used] != '\t') || line[used] == '\x7f')
            line[used] = '?';
        if (line[used] == '\xc2' && (line[used + 1] & 0xe0) == 0x80) /* U+0080 to U+009F */
            line[used] = line[used + 1] = '?';
    }
    line[used] = '\n';
    writes_message = true;
    io_write(STDERR_FILENO, line, used + 1);
    writes_message = false;
    void (*report)(const char *) = failure_report;
    if (!is_failure || !report)
        return;
    failure_report = NULL;
    line[used] = '\0';
    report(line);
}

void cli_on_failure(void (*report)(const char *message))
{
    failure_report = report;
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message_write(false, format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    signal(SIGPIPE, SIG_IGN);
    va_list arguments;
    va_start(arguments, format);
    message_write(true, format, arguments);
    va_end(arguments);
    exit(STATUS_FAILED);
}

void cli_usage(const char *format, ...)
{
    signal(SIGPIPE, SIG_IGN);
    va_list arguments;
    va_start(arguments, format);
    message_write(true, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_name);
    exit(STATUS_USAGE);
}

void cli_die(const struct error *error)
{
    if (error->usage)
        cli_usage("%s", error->text);
    cli_fail("%s", error->text);
}

int cli_option(int argc, char **argv, const char *letters, const struct option *options)
{
    struct option all[OPTIONS_MAX] = {{"help", no_argument, NULL, OPTION_HELP},
                                      {"version", no_argument, NULL, OPTION_VERSION},
                                      {"threads", required_argument, NULL, 'j'}};
    for (size_t i = 0; options[i].name && i + 4 < OPTIONS_MAX; i++)
        all[i + 3] = options[i];
    char all_letters[2 * OPTIONS_MAX];
    bool in_order = letters[0] == '+';
    snprintf(all_letters, sizeof all_letters, "%s:hj:%s", in_order ? "+" : "", letters + in_order);
    for (;;) {
        int option = getopt_long(argc, argv, all_letters, all, NULL);
        switch (option) {
        case 'h':
        case OPTION_HELP:
            fputs(help_text, stdout);
            exit(cli_finish(STATUS_COMPLETE));
        case OPTION_VERSION:
            printf("%s (tbon) %s\n", program_name, TBON_VERSION);
            exit(cli_finish(STATUS_COMPLETE));
        case 'j':
            threads_set_count((unsigned)cli_integer("-j", optarg, 1, THREADS_MAX));
            break;
        case ':':
            cli_usage("%s needs a value", argv[optind - 1]);
        case '?':
            if (optopt > 0 && optopt < OPTION_HELP && strncmp(argv[optind - 1], "--", 2) != 0)
                cli_usage("unknown option -%c", optopt);
            cli_usage("unknown option %s", argv[optind - 1]);
        default:
            return option;
        }
    }
}

int64_t cli_integer(const char *option, const char *text, int64_t min, int64_t max)
{
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || errno || value < min || value > max)
        cli_usage("%s takes a whole number from %lld to %lld, not '%s'", option, (long long)min,
                  (long long)max, text);
    return value;
}

double cli_number(const char *option, const char *text, double min, double max)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        cli_usage("%s takes a number, not '%s'", option, text);
    if (value < min || value > max)
        cli_usage("%s must be at %s %g, not %s", option, value < min ? "least" : "most",
                  value < min ? min : max, text);
    return value;
}

double cli_duration(const char *option, const char *text)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
    char *end = NULL;
    double value = strtod(text, &end);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (end != text && value >= 0 && value < 1e9 && strcmp(end, units[i].name) == 0)
            return value * units[i].seconds;
    cli_usage("%s takes a time such as 30, 200ms or 5m, not '%s'", option, text);
}

unsigned cli_choice(const char *option, const char *text, const char *const *choices)
{
    struct buffer list = {0};
    for (unsigned i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    for (unsigned i = 0; choices[i]; i++)
        buffer_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    struct error error;
    error_describe(&error, true, "%s takes %s, not '%s'", option, buffer_string(&list), text);
    buffer_free(&list);
    cli_die(&error);
}
