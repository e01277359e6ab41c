/* A head's maker, read as keys and values. */
#include "table/maker.h"

#include "base/number.h"

bool maker_is(const char *maker, const char *program)
{
    return maker && span_equal((struct span){maker, strcspn(maker, " ")}, span_of(program));
}

/* Any word may begin a setting, since the column names in a list can have blanks. */
struct span maker_value(const char *maker, const char *key)
{
    size_t length = strlen(key);
    for (const char *at = maker; (at = strpbrk(at, " ,"));) {
        if (strncmp(++at, key, length) != 0)
            continue;
        const char *end = at + length;
        if (key[0] != '-' && (*end == '=' || *end == ':'))
            return (struct span){end + 1, strcspn(end + 1, *end == ':' ? "," : " ")};
        if (key[0] == '-' && *end == ' ' && end[1] != '-')
            return (struct span){end + 1, strcspn(end + 1, " ")};
        if (key[0] == '-' && (*end == ' ' || *end == '\0'))
            return (struct span){end, 0};
    }
    return (struct span){0};
}

uint64_t maker_count(const char *maker, const char *key, uint64_t most)
{
    struct span value = maker_value(maker, key);
    struct number number;
    bool whole = value.data && number_parse(value, &number) == NUMBER_INT && number.integer >= 0;
    return whole && (uint64_t)number.integer <= most ? (uint64_t)number.integer : 0;
}

double maker_number(const char *maker, const char *key, double least, double most)
{
    struct span value = maker_value(maker, key);
    struct number number;
    bool numeric = value.data && number_parse(value, &number) >= NUMBER_INT;
    return numeric && number.real >= least && number.real <= most ? number.real : 0;
}

unsigned maker_choice(const char *maker, const char *key, const char *const *choices)
{
    struct span value = maker_value(maker, key);
    for (unsigned i = 0; choices[i]; i++)
        if (span_equal(value, span_of(choices[i])))
            return i;
    return 0;
}
