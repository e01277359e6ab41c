/* The multi-call program: runs the program that it is named after, or that its first word names. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "launch/copy.h"

#define PROGRAM(name, entry) int entry(int argc, char **argv);
#include "programs.def"
#undef PROGRAM

static const struct program {
    const char *name;
    int (*entry)(int argc, char **argv);
} programs[] = {
#define PROGRAM(name, entry) {name, entry},
#include "programs.def"
#undef PROGRAM
    {NULL, NULL},
};

static const struct program *program_find(const char *path)
{
    const char *slash = strrchr(path, '/');
    for (const struct program *program = programs; program->name; program++)
        if (strcmp(program->name, slash ? slash + 1 : path) == 0)
            return program;
    return NULL;
}

static const char help[] = "usage: tbon PROGRAM [ARGUMENT...]\n"
                           "Run one of the toolchain's programs; tbon(7) is a tour of them.\n\n"
                           "  --list   print their names\n"
                           "  --link   give this file each of those names, in its own directory\n\n"
                           "example: tbon meanshift -b 50 points.csv\n";

static void programs_link(void)
{
    if (chdir(copy_directory()) != 0)
        cli_fail("%s: %s", copy_directory(), strerror(errno));
    for (const struct program *program = programs; program->name; program++)
        if (symlink("tbon", program->name) != 0 && errno != EEXIST)
            cli_fail("%s/%s: %s", copy_directory(), program->name, strerror(errno));
}

int main(int argc, char **argv)
{
    for (int skip = 0; skip < 2 && skip < argc; skip++) {
        const struct program *program = program_find(argv[skip]);
        if (program)
            return program->entry(argc - skip, argv + skip);
    }
    static const struct option options[] = {
        {"list", no_argument, NULL, 'l'}, {"link", no_argument, NULL, 'L'}, {0}};
    cli_start("tbon", help);
    int option = cli_option(argc, argv, "", options);
    if (option == 'L') {
        programs_link();
        return STATUS_COMPLETE;
    }
    if (option != 'l') {
        if (optind < argc)
            cli_usage("there is no program called %s", argv[optind]);
        cli_usage("name a program");
    }
    for (const struct program *program = programs; program->name; program++)
        puts(program->name);
    return cli_finish(STATUS_COMPLETE);
}
