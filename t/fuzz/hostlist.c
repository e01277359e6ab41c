/* Any bytes as a host file, a groups file and an encoded list. What is read must fold to the same
 * names. */
#include "input_file.h"
#include "topo/groups.h"

enum { NAMES_WORTH_FOLDING = 5000 };

/* Millions of names are within the limits, but would take all of the fuzzer's time. */
static bool ranges_are_small(const uint8_t *bytes, size_t length)
{
    double names = 1, in_brackets = 0, number = 0;
    bool inside = false;
    for (size_t i = 0; i < length; i++) {
        bool digit = bytes[i] >= '0' && bytes[i] <= '9';
        in_brackets += inside && !digit ? number + 1 : 0;
        number = digit ? number * 10 + (bytes[i] - '0') : 0;
        if (inside && bytes[i] == ']') {
            names *= in_brackets;
            in_brackets = 0;
        }
        inside = bytes[i] == '[' || (inside && bytes[i] != ']');
    }
    return names <= 4 * NAMES_WORTH_FOLDING;
}

static void check_fold(const struct hostlist *list)
{
    struct buffer folded = {0};
    hostlist_fold(list, &folded);
    struct hostlist *again = hostlist_new();
    struct error error;
    CHECK(hostlist_add(again, buffer_string(&folded), &error) == 0, "%s", error.text);
    CHECK(hostlist_count(again) == hostlist_count(list), "%s", folded.data);
    hostlist_remove(again, list);
    CHECK(hostlist_count(again) == 0, "%s", folded.data);
    hostlist_free(again);
    buffer_free(&folded);
}

static int source_refuse(const char *command, const char *group, struct buffer *out,
                         struct error *error)
{
    (void)out;
    return error_set(error, "%s is not run for %s", command, group);
}

/* A ^ that begins a term would read a file of this machine, so all but those after a digit go. */
static void check_groups(const uint8_t *bytes, size_t length)
{
    char *text = memory_copy(bytes, length);
    for (size_t i = 0; i < length; i++)
        if (text[i] == '^' && (i == 0 || text[i - 1] < '0' || text[i - 1] > '9'))
            text[i] = '!';
    struct host_groups groups = {.path = "groups", .ask = source_refuse};
    struct hostlist *all = hostlist_new();
    struct error error;
    if (host_groups_parse(&groups, text, &error) == 0 &&
        hostlist_select_all(all, &groups, &error) == 0)
        check_fold(all);
    hostlist_free(all);
    host_groups_free(&groups);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct hostlist *read = hostlist_new(), *decoded = hostlist_new();
    struct error error;
    if (ranges_are_small(bytes, length) &&
        hostlist_add_file(read, input_file(bytes, length), &error) == 0 && hostlist_count(read))
        check_fold(read);
    if (ranges_are_small(bytes, length))
        check_groups(bytes, length);
    struct cursor cursor = cursor_of((struct span){(const char *)bytes, length});
    hostlist_decode(decoded, &cursor);
    struct buffer folded = {0};
    if (hostlist_count(decoded) <= NAMES_WORTH_FOLDING)
        hostlist_fold(decoded, &folded);
    buffer_free(&folded);
    hostlist_free(read);
    hostlist_free(decoded);
    return 0;
}
