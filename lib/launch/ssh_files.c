/* Scans ssh's configuration. A line that is not understood can only tell more names apart. */
#include "launch/ssh_files.h"

#include <arpa/inet.h>
#include <ctype.h>

#include "base/io.h"

enum { CONFIG_BYTES_MAX = 64 << 20 };

#define BLANKS " \t\r"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"

const char *const ssh_field_names[SSH_FIELD_COUNT] = {
    "hostname",  "user",         "port",           "hostkeyalias",
    "proxyjump", "proxycommand", "controlpersist", "canonicalizehostname"};

struct literal {
    size_t mention_count;
    struct ssh_block *block;
};

struct scan {
    struct ssh_files *files;
    uint32_t run;            /* numbers the stretches that hold nothing but blocks */
    struct ssh_block *block; /* the one being read, or NULL */
    struct buffer shape;     /* its lines, without the values that are its own */
};

static char *lowered(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

static bool is_made_of(const char *text, const char *letters)
{
    return *text && text[strspn(text, letters)] == '\0';
}

bool ssh_rewrites_hostname(const char *name)
{
    struct in6_addr address;
    struct in_addr loose;
    char usual[INET6_ADDRSTRLEN];
    int family = strchr(name, ':') ? AF_INET6 : AF_INET;
    if (family == AF_INET && !inet_aton(name, &loose))
        return false;
    return inet_pton(family, name, &address) != 1 ||
           strcmp(inet_ntop(family, &address, usual, sizeof usual), name) != 0;
}

/* ssh rewrites ports and addresses in their usual form. */
static bool value_is_printed_as_is(enum ssh_field field, const char *value)
{
    if (field == SSH_PORT)
        return *value != '0' && is_made_of(value, "0123456789");
    if (field == SSH_HOSTNAME)
        return is_made_of(value, NAME_LETTERS ":") && !ssh_rewrites_hostname(value);
    return is_made_of(value, NAME_LETTERS);
}

static void block_begin(struct scan *scan)
{
    scan->block = memory_new(1, sizeof *scan->block);
    scan->block->next = scan->files->blocks;
    scan->files->blocks = scan->block;
}

static void block_end(struct scan *scan)
{
    buffer_put_u32(&scan->shape, scan->run);
    if (scan->block)
        scan->block->kind = map_add(&scan->files->kinds, buffer_span(&scan->shape));
    scan->block = NULL;
    scan->shape.length = 0;
}

static void block_line_take(struct scan *scan, const char *keyword, const char *value)
{
    static const char *const unrelated[] = {"identityfile", "certificatefile",
                                            "userknownhostsfile"};
    for (size_t i = 0; i < COUNT_OF(unrelated); i++)
        if (strcmp(keyword, unrelated[i]) == 0)
            return;
    for (enum ssh_field i = 0; i <= SSH_KEY_ALIAS; i++) {
        if (strcmp(keyword, ssh_field_names[i]) == 0 && !scan->block->values[i] &&
            value_is_printed_as_is(i, value)) {
            scan->block->values[i] = memory_string(value);
            buffer_printf(&scan->shape, "%s\n", keyword);
            return;
        }
    }
    buffer_printf(&scan->shape, "%s %s\n", keyword, value);
}

static void pattern_add(struct scan *scan, const char *pattern)
{
    if (strpbrk(pattern, "*?")) {
        map_add(&scan->files->wildcards, span_of(pattern));
        return;
    }
    struct literal *literal = map_get(&scan->files->literals, span_of(pattern));
    if (!literal->mention_count++)
        literal->block = scan->block;
    else if (literal->block != scan->block)
        literal->block = NULL;
}

static bool has_joined_parts(const char *value)
{
    for (const char *at = value; *at && *at != '#'; at++)
        if (*at == '\\' || (strchr("\"'", *at) && at > value && !strchr(BLANKS "=,!", at[-1]) &&
                            !strchr(BLANKS ",", at[1])))
            return true;
    return false;
}

/* Every word of a Match line is taken for a pattern. */
static void line_scan(struct scan *scan, char *line)
{
    static const char separators[] = BLANKS "=,\"'!";
    struct ssh_files *files = scan->files;
    char *rest = NULL, *keyword = strtok_r(line, separators, &rest);
    if (!keyword || *keyword == '#')
        return;
    lowered(keyword);
    char none[] = "", *value = rest ? rest + strspn(rest, BLANKS "=") : none;
    for (size_t length = strlen(value); length && strchr(BLANKS, value[length - 1]);)
        value[--length] = '\0';
    bool is_host = strcmp(keyword, "host") == 0, is_match = strcmp(keyword, "match") == 0;
    bool selects = is_host || is_match, includes = strcmp(keyword, "include") == 0;
    files->may_persist |= strcmp(keyword, "controlpersist") == 0;
    files->is_opaque |= strchr(value, '%') && (selects || includes || strcmp(keyword, "user") == 0);
    /* ssh joins quoted and escaped parts into one word, and this scan does not. */
    files->is_opaque |= (selects || strcmp(keyword, "hostname") == 0) && has_joined_parts(value);
    if (selects)
        block_end(scan);
    else if (scan->block)
        block_line_take(scan, keyword, value);
    if (is_host && is_made_of(value, NAME_LETTERS BLANKS))
        block_begin(scan);
    else if (selects)
        scan->run++;
    /* An included file may have lines for any host, so it sets its block apart from both sides. */
    if (includes) {
        scan->run++;
        block_end(scan);
        scan->run++;
    }
    for (char *word; (word = strtok_r(value, separators, &rest)); value = NULL) {
        files->matches_user |= is_match && strcmp(lowered(word), "user") == 0;
        if (selects)
            pattern_add(scan, lowered(word));
        else if (strcmp(keyword, "hostname") == 0)
            map_add(&files->templates, span_of(lowered(word)));
    }
}

static void file_scan(struct scan *scan, const char *path)
{
    struct buffer text = {0};
    struct error ignored;
    char *rest = NULL;
    if (io_read_file(path, CONFIG_BYTES_MAX, &text, &ignored) < 0)
        scan->files->is_opaque = true;
    for (char *line = strtok_r(buffer_string(&text), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        line_scan(scan, line);
    block_end(scan);
    scan->run++;
    buffer_free(&text);
}

/* The log names every file that ssh reads, also those included for other hosts, and some twice. */
void ssh_files_read(struct ssh_files *files, const char *log)
{
    static const char reading[] = "Reading configuration data ";
    *files = (struct ssh_files){.is_opaque = !strstr(log, "OpenSSH_"),
                                .literals.value_size = sizeof(struct literal)};
    map_add(&files->templates, span_of("%h"));
    struct map paths = {0};
    for (const char *at = log; (at = strstr(at, reading));) {
        at += strlen(reading);
        map_add(&paths, (struct span){at, strcspn(at, "\r\n")});
    }
    struct scan scan = {.files = files};
    for (size_t i = 0; i < paths.count; i++)
        file_scan(&scan, map_key(&paths, i).data);
    buffer_free(&scan.shape);
    map_free(&paths);
}

const struct ssh_block *ssh_files_block(const struct ssh_files *files, const char *host)
{
    uint32_t number = map_find(&files->literals, span_of(host));
    if (number == MAP_ABSENT || files->matches_user)
        return NULL;
    return ((const struct literal *)map_value(&files->literals, number))->block;
}
