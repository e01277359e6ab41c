/*
 * Asks ssh -G where a name leads. That costs milliseconds, so one answer serves a class: the names
 * that match the same patterns of the configuration, or have blocks of one kind, and which ssh
 * therefore treats alike. Whether a block's values are overruled is learnt from a second answer.
 */
#include "launch/ssh_config.h"

#include <fnmatch.h>
#include <stdio.h>

#include "launch/shell.h"
#include "launch/ssh_files.h"

/* So many questions may be asked before the first login. */
enum { EARLY_QUESTIONS_MAX = 8 };

enum origin { ORIGIN_UNKNOWN, ORIGIN_BLOCK, ORIGIN_ELSEWHERE };

struct class
{
    struct ssh_target sample;
    const struct ssh_block *block; /* the sample's, or NULL */
    enum origin origins[SSH_OWN_FIELD_COUNT];
    struct buffer hostname_key; /* the patterns that the sample's HostName matches */
    const char *template;       /* the HostName line that applies, or NULL if that is not known */
    bool is_expected, is_irregular;
};

static struct {
    char *command;
    bool has_classes, may_persist;
    struct ssh_files files;
    struct map classes;
    unsigned early_question_count;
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
        int length = snprintf(start, sizeof start, "\n%s ", ssh_field_names[i]);
        const char *found = strstr(answer, start);
        if (found)
            buffer_put(&target->fields[i], found + length, strcspn(found + length, "\n"));
        buffer_string(&target->fields[i]);
    }
    return target->fields[SSH_HOSTNAME].length && target->fields[SSH_USER].length &&
           target->fields[SSH_PORT].length;
}

static void wildcards_put(const char *name, struct buffer *key)
{
    const struct map *wildcards = &config.files.wildcards;
    for (size_t i = 0; i < wildcards->count; i++)
        buffer_put_u8(key, fnmatch(map_key(wildcards, i).data, name, 0) == 0);
}

/* ssh may match patterns against the HostName too, which may be a name in the host's own block. */
static void hostname_key_put(const struct ssh_target *target, const struct ssh_block *block,
                             struct buffer *key)
{
    const char *name = target->fields[SSH_HOSTNAME].data;
    if (!block || ssh_files_block(&config.files, name) != block)
        buffer_put_u32(key, map_find(&config.files.literals, span_of(name)));
    wildcards_put(name, key);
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
    const struct ssh_block *block = ssh_files_block(&config.files, host);
    buffer_put_u8(&key, block != NULL);
    buffer_put_u32(&key, block ? block->kind : map_find(&config.files.literals, span_of(host)));
    wildcards_put(host, &key);
    buffer_put(&key, destination, (size_t)(host - destination));
    struct class *class = map_get(&config.classes, buffer_span(&key));
    buffer_free(&key);
    return class;
}

static void field_set(struct ssh_target *target, size_t field, const char *value)
{
    target->fields[field].length = 0;
    buffer_put_text(&target->fields[field], value);
    buffer_string(&target->fields[field]);
}

static void target_copy(struct ssh_target *target, const struct ssh_target *other)
{
    for (size_t i = 0; i < SSH_FIELD_COUNT; i++)
        field_set(target, i, other->fields[i].data);
}

static bool hostname_is_alike(const struct class *class, const struct ssh_block *block,
                              const struct ssh_target *target)
{
    struct buffer key = {0};
    hostname_key_put(target, block, &key);
    bool alike = span_equal(buffer_span(&key), buffer_span(&class->hostname_key));
    buffer_free(&key);
    return alike;
}

/* Whether the block's value is not the sample's, and might matter. */
static bool value_differs(const struct class *class, const struct ssh_block *block, size_t field)
{
    return block && block->values[field] &&
           strcmp(block->values[field], class->block->values[field]) != 0 &&
           !(field == SSH_HOSTNAME && strchr(class->template, '%'));
}

/*
 * The HostName line that gave the answer, or NULL unless just one could have. One that ssh rewrites
 * could have given any address.
 */
static const char *template_find(const char *host, const struct ssh_target *answer)
{
    struct buffer expanded = {0};
    const char *found = NULL;
    bool is_in_doubt = false;
    for (size_t i = 0, count = 0; i < config.files.templates.count; i++) {
        const char *template = map_key(&config.files.templates, i).data;
        template_expand(template, host, &expanded);
        if (strcmp(expanded.data, answer->fields[SSH_HOSTNAME].data) == 0)
            found = count++ ? NULL : template;
        is_in_doubt |= strchr(template, '%') && ssh_rewrites_hostname(expanded.data);
    }
    buffer_free(&expanded);
    return is_in_doubt ? NULL : found;
}

/* Whatever overrules the blocks of a class gives them all one value. */
static void origins_learn(struct class *class, const struct ssh_block *block,
                          const struct ssh_target *answer)
{
    for (size_t i = 0; i < SSH_OWN_FIELD_COUNT; i++) {
        if (!value_differs(class, block, i))
            continue;
        const char *first = class->sample.fields[i].data, *second = answer->fields[i].data;
        if (strcmp(first, second) == 0)
            class->origins[i] = ORIGIN_ELSEWHERE;
        else if (!strcmp(first, class->block->values[i]) && !strcmp(second, block->values[i]))
            class->origins[i] = ORIGIN_BLOCK;
    }
}

static void class_learn(const char *destination, const struct ssh_target *answer)
{
    struct class *class = class_of(destination);
    const struct ssh_block *block = ssh_files_block(&config.files, host_of(destination));
    if (!class || strcmp(answer->fields[SSH_CANONICALIZE].data, "false") != 0)
        return;
    if (class->template) {
        if (hostname_is_alike(class, block, answer))
            origins_learn(class, block, answer);
    } else if ((class->template = template_find(host_of(destination), answer))) {
        class->block = block;
        target_copy(&class->sample, answer);
        hostname_key_put(answer, block, &class->hostname_key);
    }
}

static bool class_answer(const char *destination, struct ssh_target *target)
{
    const struct class *class = class_of(destination);
    if (!class || !class->template)
        return false;
    const struct ssh_block *block = ssh_files_block(&config.files, host_of(destination));
    target_copy(target, &class->sample);
    template_expand(class->template, host_of(destination), &target->fields[SSH_HOSTNAME]);
    bool is_known = true;
    for (size_t i = 0; i < SSH_OWN_FIELD_COUNT; i++) {
        if (!value_differs(class, block, i))
            continue;
        is_known &= class->origins[i] != ORIGIN_UNKNOWN;
        if (class->origins[i] == ORIGIN_BLOCK)
            field_set(target, i, block->values[i]);
    }
    is_known &= hostname_is_alike(class, block, target) &&
                !ssh_rewrites_hostname(target->fields[SSH_HOSTNAME].data);
    if (!is_known)
        ssh_target_free(target);
    return is_known;
}

bool ssh_config_load(const char *command, const char *destination)
{
    struct buffer answer = {0};
    struct ssh_target sample = {0};
    config.command = memory_string(command);
    ssh_ask("-v", destination, &answer);
    bool answers = target_parse(&sample, buffer_string(&answer));
    if (answers) {
        ssh_files_read(&config.files, answer.data);
        config.has_classes = !config.files.is_opaque && !strcasestr(command, "hostname");
        config.may_persist =
            config.files.may_persist || strcmp(sample.fields[SSH_PERSIST].data, "no") != 0;
        class_learn(destination, &sample);
    }
    /* An error that concerns only this host must not pass for another kind of ssh. */
    bool is_openssh = answers || strstr(answer.data, "\nOpenSSH_");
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

/* A class is asked about once it has a second name, and no more once an answer has not helped. */
void ssh_config_expect(const char *destination)
{
    struct class *class =
        config.early_question_count < EARLY_QUESTIONS_MAX ? class_of(destination) : NULL;
    if (!class)
        return;
    struct ssh_target target = {0};
    if (class->is_expected && !class->is_irregular && !class_answer(destination, &target)) {
        config.early_question_count++;
        ssh_config_resolve(destination, &target);
        class->is_irregular = !class_answer(destination, &target);
    }
    class->is_expected = true;
    ssh_target_free(&target);
}

void ssh_target_free(struct ssh_target *target)
{
    for (size_t i = 0; i < SSH_FIELD_COUNT; i++)
        buffer_free(&target->fields[i]);
}
