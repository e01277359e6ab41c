/* Chooses a process's part in the rounds, from its options and the environment. */
#include "cli/rounds.h"

#include "cli/progress.h"

void rounds_check_usage(const struct tables *tables, size_t path_count)
{
    if (getenv("TBON_LOOP") && (path_count == 0 || tables->output_path || tables->format_name))
        cli_usage("under --loop, stdin and stdout are the tree's: name a FILE of data, and give "
                  "no -o or --to");
}

/* A tree needs every round. With -o or --to, or on a terminal, only the result is wanted. */
static void output_open(struct rounds *rounds, struct tables *tables)
{
    rounds->writer = tables_writer(tables);
    rounds->writes_reports =
        !tables->output_path && !tables->format_name && writer_keeps_state(rounds->writer);
}

bool rounds_run(struct rounds *rounds, struct tables *tables)
{
    const char *loop = getenv("TBON_LOOP"), *rank = getenv("TBON_RANK");
    struct error error;
    output_open(rounds, tables);
    if ((loop ? rounds_leaf : rounds_alone)(rounds, &error) < 0)
        cli_die(&error);
    progress_clear();
    return !loop || !rank || strtoull(rank, NULL, 10) == rounds->low_rank;
}

void rounds_run_reducer(struct rounds *rounds, struct tables *tables, char *const *paths,
                        size_t path_count)
{
    struct consumer consumer = rounds_reducer(rounds);
    output_open(rounds, tables);
    tables_read_aside(tables, paths, path_count, &consumer);
    if (!rounds->finished && !rounds->writes_reports)
        cli_fail("the input ended before the %s were final", rounds->algorithm->result_name);
}
