/* Reads the CPU quota of cgroups of version 2 and of version 1, where they are usually mounted. */
#include "base/cgroup.h"

#include <math.h>

#include "base/io.h"

enum { FILE_BYTES_MAX = 65536 };

static void file_put(const char *directory, const char *name, struct buffer *out)
{
    struct buffer path = {0};
    struct error ignored;
    buffer_printf(&path, "%s/%s", directory, name);
    io_read_file(buffer_string(&path), FILE_BYTES_MAX, out, &ignored);
    buffer_free(&path);
}

/* Both versions give a quota and then a period. Without a limit the quota is max, or -1. */
static double directory_quota(const char *directory, bool is_unified)
{
    struct buffer text = {0};
    file_put(directory, is_unified ? "cpu.max" : "cpu.cfs_quota_us", &text);
    if (!is_unified)
        file_put(directory, "cpu.cfs_period_us", &text);
    char *rest = NULL;
    double quota = strtod(buffer_string(&text), &rest), period = strtod(rest, NULL);
    buffer_free(&text);
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

/* Every group above this one limits it too. In a container, only the top one may be there. */
static double hierarchy_quota(const char *group, bool is_unified)
{
    struct buffer directory = {0};
    buffer_put_text(&directory, is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    size_t top = directory.length;
    buffer_printf(&directory, "%s/", strcmp(group, "/") == 0 ? "" : group);
    double least = INFINITY;
    for (char *slash; (slash = strrchr(buffer_string(&directory) + top, '/'));) {
        directory.length = (size_t)(slash - directory.data);
        least = fmin(least, directory_quota(buffer_string(&directory), is_unified));
    }
    buffer_free(&directory);
    return least;
}

/* A line is NUMBER:CONTROLLERS:GROUP, and version 2 names no controllers. */
double cgroup_quota(void)
{
    struct buffer text = {0};
    file_put("/proc/self", "cgroup", &text);
    double least = INFINITY;
    char *rest = buffer_string(&text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool is_unified = line && !*controllers;
        for (char *name; line && (name = strsep(&controllers, ","));)
            if (is_unified || strcmp(name, "cpu") == 0)
                least = fmin(least, hierarchy_quota(line, is_unified));
    }
    buffer_free(&text);
    return least;
}
