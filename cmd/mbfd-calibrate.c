/* mbfd-calibrate: measure a task's load and the correction function. */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/answer.h"
#include "cli/progress.h"
#include "launch/measure.h"
#include "launch/shell.h"
#include "place/calibration.h"

static const char help[] =
    "usage: mbfd-calibrate [--copies N] [--repeat N] [--duration S] [OPTION...] -- COMMAND...\n"
    "Run COMMAND alone, then 2, 3, ... at once, and write its load and a correction table for\n"
    "mbfd-place --eta. A {} in COMMAND becomes the number of the copy, from 1.\n\n"
    "  --copies N          the most at once (default: until the node is full, at most 32)\n"
    "  --repeat N          runs of each count (default 3)\n"
    "  --duration S        stop the copies after so long, for a command that never ends\n"
    "  --stream-type TYPE  pal (default) or hd\n"
    "  --streams-each N    the input streams of one copy (default 1)\n"
    "  --processors N      what load 1 stands for (default: those that this process may use)\n"
    "  --force             measure even if the machine is not idle\n"
    "  -q                  keep COMMAND's words as words\n" OUTPUT_HELP
    "\nexample: mbfd-calibrate --duration 10 -o eta.csv -- ./detect-faces camera{}.mp4\n";

enum {
    OPTION_COPIES = OPTION_OWN,
    OPTION_REPEAT,
    OPTION_DURATION,
    OPTION_TYPE,
    OPTION_STREAMS,
    OPTION_PROCESSORS,
    OPTION_FORCE,
};

enum { COPIES_USUAL_MAX = 32, COPIES_MAX = 1024, REPEATS_MAX = 1000, REPEATS_USUAL = 3 };
enum { DIGITS_SHOWN = 4 };

/* Under this many seconds of processor time, starting the command is most of what is measured. */
#define CPU_TRUSTED_MIN 0.02
/*
 * The machine is not idle if others keep OTHERS_MAX processors busy, and that is OTHERS_SHARE_MAX
 * of them or a single copy waits for WAITED_MAX of its time. The kernel counts in ticks, so their
 * time must also reach OTHERS_SECONDS_MIN.
 */
#define OTHERS_MAX 0.3
#define OTHERS_SHARE_MAX 0.25
#define OTHERS_SECONDS_MIN 0.15
#define WAITED_MAX 0.2

struct request {
    struct tables tables;
    size_t copies, repeats, streams;
    double duration, processors;
    enum stream_type type;
    bool keeps_words, forces;
    struct buffer command;

    struct calibration calibration;
    struct measurement total, alone; /* the sums over all runs, and over those of one copy */
    size_t running, round;           /* for progress */
};

static void option_take(struct request *request, int option)
{
    if (option == OPTION_COPIES)
        request->copies = (size_t)cli_integer("--copies", optarg, 1, COPIES_MAX);
    else if (option == OPTION_REPEAT)
        request->repeats = (size_t)cli_integer("--repeat", optarg, 1, REPEATS_MAX);
    else if (option == OPTION_DURATION)
        request->duration = cli_duration("--duration", optarg);
    else if (option == OPTION_STREAMS)
        request->streams = (size_t)cli_integer("--streams-each", optarg, 1, CORRECTION_STREAMS_MAX);
    else if (option == OPTION_PROCESSORS)
        request->processors = cli_number("--processors", optarg, 0.001, 1e6);
    else if (option == OPTION_FORCE)
        request->forces = true;
    else if (option == 'q')
        request->keeps_words = true;
    else if (option != OPTION_TYPE)
        tables_option(&request->tables, option);
    else if (!stream_type_parse(optarg, strlen(optarg), &request->type) ||
             request->type == STREAM_NIL)
        cli_usage("--stream-type takes pal or hd, not '%s'", optarg);
}

static void options_read(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"copies", required_argument, NULL, OPTION_COPIES},
        {"repeat", required_argument, NULL, OPTION_REPEAT},
        {"duration", required_argument, NULL, OPTION_DURATION},
        {"stream-type", required_argument, NULL, OPTION_TYPE},
        {"streams-each", required_argument, NULL, OPTION_STREAMS},
        {"processors", required_argument, NULL, OPTION_PROCESSORS},
        {"force", no_argument, NULL, OPTION_FORCE},
        OUTPUT_OPTIONS,
        {0}};
    for (int option; (option = cli_option(argc, argv, "+q" OUTPUT_LETTERS, options)) != -1;)
        option_take(request, option);
    if (optind == argc)
        cli_usage("name the COMMAND to measure");
    if (request->duration <= 0)
        cli_usage("--duration must be over 0");
    if (request->copies * request->streams > CORRECTION_STREAMS_MAX)
        cli_usage("a correction table has at most %d streams", CORRECTION_STREAMS_MAX);
    for (int i = optind; i < argc; i++) {
        buffer_put_text(&request->command, i > optind ? " " : "");
        (request->keeps_words ? shell_quote : buffer_put_text)(&request->command, argv[i]);
    }
}

static double processors_allowed(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return (double)sysconf(_SC_NPROCESSORS_ONLN);
    return CPU_COUNT(&allowed);
}

static void run_show(void *context)
{
    const struct request *request = context;
    progress_show("%zu at once, round %zu of %zu", request->running, request->round + 1,
                  request->repeats);
}

/* False, with a message, if the run gave no measurement. */
static bool copies_run(struct request *request, size_t count, struct measurement *measured)
{
    char **commands = memory_new(count, sizeof *commands);
    for (size_t copy = 0; copy < count; copy++) {
        char number[24];
        struct buffer command = {0};
        snprintf(number, sizeof number, "%zu", copy + 1);
        measure_command_fill(&command, buffer_string(&request->command), number);
        commands[copy] = buffer_string(&command);
    }
    request->running = count;
    run_show(request);
    struct error error;
    int status = measure_run(&(struct trial){commands, count, request->duration, run_show, request},
                             measured, &error);
    for (size_t copy = 0; copy < count; copy++)
        free(commands[copy]);
    free(commands);
    if (status == 0 &&
        (measured->outcome == MEASURED_WHOLE || measured->outcome == MEASURED_STOPPED))
        return true;
    progress_clear();
    if (status < 0)
        cli_warn("%s", error.text);
    else if (measured->outcome == MEASURED_FAILED)
        cli_warn("with %zu at once, the command exited with %d", count, measured->status);
    else
        cli_warn("interrupted with %zu at once", count);
    return false;
}

static void disturbance_add(struct request *request, size_t copies,
                            const struct measurement *measured)
{
    request->total.wall += measured->wall;
    request->total.others += measured->others;
    request->alone.wall += copies == 1 ? measured->wall : 0;
    request->alone.waited += copies == 1 ? measured->waited : 0;
}

static void idleness_check(const struct request *request)
{
    const struct measurement *total = &request->total, *alone = &request->alone;
    if (request->forces || total->others < fmax(OTHERS_SECONDS_MIN, OTHERS_MAX * total->wall) ||
        (total->others < OTHERS_SHARE_MAX * processors_allowed() * total->wall &&
         alone->waited < WAITED_MAX * alone->wall))
        return;
    progress_clear();
    cli_fail(
        "the machine is not idle: other processes kept %.2g of its %g processors busy, so loads "
        "would measure too low; stop them, or choose idle processors with taskset; --force "
        "measures anyway",
        total->others / total->wall, processors_allowed());
}

/*
 * Each round runs every count of copies, so that drift in the machine is not taken for contention.
 * The first round finds the largest count. Returns whether all runs succeeded.
 */
static bool rounds_run(struct request *request)
{
    struct calibration *calibration = &request->calibration;
    size_t most = request->copies
                      ? request->copies
                      : MIN(COPIES_USUAL_MAX, CORRECTION_STREAMS_MAX / request->streams);
    bool whole = true;
    for (; request->round < request->repeats; request->round++)
        for (size_t count = 1; count <= most; count++) {
            struct measurement measured;
            if (!copies_run(request, count, &measured)) {
                if (measured.outcome == MEASURED_INTERRUPTED)
                    return false;
                whole = false;
                most = count - 1;
                break;
            }
            calibration_add(calibration, count, measured.cpu, measured.wall,
                            measured.outcome == MEASURED_STOPPED);
            disturbance_add(request, count, &measured);
            idleness_check(request);
            if (!request->copies && request->round == 0 && count > 1 &&
                calibration_is_full(calibration, count))
                most = count;
        }
    return whole;
}

static void doubts_tell(const struct calibration *calibration, const struct calibration_row *rows)
{
    if (calibration->levels->cpu.mean < CPU_TRUSTED_MIN)
        cli_warn("a run takes only %.2g s of processor time, which is too little to measure well",
                 calibration->levels->cpu.mean);
    for (size_t i = 1; i < calibration->count; i++)
        if (rows[i].starved) {
            cli_warn("with %zu at once the copies had to wait for processors, so the factors from "
                     "there on may be too low",
                     i + 1);
            return;
        }
}

static void table_write(struct request *request)
{
    static const struct field fields[] = {
        {"type", COLUMN_TEXT},  {"streams", COLUMN_INT},    {"factor", COLUMN_FLOAT},
        {"copies", COLUMN_INT}, {"measured", COLUMN_FLOAT}, {"measured_sd", COLUMN_FLOAT},
        {"use", COLUMN_FLOAT},  {"load", COLUMN_FLOAT},     {"load_sd", COLUMN_FLOAT},
        {"runs", COLUMN_INT},   {"host", COLUMN_TEXT}};
    char own_name[256] = "";
    const char *host = getenv("TBON_HOST");
    if (!host && gethostname(own_name, sizeof own_name - 1) < 0)
        host = "localhost";
    const struct calibration *calibration = &request->calibration;
    struct calibration_row *rows = calibration_rows(calibration);
    doubts_tell(calibration, rows);
    struct builder *table = builder_new(&(struct table){"correction", COUNT_OF(fields), fields});
    for (size_t i = 0; i < calibration->count; i++) {
        double values[] = {(double)((i + 1) * request->streams),
                           rows[i].factor,
                           (double)(i + 1),
                           rows[i].measured,
                           rows[i].measured_sd,
                           rows[i].use,
                           rows->use,
                           rows->use_sd,
                           calibration->levels[i].use.count};
        builder_text(table, 0, span_of(stream_type_names[request->type]));
        for (size_t column = 0; column < COUNT_OF(values); column++)
            answer_number(table, column + 1, digits_keep(values[column], DIGITS_SHOWN));
        builder_text(table, COUNT_OF(values) + 1, span_of(host ? host : own_name));
    }
    answer_write(&request->tables, table);
    free(rows);
}

int main(int argc, char **argv)
{
    cli_start("mbfd-calibrate", help);
    struct request request = {.repeats = REPEATS_USUAL,
                              .streams = 1,
                              .duration = INFINITY,
                              .processors = processors_allowed()};
    options_read(&request, argc, argv);
    /* Open the output now, so that an unwritable file is reported before the runs. */
    tables_writer(&request.tables);
    request.calibration.processors = request.processors;
    bool whole = rounds_run(&request);
    progress_clear();
    if (request.calibration.count == 0)
        cli_fail("nothing was measured");
    table_write(&request);
    free(request.calibration.levels);
    buffer_free(&request.command);
    return tables_finish(&request.tables, whole ? STATUS_COMPLETE : STATUS_PARTIAL);
}
