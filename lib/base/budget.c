/* Finding how much memory this process may use, and opening temporary files. */
#include "base/budget.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"

/* The least memory.max of this process's control group and those above it. */
static uint64_t cgroup_limit(void)
{
    struct buffer groups = {0}, path = {0}, text = {0};
    struct error unused;
    uint64_t least = UINT64_MAX;
    io_read_file("/proc/self/cgroup", 1 << 16, &groups, &unused);
    const char *line = strstr(buffer_string(&groups), "0::/"), *name = line ? line + 3 : "";
    for (size_t length = strcspn(name, "\n"); length; length--) {
        if (length > 1 && name[length] != '/' && name[length] != '\n')
            continue;
        path.length = text.length = 0;
        buffer_printf(&path, "/sys/fs/cgroup%.*s/memory.max", (int)length, name);
        io_read_file(buffer_string(&path), 64, &text, &unused);
        uint64_t limit = strtoull(buffer_string(&text), NULL, 10);
        least = limit ? MIN(least, limit) : least;
    }
    buffer_free(&groups);
    buffer_free(&path);
    buffer_free(&text);
    return least;
}

/* 0 if the text is no size. */
static size_t size_parse(const char *text)
{
    struct number number;
    if (number_parse(span_of(text), &number) < NUMBER_INT &&
        (number_parse_quantity(span_of(text), (struct number_style){.point = '.'}, &number) <
             NUMBER_INT ||
         number.unit != UNIT_BYTES))
        return 0;
    return !number.percent && number.real >= 1 && number.real < 0x1p62 ? (size_t)number.real : 0;
}

int memory_budget_check(struct error *error)
{
    const char *text = getenv("TBON_MEMORY");
    if (text && *text && !size_parse(text))
        return error_usage(error, "TBON_MEMORY takes a size such as 500M or 4G, not '%s'", text);
    return 0;
}

size_t memory_budget(void)
{
    static atomic_size_t budget;
    if (budget)
        return budget;
    const char *text = getenv("TBON_MEMORY");
    if (text && size_parse(text)) {
        budget = size_parse(text);
        return budget;
    }
    struct rlimit space, data;
    uint64_t least = cgroup_limit();
    least = MIN(least, (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
    if (getrlimit(RLIMIT_AS, &space) == 0 && getrlimit(RLIMIT_DATA, &data) == 0)
        least = MIN(least, MIN(space.rlim_cur, data.rlim_cur));
    budget = (size_t)(least / 4);
    return budget;
}

const char *io_temporary_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

int io_temporary(void)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/tbon-XXXXXX", io_temporary_directory());
    int fd = mkostemp(buffer_string(&path), O_CLOEXEC);
    if (fd >= 0)
        unlink(path.data);
    buffer_free(&path);
    return fd;
}
