/* Routes. In a plan each is a line of fields between tabs, and an empty line is an unknown one. */
#include "launch/route.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/map.h"
#include "launch/shell.h"
#include "launch/ssh_config.h"

enum route_field {
    ROUTE_HOSTNAME,
    ROUTE_USER,
    ROUTE_PORT,
    ROUTE_KEY_ALIAS,
    ROUTE_PERSIST,
    ROUTE_ADDRESSES, /* each followed by a blank; empty if the root has none for the name */
    ROUTE_NETWORK,   /* the root's, if an address has a meaning only there */
    ROUTE_JUMP,
    ROUTE_COMMAND, /* the last, since it may hold tabs */
    ROUTE_FIELD_COUNT,
};

/* So many names are given to one getent. */
enum { LOOKUP_BATCH = 256 };
/* So many hosts of each subtree are looked at before the first login. */
enum { PREPARED_MAX = 64 };

static struct span route_field(const struct plan *plan, enum route_field field)
{
    struct span rest = plan_routes(plan, 0, 1);
    for (unsigned i = 0; rest.length; i++) {
        const char *tab = i < ROUTE_COMMAND ? memchr(rest.data, '\t', rest.length) : NULL;
        size_t length = tab ? (size_t)(tab - rest.data) : rest.length - 1;
        if (i == field)
            return (struct span){rest.data, length};
        rest = (struct span){rest.data + length + 1, rest.length - length - 1};
    }
    return span_of("");
}

void route_destination(const struct settings *settings, const struct plan *plan, size_t index,
                       struct buffer *out)
{
    struct buffer name = {0};
    const char *host = hostlist_get(plan->hosts, index, &name).data, *at = strrchr(host, '@');
    if (at)
        buffer_put(out, host, (size_t)(at + 1 - host));
    else if (*settings->user)
        buffer_printf(out, "%s@", settings->user);
    host = at ? at + 1 : host;
    /* ssh takes an IPv6 address without its brackets. */
    bool bracketed = *host == '[';
    buffer_put(out, host + bracketed, bracketed ? strcspn(host + 1, "]") : strlen(host));
    buffer_free(&name);
}

/* Names this boot of this machine, and the network namespace in it. */
static void network_put(struct buffer *out)
{
    static struct buffer name;
    struct stat space = {0};
    struct error ignored;
    if (!name.length && io_read_file("/proc/sys/kernel/random/boot_id", 64, &name, &ignored) == 0) {
        name.length = strcspn(buffer_string(&name), "\n");
        stat("/proc/self/ns/net", &space);
        buffer_printf(&name, ".%llu", (unsigned long long)space.st_ino);
    }
    buffer_put(out, name.data, name.length);
}

static bool is_address(const char *name)
{
    struct in_addr address;
    return strchr(name, ':') || inet_aton(name, &address);
}

static bool address_is_local(const char *address)
{
    static const char *const starts[] = {"127.", "0.", ":: ", "::1 ", "::ffff:127.", "localhost"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (strncmp(address, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool target_has_proxy(const struct ssh_target *target)
{
    return target->fields[SSH_PROXY_JUMP].length || target->fields[SSH_PROXY_COMMAND].length;
}

/*
 * Gives each name its addresses. A static program cannot use the system's name services, so getent
 * does. It writes nothing for a name that it lacks, so a known address goes between the names.
 */
static void addresses_find(struct map *names, size_t first, size_t end)
{
    static const char separator[] = "255.255.255.255";
    struct buffer command = {0}, answer = {0};
    buffer_put_text(&command, "PATH=$PATH:/usr/bin getent 2> /dev/null ahosts --");
    for (size_t i = first; i < end; i++) {
        buffer_printf(&command, " %s ", separator);
        shell_quote(&command, map_key(names, i).data);
    }
    command_output_put(buffer_string(&command), &answer);
    char *rest = NULL;
    size_t next = first;
    for (char *line = strtok_r(buffer_string(&answer), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        struct span address = {line, strcspn(line, " ")};
        if (!strstr(line, " STREAM"))
            continue;
        if (span_equal(address, span_of(separator)))
            next++;
        else if (next > first && next <= end)
            buffer_put(map_value(names, next - 1), address.data, address.length + 1);
    }
    buffer_free(&command);
    buffer_free(&answer);
}

static void route_put(const struct ssh_target *target, const struct map *names, struct buffer *out)
{
    const struct buffer *fields = target->fields;
    const char *hostname = fields[SSH_HOSTNAME].data;
    uint32_t number = map_find(names, span_of(hostname));
    buffer_printf(out, "%s\t%s\t%s\t%s\t%s\t", hostname, fields[SSH_USER].data,
                  fields[SSH_PORT].data, fields[SSH_KEY_ALIAS].data, fields[SSH_PERSIST].data);
    size_t start = out->length;
    if (is_address(hostname) || target_has_proxy(target))
        buffer_printf(out, "%s ", hostname);
    else if (number != MAP_ABSENT)
        buffer_put_text(out, buffer_string(map_value(names, number)));
    bool is_local = address_is_local(buffer_string(out) + start);
    buffer_put_u8(out, '\t');
    if (is_local) {
        buffer_put_u8(out, '@');
        network_put(out);
    }
    buffer_printf(out, "\t%s\t%s", fields[SSH_PROXY_JUMP].data, fields[SSH_PROXY_COMMAND].data);
}

/* The process ends after this, so nothing is freed. */
static void routes_write(const struct settings *settings, const struct plan *plan)
{
    size_t count = hostlist_count(plan->hosts);
    struct ssh_target *targets = memory_new(count, sizeof *targets);
    struct map names = {.value_size = sizeof(struct buffer)};
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++, text.length = 0) {
        route_destination(settings, plan, i, &text);
        if (!ssh_config_resolve(buffer_string(&text), &targets[i]))
            ssh_target_free(&targets[i]);
        else if (!is_address(targets[i].fields[SSH_HOSTNAME].data) &&
                 !target_has_proxy(&targets[i]))
            map_add(&names, buffer_span(&targets[i].fields[SSH_HOSTNAME]));
    }
    for (size_t first = 0; count > 1 && first < names.count; first += LOOKUP_BATCH)
        addresses_find(&names, first, MIN(first + LOOKUP_BATCH, names.count));
    for (size_t i = 0; i < count; i++) {
        if (targets[i].fields[SSH_HOSTNAME].length)
            route_put(&targets[i], &names, &text);
        buffer_put_u8(&text, '\n');
    }
    io_write(STDOUT_FILENO, text.data, text.length);
    _exit(0);
}

bool routes_are_needed(const struct plan *child)
{
    return hostlist_count(child->hosts) > 1 || ssh_config_may_persist();
}

void routes_prepare(const struct settings *settings, const struct plan *root)
{
    struct plan **children = plan_children(root);
    struct buffer destination = {0};
    for (struct plan **child = children; *child; child++) {
        size_t count = routes_are_needed(*child) ? hostlist_count((*child)->hosts) : 0;
        for (size_t i = 0; i < MIN(count, (size_t)PREPARED_MAX); i++, destination.length = 0) {
            route_destination(settings, *child, i, &destination);
            ssh_config_expect(buffer_string(&destination));
        }
        plan_free(*child);
    }
    buffer_free(&destination);
    free(children);
}

int routes_start(const struct settings *settings, const struct plan *plan, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot ask ssh about the hosts");
    pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        io_close_from(STDERR_FILENO);
        dup2(STDIN_FILENO, STDERR_FILENO);
        routes_write(settings, plan);
    }
    int status = pid < 0 ? error_errno(error, "cannot ask ssh about the hosts") : ends[0];
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    return status;
}

/* In a topology file, a name that the root does not know is one that only its parent knows. */
static bool route_is_the_relays(const struct plan *plan)
{
    struct buffer host = {0};
    plan_host(plan, &host);
    const char *at = strrchr(buffer_string(&host), '@');
    bool unknown = plan->kind == PLAN_SHAPE && route_field(plan, ROUTE_ADDRESSES).length == 0 &&
                   span_equal(route_field(plan, ROUTE_HOSTNAME), span_of(at ? at + 1 : host.data));
    buffer_free(&host);
    return unknown;
}

/* ssh -G leaves the tokens of a ProxyJump as they are, so one text may name many jump hosts. */
static bool jump_is_the_hosts_own(const struct plan *plan)
{
    struct span jump = route_field(plan, ROUTE_JUMP);
    for (size_t i = 0; i + 1 < jump.length; i++)
        if (jump.data[i] == '%' && !strchr("%r", jump.data[++i]))
            return true;
    return false;
}

bool route_is_open(const struct plan *relay, const struct plan *child)
{
    if (route_is_the_relays(child))
        return true;
    struct buffer here = {0};
    buffer_put_u8(&here, '@');
    network_put(&here);
    struct span network = route_field(child, ROUTE_NETWORK);
    bool same_network =
        !network.length || (here.length > 1 && span_equal(network, buffer_span(&here)));
    buffer_free(&here);
    return same_network && route_field(child, ROUTE_ADDRESSES).length &&
           !jump_is_the_hosts_own(child) &&
           span_equal(route_field(relay, ROUTE_JUMP), route_field(child, ROUTE_JUMP)) &&
           span_equal(route_field(relay, ROUTE_COMMAND), route_field(child, ROUTE_COMMAND));
}

bool route_persists(const struct plan *plan)
{
    struct span persist = route_field(plan, ROUTE_PERSIST);
    return persist.length && !span_equal(persist, span_of("no"));
}

/* Appends a blank and one word for sh. */
static void word_put(struct buffer *out, const char *before, struct span text, const char *after)
{
    struct buffer word = {0};
    buffer_printf(&word, "%s%.*s%s", before, (int)text.length, text.data, after);
    buffer_put_u8(out, ' ');
    shell_quote(out, buffer_string(&word));
    buffer_free(&word);
}

void route_put_checks(const struct settings *settings, const struct plan *plan, const char *ssh,
                      struct buffer *out)
{
    struct span hostname = route_field(plan, ROUTE_HOSTNAME);
    struct span addresses = route_field(plan, ROUTE_ADDRESSES);
    struct span command = route_field(plan, ROUTE_COMMAND);
    /* Where the root looked up no address, the name stands in the place of one. */
    bool looked_up = addresses.length && !span_equal(span_trim(addresses), hostname);
    if (command.length) {
        struct buffer destination = {0};
        route_destination(settings, plan, 0, &destination);
        buffer_printf(out, "%s -G", ssh);
        word_put(out, "", buffer_span(&destination), "");
        buffer_put_text(out, " < /dev/null 2> /dev/null | grep -qxF");
        word_put(out, "proxycommand ", command, "");
        buffer_free(&destination);
    } else if (looked_up) {
        buffer_put_text(out, "getent ahosts --");
        word_put(out, "", hostname, "");
        buffer_put_text(out, " | { read -r found _ && case");
        word_put(out, " ", addresses, "");
        buffer_put_text(out, " in *\" $found \"*) ;; *) false ;; esac; }");
    }
    if (command.length || looked_up)
        buffer_put_text(out, " || { echo " ROUTE_DIFFERS " >&2; exit 255; }; ");
}

void route_put_target(const struct plan *plan, struct buffer *out)
{
    word_put(out, "-oUser=\"", route_field(plan, ROUTE_USER), "\"");
    word_put(out, "-oPort=", route_field(plan, ROUTE_PORT), "");
    if (route_is_the_relays(plan))
        return;
    word_put(out, "-oHostName=", route_field(plan, ROUTE_HOSTNAME), "");
    if (route_field(plan, ROUTE_KEY_ALIAS).length)
        word_put(out, "-oHostKeyAlias=", route_field(plan, ROUTE_KEY_ALIAS), "");
    /* A shared connection that the relay has under this name may lead anywhere. */
    buffer_put_text(out, " -oCanonicalizeHostname=no -oControlPath=none");
}

void route_put_proxy(const struct plan *plan, struct buffer *out)
{
    if (!route_is_the_relays(plan) && !route_field(plan, ROUTE_COMMAND).length)
        buffer_put_text(out, " -oProxyCommand=none");
}
