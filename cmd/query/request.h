/* What tbon-query was asked to do. */
#pragma once

#include "cli/tables.h"
#include "query/pipeline.h"

/* The options that are passed on are shell text, each word after a blank. */
struct query_request {
    const char *sql;
    bool explains;
    double watch_seconds; /* 0 to ask once */
    bool is_held;         /* --via names a tree */
    struct buffer tree;   /* tbon-spawn's options that choose and reach hosts */
    struct buffer run;    /* those that belong to each run */
    struct buffer input, output, threads;
    struct tables tables;
    enum format format;
};

/* Both exit on failure. */
void request_read(struct query_request *request, int argc, char **argv);
/* Plans the query for this moment. */
struct pipeline request_plan(struct query_request *request);

/* Asks again and again, until a query fails or this process is ended. */
_Noreturn void request_watch(struct query_request *request);
