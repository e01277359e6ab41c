/* Divides a command as sh would, as far as is needed to find what its own shell runs. */
#include "cmd/spawn/lasting.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

/* Passes a character, or all of what it quotes or brackets. */
static const char *unit_skip(const char *at, bool is_quoted)
{
    if (*at == '\\')
        return at + 1 + (at[1] != '\0');
    const char *close = *at == '`' ? "`" : NULL;
    if (*at == '$' && (at[1] == '(' || at[1] == '{'))
        close = *++at == '(' ? ")" : "}";
    else if (!is_quoted && strchr("'\"(", *at))
        close = *at == '(' ? ")" : at;
    for (at++; close && *at && *at != *close;)
        at = *close == '\'' ? at + 1 : unit_skip(at, *close == '"');
    return at + (close && *at);
}

/* Passes the lines of a here-document, given what follows its "<<". */
static const char *document_skip(const char *at, const char *word)
{
    struct buffer last = {0};
    word += *word == '-';
    for (word += strspn(word, BLANKS); !strchr(BLANKS "\n;&|<>", *word); word++)
        buffer_put(&last, word, !strchr("'\"\\", *word));
    for (bool is_last = false; *at && !is_last; at += *at != '\0') {
        at += strspn(at, "\t");
        struct span line = {at, strcspn(at, "\n")};
        is_last = span_equal(line, buffer_span(&last));
        at += line.length;
    }
    buffer_free(&last);
    return at;
}

/* The end of the simple command or pattern that begins here. It notes a here-document's word. */
static const char *simple_end(const char *start, const char **document)
{
    const char *at = start;
    for (char before = ' '; *at && !(*at == '#' && strchr(BLANKS, before));) {
        bool redirects = strchr("<>", before) || (*at == '&' && at[1] == '>');
        if (strchr(";)\n", *at) || (strchr("&|", *at) && !redirects))
            break;
        if (before != '<' && strncmp(at, "<<", 2) == 0 && at[2] != '<')
            *document = at + 2;
        before = *at;
        at = unit_skip(at, false);
    }
    return at;
}

static bool begins_with_one_of(const char *at, const char *words)
{
    size_t length = strcspn(at, BLANKS "\n;&|<>");
    for (size_t own; *words; words += own + (words[own] == ' ')) {
        own = strcspn(words, " ");
        if (own == length && strncmp(at, words, length) == 0)
            return true;
    }
    return false;
}

/* Passes the reserved words before a command, and counts the compound commands that are open. */
static const char *keywords_skip(const char *at, int *depth)
{
    while (begins_with_one_of(at, "if while until for case { fi done esac } then else elif do !")) {
        *depth += begins_with_one_of(at, "if while until for case {") -
                  begins_with_one_of(at, "fi done esac }");
        at += strcspn(at, BLANKS "\n;&|<>");
        at += strspn(at, BLANKS);
    }
    return at;
}

static bool is_setting(const char *at, const char *end)
{
    if (begins_with_one_of(at, "export unset umask")) {
        at += strcspn(at, BLANKS "\n;&|<>");
        at += strspn(at, BLANKS);
        return at < end && !strchr("-<>", *at);
    }
    while (at < end) {
        const char *name = at;
        while (isalnum((unsigned char)*at) || *at == '_')
            at++;
        if (at == name || *at != '=')
            return false;
        while (at < end && !strchr(BLANKS, *at))
            at = unit_skip(at, false);
        at += strspn(at, BLANKS);
    }
    return true;
}

static void move_follow(struct folders *folders, const char *at, const char *end)
{
    struct span target = span_trim((struct span){at + 2, (size_t)(end - at - 2)});
    *folders = (struct folders){.current = folders->previous, .previous = folders->current};
    if (span_equal(target, span_of("-")))
        return;
    folders->current.length = 0;
    if (target.length && !strchr("/~", *target.data))
        buffer_put(&folders->current, folders->previous.data, folders->previous.length);
    buffer_printf(&folders->current, "{ %.*s\n} > /dev/null || exit 125\n", (int)(end - at), at);
}

struct lasting lasting_find(const char *command, struct folders *folders)
{
    struct lasting found = {.only_sets = true};
    int depth = 0;
    bool is_piped = false, is_alternative = false, has_commands = false;
    for (const char *at = command, *document = NULL; *(at += strspn(at, BLANKS));) {
        if (*at == '\n') {
            at = document ? document_skip(at + 1, document) : at + 1;
            document = NULL;
            continue;
        }
        at = keywords_skip(at, &depth);
        const char *end = simple_end(at, &document);
        size_t length = (size_t)(end - at);
        bool is_list = *end && strchr("&|", *end) && end[1] == *end;
        bool is_apart = is_piped || (*end && strchr("&|", *end) && !is_list);
        bool is_cd = begins_with_one_of(at, "cd");
        /* After another command, a variable or a substitution may not give the same again. */
        bool varies = found.does_more && strcspn(at, "$`") < length;
        if (is_cd && !is_apart && !depth && !is_alternative && !varies) {
            move_follow(folders, at, end);
            found.moves = true;
        } else if (length) {
            found.loses_move |= !is_apart && begins_with_one_of(at, "cd pushd popd");
            found.does_more = true;
        }
        has_commands |= length > 0;
        found.only_sets &= !length || (!is_apart && is_setting(at, end));
        is_alternative = is_list && *end == '|';
        is_piped = !is_list && *end == '|';
        at = end + (strchr("#\n", *end) ? strcspn(end, "\n") : 1u + is_list);
    }
    found.only_sets &= has_commands;
    return found;
}
