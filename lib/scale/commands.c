/* Sorts commands into families that differ only in their numbers, and compares those. */
#include "scale/commands.h"

#include <ctype.h>
#include <math.h>

#include "base/number.h"

struct numeral {
    size_t start, end;
    double value;
};

struct parsed {
    struct command *command;
    struct buffer skeleton; /* the text, with a NUL for each number */
    struct numeral *numerals;
    size_t count, capacity;
};

static size_t digits_end(struct span text, size_t at)
{
    while (at < text.length && isdigit((unsigned char)text.data[at]))
        at++;
    return at;
}

static void command_parse(struct parsed *parsed)
{
    struct span text = parsed->command->text;
    for (size_t at = 0; at < text.length;) {
        size_t end = digits_end(text, at);
        if (end > at && end < text.length && text.data[end] == '.' &&
            digits_end(text, end + 1) > end + 1)
            end = digits_end(text, end + 1);
        struct number number;
        if (end == at ||
            number_parse((struct span){text.data + at, end - at}, &number) < NUMBER_INT) {
            buffer_put_u8(&parsed->skeleton, text.data[at] ? (uint8_t)text.data[at] : ' ');
            at++;
            continue;
        }
        parsed->numerals = memory_grow(parsed->numerals, &parsed->capacity, parsed->count + 1,
                                       sizeof(struct numeral));
        parsed->numerals[parsed->count++] = (struct numeral){at, end, number.real};
        buffer_put_u8(&parsed->skeleton, 0);
        at = end;
    }
}

static int skeleton_compare(const void *left, const void *right)
{
    const struct parsed *a = left, *b = right;
    return span_compare(buffer_span(&a->skeleton), buffer_span(&b->skeleton));
}

static bool number_varies(const struct parsed *family, size_t count, size_t position)
{
    for (size_t i = 1; i < count; i++)
        if (family[i].numerals[position].value != family->numerals[position].value)
            return true;
    return false;
}

static bool number_is_scale(const struct parsed *family, size_t count, size_t position)
{
    for (size_t i = 0; i < count; i++)
        if (family[i].numerals[position].value != family[i].command->scale)
            return false;
    return true;
}

static enum commands_outcome scales_find(const struct parsed *family, size_t count)
{
    bool found = false;
    for (size_t position = 0; position < family->count; position++) {
        if (!number_varies(family, count, position))
            continue;
        if (found && !number_is_scale(family, count, position))
            return COMMANDS_SEVERAL_VARY;
        for (size_t i = 0; i < count; i++)
            family[i].command->scale = family[i].numerals[position].value;
        found = true;
    }
    return found ? COMMANDS_READ : COMMANDS_NONE_VARIES;
}

/* The part of a number that is the scale: all of it, or some digits as in {}000. Empty if none. */
static struct span scale_within(const struct parsed *parsed, size_t position)
{
    const struct numeral *numeral = &parsed->numerals[position];
    const char *start = parsed->command->text.data + numeral->start;
    size_t length = numeral->end - numeral->start;
    if (numeral->value == parsed->command->scale)
        return (struct span){start, length};
    struct buffer digits = {0};
    number_put_double(&digits, parsed->command->scale);
    struct span found = {start, 0};
    for (size_t at = 0; at + digits.length <= length; at++)
        if (memcmp(start + at, digits.data, digits.length) == 0)
            found = (struct span){start + at, digits.length};
    buffer_free(&digits);
    return found;
}

static void patterns_make(const struct parsed *family, size_t count)
{
    bool *has_scale = memory_new(family->count, sizeof *has_scale);
    for (size_t position = 0; position < family->count; position++) {
        has_scale[position] = number_varies(family, count, position);
        for (size_t i = 0; i < count && has_scale[position]; i++)
            has_scale[position] = scale_within(&family[i], position).length > 0;
    }
    for (const struct parsed *parsed = family; parsed < family + count; parsed++) {
        struct span text = parsed->command->text;
        struct buffer pattern = {0};
        const char *at = text.data;
        for (size_t position = 0; position < family->count; position++)
            if (has_scale[position]) {
                struct span scale = scale_within(parsed, position);
                buffer_put(&pattern, at, (size_t)(scale.data - at));
                buffer_put_text(&pattern, "{}");
                at = scale.data + scale.length;
            }
        buffer_put(&pattern, at, (size_t)(text.data + text.length - at));
        parsed->command->pattern = buffer_string(&pattern);
    }
    free(has_scale);
}

enum commands_outcome commands_read(struct command *commands, size_t count, size_t *odd)
{
    struct parsed *all = memory_new(count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i].command = &commands[i];
        command_parse(&all[i]);
    }
    qsort(all, count, sizeof *all, skeleton_compare);
    enum commands_outcome outcome = COMMANDS_READ;
    bool some_scale = false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && skeleton_compare(&all[first], &all[end]) == 0)
            end++;
        if (outcome == COMMANDS_READ && isnan(all[first].command->scale) && end - first > 1) {
            outcome = scales_find(all + first, end - first);
            *odd = (size_t)(all[first].command - commands);
        }
        some_scale |= !isnan(all[first].command->scale);
        patterns_make(all + first, end - first);
    }
    for (size_t i = 0; i < count; i++) {
        buffer_free(&all[i].skeleton);
        free(all[i].numerals);
    }
    free(all);
    return outcome == COMMANDS_READ && !some_scale ? COMMANDS_NONE_VARIES : outcome;
}
