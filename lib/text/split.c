/* Splitting one row of text into fields. */
#include "text/split.h"

static const char *blanks_skip(const char *at, char delimiter)
{
    while (is_blank(*at) && (*at != delimiter || delimiter == TEXT_BLANKS))
        at++;
    return at;
}

static const char *delimiter_find(const char *at, char delimiter)
{
    while (delimiter == TEXT_BOX && !delimiter_length(at, TEXT_BOX) && *at != '\n')
        at++;
    while (delimiter != TEXT_BOX && *at != delimiter && *at != '\n')
        at++;
    return at;
}

/* The quote that closes the one at `open`, as in RFC 4180, or NULL. */
static const char *quote_close(struct text_split *split, const char *open)
{
    for (const char *at = open + 1; at < split->end; at++) {
        if (*at == '"' && *++at != '"')
            return at - 1;
        split->breaks += *at == '\n';
    }
    return NULL;
}

/* Quotes that hold only the front of a field, as in "a" b, are kept as written. */
static void delimited_next(struct text_split *split, struct text_field *field)
{
    const char *start = blanks_skip(split->at, split->delimiter), *close = NULL;
    uint32_t breaks = split->breaks;
    if (*start == '"' && !split->quoteless && !(close = quote_close(split, start))) {
        *field = (struct text_field){{start, 0}, start, false};
        split->at = split->end;
        split->bad_quote = split->done = true;
        return;
    }
    const char *stop = delimiter_find(close ? close + 1 : start, split->delimiter);
    *field = (struct text_field){span_trimmed(start, stop), start, false};
    if (close && close + 1 == start + field->text.length)
        *field = (struct text_field){{start + 1, field->text.length - 2}, start, true};
    else
        split->bad_quote |= split->breaks != breaks;
    split->done = *stop == '\n';
    split->at = stop + (split->delimiter == TEXT_BOX && !split->done ? 3 : 1);
}

static bool ends_word(char byte)
{
    return (unsigned char)byte <= ' ' && (is_blank(byte) || byte == '\n');
}

/* Between blanks a quote closes only at the end of a word, and not as \", which logs write. */
static const char *word_quote_close(const char *open)
{
    for (const char *at = open + 1; *(at += strcspn(at, "\"\\\n")) != '\n'; at++) {
        if (*at == '"' && ends_word(at[1]))
            return at;
        at += *at && (at[1] == '"' || at[1] == *at);
    }
    return NULL;
}

static bool word_next(struct text_split *split, struct text_field *field)
{
    const char *start = blanks_skip(split->at, TEXT_BLANKS), *stop = start;
    if (*start == '\n') {
        split->at = start + 1;
        split->done = true;
        return false;
    }
    if (*start == '"' && !split->quoteless) {
        const char *close = word_quote_close(start);
        if (close) {
            *field = (struct text_field){{start + 1, (size_t)(close - start - 1)}, start, true};
            split->at = close + 1;
            return true;
        }
        split->quoteless = true;
    }
    while (!ends_word(*stop))
        stop++;
    *field = (struct text_field){{start, (size_t)(stop - start)}, start, false};
    split->at = stop;
    return true;
}

static void verbatim_next(struct text_split *split, struct text_field *field)
{
    const char *start = split->at, *stop = line_end(start, split->end);
    size_t length = (size_t)(stop - start) - (stop > start && stop[-1] == '\r');
    *field = (struct text_field){{start, length}, start, false};
    split->at = stop + 1;
    split->done = true;
}

bool text_split_next(struct text_split *split, struct text_field *field)
{
    if (split->done)
        return false;
    if (split->delimiter == TEXT_BLANKS)
        return word_next(split, field);
    if (split->delimiter == TEXT_VERBATIM)
        verbatim_next(split, field);
    else
        delimited_next(split, field);
    return true;
}

void text_split_rest(struct text_split *split, struct text_field *field)
{
    const char *stop = blanks_skip(split->at, TEXT_BLANKS);
    if (*stop != '\n') {
        stop = line_end(stop, split->end);
        *field = (struct text_field){span_trimmed(field->start, stop), field->start, false};
    }
    split->at = stop + 1;
    split->done = true;
}

void text_field_put(struct buffer *out, const struct text_field *field)
{
    const char *at = field->text.data, *end = at + field->text.length, *quote;
    while (field->quoted && (quote = memchr(at, '"', (size_t)(end - at)))) {
        buffer_put(out, at, (size_t)(quote + 1 - at));
        at = quote + 1 + (quote + 1 < end && quote[1] == '"');
    }
    buffer_put(out, at, (size_t)(end - at));
}
