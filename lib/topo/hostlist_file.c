/* Files of hosts, told apart from other programs' files that have more than hosts in them. */
#include "base/map.h"
#include "topo/host_run.h"
#include "topo/text_file.h"

struct host_file {
    struct map second_words; /* of the lines that have just two */
    size_t line_count;       /* not counting empty ones */
};

static bool has_digit_or_dot(struct span word)
{
    for (size_t i = 0; i < word.length; i++)
        if (host_is_digit(word.data[i]) || word.data[i] == '.')
            return true;
    return false;
}

/* In pssh's files and in genders', a host is followed by its user or its attributes. */
static int second_word_check(struct host_file *file, struct cursor line, struct error *error)
{
    struct span first = text_take_item(&line, " \t");
    text_skip(&line, " \t");
    struct span second = text_take_item(&line, " \t");
    if (!second.length || line.left || first.data[first.length - 1] == ',')
        return 0;
    size_t seen = file->second_words.count;
    bool recurs = map_add(&file->second_words, second) < seen;
    if (!recurs &&
        (has_digit_or_dot(second) || (!has_digit_or_dot(first) && file->line_count == 1)))
        return 0;
    return error_usage(error,
                       "'%.*s' may be a user or an attribute; write USER@HOST for a user, "
                       "@genders:ATTRIBUTE for a genders file, or a comma between hosts",
                       (int)MIN(second.length, HOST_LENGTH_MAX), second.data);
}

/* MPI's files have HOST:SLOTS, and pssh's HOST:PORT. An IPv6 address has more colons than one. */
static int colons_check(struct cursor line, struct error *error)
{
    while (text_skip(&line, ", \t"), line.left) {
        struct span item = text_take_item(&line, ", \t");
        const char *colon = memchr(item.data, ':', item.length);
        if (colon && colon == memrchr(item.data, ':', item.length) &&
            colon + 1 < item.data + item.length && host_is_digit(colon[1]))
            return error_usage(error,
                               "%.*s: the number may be a port or a count of slots; put a port "
                               "in ssh's configuration, and give slots with -n",
                               (int)MIN(item.length, HOST_LENGTH_MAX), item.data);
    }
    return 0;
}

static int line_add(struct hostlist *list, struct host_file *file, struct span line,
                    struct error *error)
{
    if (second_word_check(file, cursor_of(line), error) < 0 ||
        colons_check(cursor_of(line), error) < 0)
        return -1;
    return hostlist_add_items(list, line, error);
}

int hostlist_add_file(struct hostlist *list, const char *path, struct error *error)
{
    struct buffer contents = {0};
    struct host_file file = {0};
    int status = text_file_read(path, &contents, error);
    struct cursor text = cursor_of(buffer_span(&contents));
    for (struct cursor ahead = text; ahead.left && file.line_count < 2;)
        file.line_count += span_trim(text_file_line(&ahead)).length > 0;
    for (size_t number = 1; status == 0 && text.left; number++)
        if (line_add(list, &file, span_trim(text_file_line(&text)), error) < 0)
            status = error_prefix(error, "%s:%zu", text_file_name(path), number);
    map_free(&file.second_words);
    buffer_free(&contents);
    return status;
}
