/* Words in the names of columns. */
#include "table/column_names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

bool name_ends_in(const char *name, const char *const *words)
{
    for (size_t length = strlen(name); *words; words++) {
        if (strlen(*words) > length)
            continue;
        const char *last = name + length - strlen(*words);
        if (strcasecmp(last, *words) == 0 &&
            (last == name || !isalpha((unsigned char)last[-1]) ||
             (islower((unsigned char)last[-1]) && isupper((unsigned char)last[0]))))
            return true;
    }
    return false;
}

bool name_is_one_of(const char *name, const char *const *words)
{
    while (*words && strcasecmp(name, *words) != 0)
        words++;
    return *words != NULL;
}

bool name_suggests_index(const char *name)
{
    static const char *const names[] = {"",         "index",     "idx",     "row", "rowid",
                                        "rownames", "row.names", "level_0", NULL};
    return name_is_one_of(name, names) || strncmp(name, "Unnamed: ", strlen("Unnamed: ")) == 0;
}

bool name_suggests_identifier(const char *name)
{
    return name_ends_in(name, (const char *const[]){"id", "uid", "pid", NULL});
}
