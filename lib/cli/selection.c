/* The hosts that a command line chooses: the user's groups file, and the commands of sources. */
#include "cli/selection.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "topo/groups.h"
#include "topo/text_file.h"

static int source_ask(const char *command, const char *group, struct buffer *out,
                      struct error *error)
{
    enum { BLOCK_BYTES = 1 << 16 };
    /* The name reaches the command as the value of a variable, and is never parsed as code. */
    struct buffer script = {0};
    buffer_printf(&script, "export GROUP=\"$TBON_GROUP\"; exec < /dev/null; %s", command);
    setenv("TBON_GROUP", group, 1);
    FILE *printed = popen(buffer_string(&script), "re");
    unsetenv("TBON_GROUP");
    buffer_free(&script);
    if (!printed)
        return error_errno(error, "sh");
    for (size_t got = 1; got && out->length < TEXT_FILE_MAX; out->length += got)
        got = fread(buffer_reserve(out, BLOCK_BYTES), 1, BLOCK_BYTES, printed);
    int status = pclose(printed);
    if (status == 0 && out->length < TEXT_FILE_MAX)
        return 0;
    return error_set(error, "its source failed: %s", command + strspn(command, " "));
}

/* The file is read when it is first needed. Only the default one may be absent. */
static struct host_groups *groups_load(void)
{
    static struct host_groups groups = {.ask = source_ask};
    static struct buffer path;
    if (groups.path)
        return &groups;
    const char *given = getenv("TBON_GROUPS"), *home = getenv("HOME");
    bool is_default = !given || !*given;
    buffer_printf(&path, is_default ? "%s/.config/tbon/groups" : "%s",
                  !is_default ? given
                  : home      ? home
                              : "");
    groups.path = buffer_string(&path);
    struct buffer text = {0};
    struct error error;
    bool is_absent = is_default && access(groups.path, F_OK) != 0;
    if ((!is_absent && text_file_read(groups.path, &text, &error) < 0) ||
        host_groups_parse(&groups, buffer_string(&text), &error) < 0)
        cli_die(&error);
    buffer_free(&text);
    return &groups;
}

void selection_add(struct hostlist *list, const char *expression)
{
    struct error error;
    bool has_group = false;
    for (const char *at = expression; (at = strchr(at, '@')); at++)
        has_group |= at == expression || strchr(", \t\r\n!&^", at[-1]);
    if (hostlist_select(list, expression, has_group ? groups_load() : NULL, &error) < 0)
        cli_die(&error);
}

void selection_add_groups(struct hostlist *list, const char *names)
{
    struct buffer expression = {0};
    struct cursor rest = cursor_of(span_of(names));
    do {
        text_accept(&rest, "@");
        struct span name = text_take_item(&rest, ",");
        buffer_printf(&expression, "@%.*s,", (int)name.length, name.data);
    } while (text_accept(&rest, ","));
    selection_add(list, buffer_string(&expression));
    buffer_free(&expression);
}

void selection_add_all(struct hostlist *list)
{
    struct error error;
    if (hostlist_select_all(list, groups_load(), &error) < 0)
        cli_die(&error);
}

void selection_put_group_names(struct buffer *out)
{
    const struct host_groups *groups = groups_load();
    for (size_t i = 0; i < groups->defined; i++)
        buffer_printf(out, "@%s\n", map_key(&groups->groups, i).data);
}

/* A name without its user, its domain, its letter case and its numbers' leading zeros. */
static struct span name_simplify(struct span name, struct buffer *out)
{
    const char *at = strrchr(name.data, '@'), *start = at ? at + 1 : name.data;
    out->length = 0;
    for (at = start; *at && (*at != '.' || isdigit((unsigned char)*start)); at++) {
        bool begins_number = !out->length || !isdigit((unsigned char)out->data[out->length - 1]);
        if (*at != '0' || !begins_number || !isdigit((unsigned char)at[1]))
            buffer_put_u8(out, (uint8_t)tolower((unsigned char)*at));
    }
    return buffer_span(out);
}

void selection_check_excluded(const struct hostlist *list, const struct hostlist *excluded)
{
    if (hostlist_count(excluded) == 0)
        return;
    struct rank_set left_out = {0};
    struct map simplified = {0};
    struct buffer name = {0}, simple = {0};
    struct hostlist *alike = hostlist_new();
    hostlist_match(list, excluded, &left_out);
    for (size_t i = 0; i < hostlist_count(excluded); i++)
        map_add(&simplified, name_simplify(hostlist_get(excluded, i, &name), &simple));
    for (uint32_t i = 0; i < hostlist_count(list); i++)
        if (!rank_set_has(&left_out, i) &&
            map_find(&simplified, name_simplify(hostlist_get(list, i, &name), &simple)) !=
                MAP_ABSENT)
            hostlist_append(alike, buffer_span(&name));
    name.length = 0;
    hostlist_fold(hostlist_count(alike) ? alike : excluded, &name);
    if (hostlist_count(alike))
        cli_warn("-x does not leave out %s, which it spells in another way", buffer_string(&name));
    else if (left_out.count == 0)
        cli_warn("-x leaves out nothing: %s is not among the hosts", buffer_string(&name));
    hostlist_free(alike);
    buffer_free(&name);
    buffer_free(&simple);
    map_free(&simplified);
    rank_set_free(&left_out);
}
