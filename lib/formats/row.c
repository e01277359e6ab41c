/* What the formats of text share: a worker's scan, and tests of the user's names. */
#include "formats/row.h"

#include <strings.h>

enum { SPARE_EXTRA = 256, SHOWN_MAX = 60 };

void row_scan_start(struct row_scan *scan, struct row_input *input, struct span text)
{
    size_t slot_count =
        input->keys.open ? MAX(KEYS_MAX, input->keys.map.count) : input->keys.map.count;
    if (!scan->values)
        scan->values = memory_new(slot_count, sizeof *scan->values);
    free(scan->spare_start);
    scan->spare_start = memory_resize(NULL, 2 * text.length + SPARE_EXTRA, 1);
    scan->spare_middle = scan->spare_start + text.length;
    scan->input = input;
    scan->at = text.data;
    scan->end = text.data + text.length;
    scan->line = 0;
}

void row_scan_free(struct row_scan *scan)
{
    if (scan->state)
        scan->input->format->scan_free(scan->state);
    free(scan->values);
    free(scan->spare_start);
    *scan = (struct row_scan){0};
}

int row_line_refuse(struct span line, const char *what, struct error *error)
{
    char shown[SHOWN_MAX + 1] = "";
    for (size_t i = 0; i < MIN(line.length, SHOWN_MAX); i++)
        shown[i] = (char)((unsigned char)line.data[i] < ' ' ? '?' : line.data[i]);
    return error_set(error, "\"%s%s\" is not %s", shown, line.length > SHOWN_MAX ? "..." : "",
                     what);
}

bool names_include(const char *const *names, const char *const *known)
{
    for (; names && *names; names++)
        for (size_t i = 0; known[i]; i++)
            if (strcasecmp(*names, known[i]) == 0)
                return true;
    return false;
}

bool names_include_position(const char *const *names)
{
    for (; names && *names; names++) {
        const char *digits = *names + (**names == 'c' || **names == 'C');
        if (*digits && !digits[strspn(digits, "0123456789")])
            return true;
    }
    return false;
}
