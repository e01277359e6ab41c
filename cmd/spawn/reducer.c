/*
 * Judging a reducer by its command. Our own programs are run here with TBON_LEVEL=check, which
 * makes them stop once they have read their options; filters of text are tried on made-up rows.
 */
#include "cmd/spawn/reducer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/cli.h"
#include "launch/copy.h"
#include "table/column_names.h"
#include "table/columns.h"

static const char *const reducers[] = {"tbon-reduce", "peaks-merge", "tbon-kmeans"};

/* Takes a word as sh would. False if its meaning depends on the host, or it is other syntax. */
static bool word_take(const char **rest, struct buffer *word)
{
    const char *at = *rest;
    for (char quote = 0; quote || !strchr(" \t|", *at); at++) {
        if (quote == '"' && *at == '\\' && at[1] && strchr("$\"\\", at[1])) {
            buffer_put_u8(word, (uint8_t) * ++at);
            continue;
        }
        if (*at == '\0' || (quote != '\'' && strchr(quote ? "$`\\" : "$`\\*?[{~#<>();&\n", *at)))
            return false;
        if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            buffer_put_u8(word, (uint8_t)*at);
    }
    *rest = at;
    return true;
}

/* Takes the words of a pipeline's stage, up to its bar. False if any is not plain. */
static bool stage_take(const char **rest, struct column_list *words)
{
    struct buffer word = {0};
    bool is_plain = true;
    while (is_plain && *(*rest += strspn(*rest, " \t")) && **rest != '|') {
        word.length = 0;
        is_plain = word_take(rest, &word);
        column_list_add(words, span_of(buffer_string(&word)));
    }
    buffer_free(&word);
    return is_plain && words->count;
}

static bool is_our_reducer(const struct column_list *words)
{
    const char *name = words->names[words->count > 1 && strcmp(words->names[0], "tbon") == 0];
    for (size_t i = 0; i < COUNT_OF(reducers); i++)
        if (strcmp(name, reducers[i]) == 0)
            return true;
    return false;
}

static _Noreturn void check_exec(char *const *words, int messages)
{
    int null = open("/dev/null", O_RDWR);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
        dup2(messages, STDERR_FILENO) >= 0 && setenv("TBON_LEVEL", "check", 1) == 0)
        execv(copy_path(), words);
    _exit(STATUS_FAILED);
}

/* Only wrong usage counts: any other failure may be peculiar to this machine. */
static void stage_check(char *const *words)
{
    int ends[2], status = 0;
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        cli_fail("cannot check the reducer: %s", strerror(errno));
    if (pid == 0)
        check_exec(words, ends[1]);
    close(ends[1]);
    waitpid(pid, &status, 0);
    char message[4096] = "";
    bool has_message = read(ends[0], message, sizeof message - 1) > 0;
    close(ends[0]);
    if (has_message && WIFEXITED(status) && WEXITSTATUS(status) == STATUS_USAGE)
        cli_usage("-r: %.*s", (int)strcspn(message, "\n"), message);
}

void reducer_check(const char *command)
{
    for (bool goes_on = true; goes_on;) {
        struct column_list words = {0};
        goes_on = stage_take(&command, &words);
        if (goes_on && is_our_reducer(&words))
            stage_check(words.names);
        column_list_free(&words);
        goes_on = goes_on && *command++ == '|';
    }
}

/* An empty result cannot be tried again, and this is what a search for repeats on each leaf gives.
 */
static bool seeks_repeats(const char *reducer)
{
    for (const char *at = reducer; (at = strstr(at, "uniq -")); at++) {
        size_t length = strcspn(at, "|;&\n");
        for (const char *dash = at; (dash = strstr(dash + 1, " -")) && dash < at + length;)
            if (strcspn(dash + 1, "dD") < strcspn(dash + 1, " |;&\n") &&
                (dash[2] != '-' || strstr(dash, "repeated")))
                return true;
    }
    return false;
}

/* Counts of 1 from every leaf pass each trial, though counting counts is never right. */
static bool ends_by_counting(const char *reducer)
{
    const char *bar = strrchr(reducer, '|'), *stage = bar ? bar + 1 : reducer;
    stage += strspn(stage, " ");
    return strncmp(stage, "wc -", 4) == 0 && !strpbrk(stage, ";&)`'\"\n");
}

/* Whether awk's print is followed, within its statement, by a redirection. */
static bool prints_elsewhere(const char *program)
{
    for (const char *at = program; (at = strstr(at, "print")); at++)
        if (strcspn(at, ">|") < strcspn(at, ";}\n"))
            return true;
    return false;
}

/* Whether a stage can do nothing but write to its stdout. */
static bool stage_is_harmless(const struct column_list *words)
{
    static const char *const awks[] = {"awk", "gawk", "mawk", NULL};
    static const char *const filters[] = {"sort", "uniq", "cut", "tr", "head", "grep", NULL};
    const char *name = words->names[0];
    bool is_awk = name_is_one_of(name, awks), is_harmless = is_awk || name_is_one_of(name, filters);
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->names[i];
        if (is_awk)
            is_harmless &= (*word != '-' || word[1] == 'F' || word[1] == 'v') &&
                           !strstr(word, "system") && !strstr(word, "getline") &&
                           !strchr(word, '@') && !prints_elsewhere(word);
        else if (strcmp(name, "sort") == 0)
            is_harmless &= *word != '-' || !strchr(word, 'o');
        else if (strcmp(name, "uniq") == 0)
            is_harmless &= *word == '-' && word[1];
    }
    return is_harmless;
}

static bool command_is_harmless(const char *command)
{
    for (;; command++) {
        struct column_list words = {0};
        bool is_harmless = stage_take(&command, &words) && stage_is_harmless(&words);
        column_list_free(&words);
        if (!is_harmless || !*command)
            return is_harmless;
    }
}

/* 1 if the command writes anything for so many rows of that number, 0 if not, or -1 if it fails. */
static int probe_run(const char *command, unsigned number, size_t copies)
{
    enum { FIELDS = 6, PATIENCE_SECONDS = 5 };
    struct buffer rows = {0};
    for (const char *delimiter = " ,\t"; *delimiter; delimiter++)
        for (size_t i = 0; i < copies * FIELDS; i++)
            buffer_printf(&rows, "%u%c", number + (*delimiter == '\t'),
                          (i + 1) % FIELDS ? *delimiter : '\n');
    int in = memfd_create("probe", MFD_CLOEXEC), out = memfd_create("probe", MFD_CLOEXEC);
    bool is_ready = in >= 0 && out >= 0 && io_write(in, rows.data, rows.length) == 0 &&
                    lseek(in, 0, SEEK_SET) == 0;
    pid_t pid = is_ready ? fork() : -1;
    if (pid == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(PATIENCE_SECONDS);
        if (setpgid(0, 0) == 0 && dup2(in, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
            dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) >= 0)
            execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(STATUS_FAILED);
    }
    int status = -1;
    while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != -1 && WIFSIGNALED(status))
        kill(-pid, SIGKILL);
    int wrote = status == 0 ? lseek(out, 0, SEEK_END) > 0 : -1;
    close(in);
    close(out);
    buffer_free(&rows);
    return wrote;
}

/*
 * A threshold on totals drops rows at the leaves, so no result shows it. But a reducer that makes
 * nothing of a row must make nothing of many copies of it, and the other way round.
 */
static bool has_threshold(const char *command)
{
    enum { COPIES = 2048, NUMBER_MAX = 1 << 30 };
    if (!strstr(command, "awk") || !command_is_harmless(command))
        return false;
    for (uint64_t number = 1; number < NUMBER_MAX; number *= COPIES / 2) {
        int one = probe_run(command, (unsigned)number, 1);
        int many = one < 0 ? -1 : probe_run(command, (unsigned)number, COPIES);
        if (one || many)
            return many >= 0 && one != many;
    }
    return false;
}

bool reducer_is_known_wrong(const char *command, bool result_is_empty)
{
    static char *probed;
    static bool probe_refutes;
    if (!probed || strcmp(probed, command) != 0) {
        free(probed);
        probed = memory_string(command);
        probe_refutes = has_threshold(command);
    }
    return probe_refutes || (result_is_empty ? seeks_repeats(command) : ends_by_counting(command));
}
