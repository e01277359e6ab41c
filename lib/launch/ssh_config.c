/*
 * Asks ssh -G where a name leads. That costs milliseconds, so one answer serves a class: the names
 * that match the same patterns of the configuration, and which ssh therefore treats alike.
 */
#include "launch/ssh_config.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/io.h"
#include "base/map.h"
#include "launch/shell.h"

enum { CONFIG_BYTES_MAX = 64 << 20 };

static const char *const field_names[SSH_FIELD_COUNT] = {
    "hostname",  "user",         "port",           "hostkeyalias",
    "proxyjump", "proxycommand", "controlpersist", "canonicalizehostname"};

struct class
{
    struct ssh_target sample;
    struct buffer hostname_key; /* the patterns that the sample's HostName matches */
    const char *template;       /* the HostName line that applies, or NULL if that is not known */
};

static struct {
    char *command;
    bool has_classes, may_persist;
    struct map literals, wildcards; /* the patterns of Host and Match lines */
    struct map templates;           /* the values of HostName lines */
    struct map classes;
} config = {.classes.value_size = sizeof(struct class)};

void command_output_put(const char *command, struct buffer *out)
{
    FILE *pipe = popen(command, "re"); /* NOLINT(cert-env33-c): --rsh is a command for sh. */
    if (!pipe)
        return;
    for (size_t got; (got = fread(buffer_reserve(out, BUFSIZ), 1, BUFSIZ, pipe)) > 0;)
        out->length += got;
    pclose(pipe);
}

static char *lowered(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

static void ssh_ask(const char *options, const char *destination, struct buffer *answer)
{
    struct buffer command = {0};
    buffer_printf(&command, "%s %s -G ", config.command, options);
    shell_quote(&command, destination);
    buffer_put_text(&command, " 'exec /bin/sh' < /dev/null 2>&1");
    buffer_put_u8(answer, '\n');
    command_output_put(buffer_string(&command), answer);
    buffer_free(&command);
}

static bool target_parse(struct ssh_target *target, const char *answer)
{
    for (size_t i = 0; i < SSH_FIELD_COUNT; i++) {
        char start[32];
        int length = snprintf(start, sizeof start, "\n%s ", field_names[i]);
        const char *found = strstr(answer, start);
        if (found)
            buffer_put(&target->fields[i], found + length, strcspn(found + length, "\n"));
        buffer_string(&target->fields[i]);
    }
    return target->fields[SSH_HOSTNAME].length && target->fields[SSH_USER].length &&
           target->fields[SSH_PORT].length;
}

/* Every word of a Match line is taken for a pattern, which at worst makes classes smaller. */
static void line_scan(char *line)
{
    static const char separators[] = " \t\r=,\"'!";
    bool has_token = strchr(line, '%');
    char *rest = NULL, *keyword = strtok_r(line, separators, &rest);
    if (!keyword)
        return;
    lowered(keyword);
    bool selects = strcmp(keyword, "host") == 0 || strcmp(keyword, "match") == 0;
    config.may_persist |= strcmp(keyword, "controlpersist") == 0;
    if (has_token && (selects || strcmp(keyword, "include") == 0 || strcmp(keyword, "user") == 0))
        config.has_classes = false;
    for (char *word; (word = strtok_r(NULL, separators, &rest));) {
        if (selects)
            map_add(strpbrk(word, "*?") ? &config.wildcards : &config.literals,
                    span_of(lowered(word)));
        else if (strcmp(keyword, "hostname") == 0)
            map_add(&config.templates, span_of(lowered(word)));
    }
}

/* ssh -v names every file that it reads, also those included for other hosts. */
static void files_scan(const char *log)
{
    static const char reading[] = "Reading configuration data ";
    config.has_classes &= strstr(log, "OpenSSH_") != NULL;
    for (const char *at = log; (at = strstr(at, reading));) {
        at += strlen(reading);
        char *path = memory_copy(at, strcspn(at, "\r\n")), *rest = NULL;
        struct buffer text = {0};
        struct error ignored;
        if (io_read_file(path, CONFIG_BYTES_MAX, &text, &ignored) < 0)
            config.has_classes = false;
        for (char *line = strtok_r(buffer_string(&text), "\n", &rest); line;
             line = strtok_r(NULL, "\n", &rest))
            line_scan(line);
        buffer_free(&text);
        free(path);
    }
}

static void matches_put(const char *host, struct buffer *key)
{
    buffer_put_u32(key, map_find(&config.literals, span_of(host)));
    for (size_t i = 0; i < config.wildcards.count; i++)
        buffer_put_u8(key, fnmatch(map_key(&config.wildcards, i).data, host, 0) == 0);
}

static void template_expand(const char *template, const char *host, struct buffer *out)
{
    out->length = 0;
    for (const char *at = template; *at; at++) {
        if (at[0] == '%' && at[1] && *++at == 'h')
            buffer_put_text(out, host);
        else
            buffer_put(out, at, 1);
    }
    buffer_string(out);
}

static const char *host_of(const char *destination)
{
    const char *at = strrchr(destination, '@');
    return at ? at + 1 : destination;
}

/* Patterns are kept in lower case, so a name that is not has no class. */
static struct class *class_of(const char *destination)
{
    const char *host = host_of(destination);
    if (!config.has_classes || strpbrk(host, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return NULL;
    struct buffer key = {0};
    matches_put(host, &key);
    buffer_put(&key, destination, (size_t)(host - destination));
    struct class *class = map_get(&config.classes, buffer_span(&key));
    buffer_free(&key);
    return class;
}

static void target_copy(struct ssh_target *target, const struct ssh_target *other)
{
    for (size_t i = 0; i < SSH_FIELD_COUNT; i++) {
        target->fields[i].length = 0;
        buffer_put(&target->fields[i], other->fields[i].data, other->fields[i].length);
        buffer_string(&target->fields[i]);
    }
}

/* The sample stands for its class if just one HostName line could have given its answer. */
static void class_learn(const char *destination, const struct ssh_target *sample)
{
    struct class *class = class_of(destination);
    if (!class || class->template || strcmp(sample->fields[SSH_CANONICALIZE].data, "false") != 0)
        return;
    struct buffer expanded = {0};
    size_t count = 0;
    for (size_t i = 0; i < config.templates.count; i++) {
        const char *template = map_key(&config.templates, i).data;
        template_expand(template, host_of(destination), &expanded);
        if (strcmp(expanded.data, sample->fields[SSH_HOSTNAME].data) == 0)
            class->template = count++ ? NULL : template;
    }
    buffer_free(&expanded);
    if (class->template) {
        target_copy(&class->sample, sample);
        matches_put(sample->fields[SSH_HOSTNAME].data, &class->hostname_key);
    }
}

/* ssh may match patterns against the HostName too, so that must be like the sample's as well. */
static bool class_answer(const char *destination, struct ssh_target *target)
{
    const struct class *class = class_of(destination);
    if (!class || !class->template)
        return false;
    struct buffer key = {0};
    target_copy(target, &class->sample);
    template_expand(class->template, host_of(destination), &target->fields[SSH_HOSTNAME]);
    matches_put(target->fields[SSH_HOSTNAME].data, &key);
    bool alike = span_equal(buffer_span(&key), buffer_span(&class->hostname_key));
    buffer_free(&key);
    if (!alike)
        ssh_target_free(target);
    return alike;
}

bool ssh_config_load(const char *command, const char *destination)
{
    struct buffer answer = {0};
    struct ssh_target sample = {0};
    config.command = memory_string(command);
    config.has_classes = !strcasestr(command, "hostname");
    map_add(&config.templates, span_of("%h"));
    ssh_ask("-v", destination, &answer);
    bool answers = target_parse(&sample, buffer_string(&answer));
    if (answers) {
        files_scan(answer.data);
        config.may_persist |= strcmp(sample.fields[SSH_PERSIST].data, "no") != 0;
        class_learn(destination, &sample);
    }
    /* An error that concerns only this host must not pass for another kind of ssh. */
    bool is_openssh = answers || strstr(answer.data, "\nOpenSSH_");
    config.has_classes &= answers;
    ssh_target_free(&sample);
    buffer_free(&answer);
    return is_openssh;
}

bool ssh_config_may_persist(void)
{
    return config.may_persist;
}

bool ssh_config_resolve(const char *destination, struct ssh_target *target)
{
    if (class_answer(destination, target))
        return true;
    struct buffer answer = {0};
    ssh_ask("", destination, &answer);
    bool answers = target_parse(target, buffer_string(&answer));
    if (answers)
        class_learn(destination, target);
    buffer_free(&answer);
    return answers;
}

void ssh_target_free(struct ssh_target *target)
{
    for (size_t i = 0; i < SSH_FIELD_COUNT; i++)
        buffer_free(&target->fields[i]);
}
