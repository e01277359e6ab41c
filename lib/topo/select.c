/* Expressions that choose hosts: set operations on lists, files and groups. */
#include "topo/groups.h"
#include "topo/text_file.h"

#define SEPARATORS ", \t\r\n"
#define OPERATORS "!&^"

/* A ^ that begins a term names a file, and the path goes on to the next separator. */
static struct span term_take(struct cursor *text)
{
    if (!text_begins(text, "^"))
        return text_take_item(text, SEPARATORS OPERATORS);
    size_t length = 0;
    while (length < text->left && !text_is_one_of(text->at[length], SEPARATORS))
        length++;
    return cursor_take(text, length);
}

/* Takes what stands between two terms, and gives its operator; a comma is union. */
static char operator_take(struct cursor *text)
{
    struct cursor ahead = *text;
    text_skip(&ahead, " \t");
    bool is_file = ahead.at != text->at && text_begins(&ahead, "^") && ahead.left > 1 &&
                   !text_is_one_of(ahead.at[1], " \t@");
    if (!ahead.left || !text_is_one_of(*ahead.at, OPERATORS) || is_file) {
        text_skip(text, SEPARATORS);
        return ',';
    }
    char operation = (char)cursor_u8(&ahead);
    text_skip(&ahead, " \t");
    *text = ahead;
    return operation;
}

/* A group's name may have ranges, as in @rack[1-3]. */
static int groups_add(struct hostlist *list, const char *names, struct host_groups *groups,
                      struct error *error)
{
    if (!strchr(names, '['))
        return host_groups_find(list, span_of(names), groups, error);
    struct hostlist *each = hostlist_new();
    struct buffer name = {0};
    int status = hostlist_add(each, names, error);
    for (size_t i = 0; status == 0 && i < hostlist_count(each); i++)
        status = host_groups_find(list, hostlist_get(each, i, &name), groups, error);
    buffer_free(&name);
    hostlist_free(each);
    return status;
}

static int term_add(struct hostlist *list, struct span term, struct host_groups *groups,
                    struct error *error)
{
    char *text = memory_copy(term.data, term.length);
    int status = *text == '^'   ? hostlist_add_file(list, text + 1, error)
                 : *text == '@' ? groups_add(list, text + 1, groups, error)
                                : hostlist_add(list, text, error);
    free(text);
    return status;
}

static int operation_apply(struct hostlist *chosen, char operation, struct hostlist *operand,
                           struct error *error)
{
    if (operation == '!') {
        hostlist_remove(chosen, operand);
        return 0;
    }
    struct hostlist *only_chosen = hostlist_new();
    hostlist_append_slice(only_chosen, chosen, 0, hostlist_count(chosen));
    hostlist_remove(only_chosen, operand);
    int status = 0;
    if (operation == '&') {
        hostlist_remove(chosen, only_chosen);
    } else {
        struct hostlist *both = hostlist_new();
        hostlist_append_slice(both, chosen, 0, hostlist_count(chosen));
        hostlist_remove(both, only_chosen);
        status = hostlist_unite(chosen, operand, error);
        hostlist_remove(chosen, both);
        hostlist_free(both);
    }
    hostlist_free(only_chosen);
    return status;
}

static int terms_join(struct hostlist *chosen, struct cursor text, struct host_groups *groups,
                      struct error *error)
{
    text_skip(&text, SEPARATORS);
    if (!text.left)
        return error_usage(error, "the host list is empty");
    int status = 0;
    for (char operation = ','; status == 0 && (text.left || operation != ',');
         operation = operator_take(&text)) {
        struct span term = term_take(&text);
        if (!term.length)
            return error_usage(error, "each of ! & and ^ needs hosts on both sides");
        if (operation == ',') {
            status = term_add(chosen, term, groups, error);
            continue;
        }
        struct hostlist *operand = hostlist_new();
        status = term_add(operand, term, groups, error);
        if (status == 0)
            status = operation_apply(chosen, operation, operand, error);
        hostlist_free(operand);
    }
    return status;
}

int hostlist_select(struct hostlist *list, const char *expression, struct host_groups *groups,
                    struct error *error)
{
    struct hostlist *chosen = hostlist_new();
    int status = terms_join(chosen, cursor_of(span_of(expression)), groups, error);
    if (status == 0)
        status = hostlist_unite(list, chosen, error);
    hostlist_free(chosen);
    return status;
}
