/* Compares what is worked out about names with what ssh -G says, over seeded configurations. */
#include "launch/ssh_config.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/hash.h"
#include "check.h"

enum { HOST_COUNT = 8 };

static uint64_t seed;

static unsigned below(size_t bound)
{
    return (unsigned)random_below(&seed, bound);
}

#define ANY(list) (list)[below(COUNT_OF(list))]

/* Values are few, so that one often equals another by chance. The odd ones come last. */
static void setting_write(FILE *file, size_t field, bool may_be_odd)
{
    static const char *const keywords[] = {"HostName ", "user=", "\tPort = ", "HostKeyAlias "};
    static const char *const values[][8] = {
        {"10.0.0.1", "10.0.0.2", "a.test", "::1", "n2", "%h.test", "10.1", "A.test"},
        {"ann", "bob", "cy", "root", "n1", "\"ann\"", "Ann", "bob # or not"},
        {"22", "23", "24", "25", "26", "022", "ssh", "+23"},
        {"k1", "k2", "k3", "k4", "K1", "'k2'", "%h", "none"}};
    fprintf(file, "%s%s\n", keywords[field], values[field][below(may_be_odd ? 8 : 4)]);
}

static void stranger_write(FILE *file)
{
    static const char *const heads[] = {"Host *",
                                        "Host n?",
                                        "Host n* !n3",
                                        "Host n1,n2",
                                        "Host N4",
                                        "Host n5 other",
                                        "Host 10.*",
                                        "Host a.test",
                                        "Match final all",
                                        "Match user ann",
                                        "Match host 10.0.0.2",
                                        "Match originalhost n6",
                                        "Match exec false",
                                        "Match final host n*"};
    fprintf(file, "%s\n", ANY(heads));
    for (unsigned count = 1 + below(2); count > 0; count--)
        setting_write(file, below(4), true);
}

static void block_write(FILE *file, unsigned host, unsigned fields)
{
    static const char *const extras[] = {"ProxyJump j1", "ProxyJump j2", "ControlPersist 5",
                                         "IdentityFile k", "# Host *"};
    fprintf(file, below(4) ? "Host n%u\n" : "host=n%u n%u.test\n", host, host);
    for (size_t field = 0; field < 4; field++)
        if (fields >> field & 1 || !below(30))
            setting_write(file, field, !below(8));
    if (!below(8))
        fprintf(file, "%s\n", ANY(extras));
    if (!below(20))
        fprintf(file, "Include %s/extra\n", getenv("PWD"));
}

static void files_write(void)
{
    FILE *top = fopen("config", "w"), *inner = fopen("inner", "w"), *extra = fopen("extra", "w");
    CHECK(top && inner && extra, "cannot write here");
    stranger_write(extra);
    unsigned fields = below(16), inner_count = below(2) ? below(HOST_COUNT) : 0;
    for (unsigned count = below(3); count > 0; count--)
        stranger_write(top);
    fprintf(top, "%sInclude %s/inner\n", below(3) ? "Host *\n" : "", getenv("PWD"));
    for (unsigned host = 0; host < HOST_COUNT; host++) {
        FILE *file = host < inner_count ? inner : top;
        if (!below(10))
            stranger_write(file);
        block_write(file, host, fields);
    }
    for (unsigned count = below(3); count > 0; count--)
        stranger_write(top);
    CHECK(!fclose(top) && !fclose(inner) && !fclose(extra), "cannot write here");
}

static void host_check(const char *command, const char *host)
{
    static const char *const names[SSH_FIELD_COUNT] = {
        "hostname",  "user",         "port",           "hostkeyalias",
        "proxyjump", "proxycommand", "controlpersist", "canonicalizehostname"};
    struct ssh_target target = {0};
    struct buffer line = {0}, truth = {0};
    CHECK(ssh_config_resolve(host, &target), "%s has no answer", host);
    buffer_printf(&line, "exec %s -T -G %s", command, host);
    buffer_put_u8(&truth, '\n');
    command_output_put(buffer_string(&line), &truth);
    for (size_t i = 0; i < SSH_FIELD_COUNT; i++) {
        const struct buffer *value = &target.fields[i];
        line.length = 0;
        buffer_printf(&line, "\n%s %s%s", names[i], value->data, value->length ? "\n" : "");
        bool found = strstr(buffer_string(&truth), buffer_string(&line));
        CHECK(found == (value->length > 0), "%s: %s '%s' under %s", host, names[i], value->data,
              command);
    }
    ssh_target_free(&target);
    buffer_free(&line);
    buffer_free(&truth);
}

static void trial(void)
{
    static const char *const options[] = {
        "", "", "", "", " -l ann", " -p 23", " -oHostKeyAlias=k1"};
    char command[64], hosts[HOST_COUNT][16];
    files_write();
    snprintf(command, sizeof command, "ssh -F config%s", ANY(options));
    for (unsigned i = 0, first = below(HOST_COUNT); i < HOST_COUNT; i++)
        snprintf(hosts[i], sizeof hosts[i], "%sn%u", below(12) ? "" : "bob@",
                 (first + 3 * i) % HOST_COUNT);
    CHECK(ssh_config_load(command, hosts[0]), "ssh is not OpenSSH");
    for (unsigned i = 0, count = below(HOST_COUNT); i < count; i++)
        ssh_config_expect(hosts[i]);
    for (unsigned i = 0; i < HOST_COUNT; i++)
        host_check(command, hosts[i]);
}

/* A process loads one configuration, so each trial has its own. */
int main(int argc, char **argv)
{
    CHECK(argc == 3, "usage: ssh_config FIRST_SEED END_SEED");
    for (seed = strtoul(argv[1], NULL, 10); seed < strtoul(argv[2], NULL, 10); seed++) {
        int status = 0;
        if (fork() == 0) {
            trial();
            return 0;
        }
        CHECK(wait(&status) > 0 && status == 0, "seed %llu", (unsigned long long)seed);
    }
    return 0;
}
