/* tbon-query: SQL over files and commands, here or on every host of a tree. */
#include <stdio.h>
#include <unistd.h>

#include "cli/role.h"
#include "cmd/query/request.h"
#include "cmd/query/runner.h"
#include "cmd/spawn/where.h"

static const char help[] =
    "usage: tbon-query [WHERE] [OPTION...] SQL\n"
    "Answer SQL over files and commands: on the hosts of WHERE, or else here.\n\n"
    "  SELECT [DISTINCT] ... FROM SOURCE [[LEFT] JOIN local('FILE') ON ... | USING (...)]\n"
    "  [WHERE ...] [GROUP BY ...] [HAVING ...] [QUALIFY ...] [ORDER BY ...] [LIMIT N]\n"
    "  SOURCE is 'PATH OR GLOB', sh('COMMAND'), stdin or (SELECT ...)\n\n" WHERE_HELP
    "As in tbon-spawn, --via SOCK asks a held tree, and these say how the hosts are run:\n"
    "  (--timeout --at-once --max-failures --ok-exit --shell --sudo --failed --stats)\n"
    "Options:\n"
    "  --explain           print the pipeline, and do not run it\n"
    "  --watch TIME        ask again so often, on the same connections\n" INPUT_HELP OUTPUT_HELP
    "\n"
    "example: tbon-query -a \"SELECT _host, Mounted_on FROM sh('df -h') WHERE Avail < 10G\"\n";

int main(int argc, char **argv)
{
    cli_start("tbon-query", help);
    static struct query_request request;
    request.tables.text_by_default = true;
    role_start(&request.tables, ROLE_WRITER);
    request_read(&request, argc, argv);
    struct pipeline pipeline = request_plan(&request);
    enum status status = STATUS_COMPLETE;
    for (size_t i = 0; request.explains && i < pipeline.count; i++)
        printf("%s%s\n", buffer_string(&pipeline.commands[i]), i + 1 < pipeline.count ? " |" : "");
    if (!request.explains && !request.watch_seconds)
        status = pipeline_run(&pipeline, STDOUT_FILENO, STDERR_FILENO);
    pipeline_free(&pipeline);
    if (!request.explains && request.watch_seconds)
        request_watch(&request);
    return cli_finish(status);
}
