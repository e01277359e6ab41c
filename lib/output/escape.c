/* Any bytes as text that stays text, in each of the places where it is written. */
#include "output/escape.h"

enum { NOT_UTF8 = 0x110000 };

struct range {
    uint32_t first, last;
};

static bool ranges_have(const struct range *ranges, size_t count, uint32_t code)
{
    for (size_t i = 0; i < count && ranges[i].first <= code; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

/* The character at `*at`, which moves past it; or NOT_UTF8, and it moves one byte. */
static uint32_t character_take(struct span text, size_t *at)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text.data + (*at)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    size_t more = (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    if (more == 0 || bytes[0] >= 0xf8 || more > text.length - *at)
        return NOT_UTF8;
    uint32_t code = bytes[0] & (0x3fU >> more);
    for (size_t i = 1; i <= more; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return NOT_UTF8;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < least[more] || code >= NOT_UTF8 || (code >= 0xd800 && code <= 0xdfff))
        return NOT_UTF8;
    *at += more;
    return code;
}

/* Controls, line separators, and the marks that reorder the text after them. */
static bool character_steers(uint32_t code)
{
    static const struct range ranges[] = {
        {0, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
    return ranges_have(ranges, COUNT_OF(ranges), code);
}

/* The letter after a backslash that stands for a character, or 0. */
static char short_escape(uint32_t code)
{
    return (char)(code == '\n' ? 'n' : code == '\t' ? 't' : code == '\r' ? 'r' : '\0');
}

static void backslashed_put(struct buffer *out, char letter)
{
    buffer_put(out, (char[]){'\\', letter}, 2);
}

/* After a sign or an @, only a call or a link does harm: -bash and @user are left alone. */
static bool is_formula(struct span text)
{
    /* A spreadsheet passes over tabs and line ends at the start of a cell. */
    while (text.length && (text.data[0] == '\t' || text.data[0] == '\r' || text.data[0] == '\n'))
        text = (struct span){text.data + 1, text.length - 1};
    if (text.length < 2)
        return false;
    if (text.data[0] == '=')
        return text.data[1] != '=';
    return (text.data[0] == '+' || text.data[0] == '-' || text.data[0] == '@') &&
           (memchr(text.data, '(', text.length) || memchr(text.data, '!', text.length));
}

/* Besides those that RFC 4180 names: what a reader that guesses would split at or trim. */
static bool needs_quotes(struct span text)
{
    static const bool special[256] = {
        ['"'] = true, [','] = true, ['\n'] = true, ['\r'] = true, ['\t'] = true, [';'] = true};
    bool found = text.length &&
                 (text.data[0] == ' ' || text.data[0] == '#' || text.data[text.length - 1] == ' ');
    for (size_t i = 0; i < text.length; i++)
        found |= special[(uint8_t)text.data[i]];
    return found;
}

void escape_csv(struct buffer *out, struct span text)
{
    bool quoted = needs_quotes(text);
    if (quoted)
        buffer_put_u8(out, '"');
    if (is_formula(text))
        buffer_put_u8(out, '\'');
    if (!quoted) {
        buffer_put(out, text.data, text.length);
        return;
    }
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"')
            buffer_put_u8(out, '"');
        buffer_put_u8(out, (uint8_t)text.data[i]);
    }
    buffer_put_u8(out, '"');
}

void escape_tsv(struct buffer *out, struct span text)
{
    /* Many readers of TSV take a quote at the start of a field as they would in CSV. */
    bool quoted = text.length && text.data[0] == '"';
    if (quoted || (is_formula(text) && !short_escape((uint8_t)text.data[0])))
        buffer_put_u8(out, quoted ? '"' : '\'');
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        if (short_escape(byte))
            backslashed_put(out, short_escape(byte));
        else if (byte == '\0' || byte == '\\')
            backslashed_put(out, byte ? '\\' : '0');
        else if (byte == '"' && quoted)
            buffer_put_text(out, "\"\"");
        else
            buffer_put_u8(out, byte);
    }
    if (quoted)
        buffer_put_u8(out, '"');
}

/* Appends the printable ASCII from `at` on, up to a quote or a backslash. Returns its end. */
static size_t plain_run_put(struct buffer *out, struct span text, size_t at)
{
    size_t end = at;
    while (end < text.length && text.data[end] >= ' ' && text.data[end] <= '~' &&
           text.data[end] != '"' && text.data[end] != '\\')
        end++;
    if (end > at)
        buffer_put(out, text.data + at, end - at);
    return end;
}

void escape_json(struct buffer *out, struct span text)
{
    buffer_put_u8(out, '"');
    for (size_t at = 0; (at = plain_run_put(out, text, at)) < text.length;) {
        size_t start = at;
        uint32_t code = character_take(text, &at);
        if (code == '"' || code == '\\')
            backslashed_put(out, (char)code);
        else if (short_escape(code))
            backslashed_put(out, short_escape(code));
        else if (code == NOT_UTF8 || character_steers(code))
            buffer_printf(out, "\\u%04x", code == NOT_UTF8 ? 0xfffd : code);
        else
            buffer_put(out, text.data + start, at - start);
    }
    buffer_put_u8(out, '"');
}

void escape_prom(struct buffer *out, struct span text)
{
    buffer_put_u8(out, '"');
    for (size_t at = 0; (at = plain_run_put(out, text, at)) < text.length;) {
        size_t start = at;
        uint32_t code = character_take(text, &at);
        if (code == '"' || code == '\\' || code == '\n')
            backslashed_put(out, (char)(code == '\n' ? 'n' : code));
        else if (code == NOT_UTF8 || (character_steers(code) && code != '\t'))
            buffer_put_text(out, "\xef\xbf\xbd");
        else
            buffer_put(out, text.data + start, at - start);
    }
    buffer_put_u8(out, '"');
}

void escape_terminal(struct buffer *out, struct span text)
{
    for (size_t at = 0; (at = plain_run_put(out, text, at)) < text.length;) {
        size_t start = at;
        uint32_t code = character_take(text, &at);
        if (short_escape(code))
            backslashed_put(out, short_escape(code));
        else if (code != NOT_UTF8 && !character_steers(code))
            buffer_put(out, text.data + start, at - start);
        else
            for (; start < at; start++)
                buffer_printf(out, "\\x%02x", (uint8_t)text.data[start]);
    }
}

/* wcwidth would need a locale, which a static program on a bare host does not have. */
size_t terminal_width(struct span text)
{
    static const struct range unspaced[] = {{0x300, 0x36f}, {0x200b, 0x200f}, {0xfe00, 0xfe0f}};
    static const struct range wide[] = {{0x1100, 0x115f},  {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                        {0xf900, 0xfaff},  {0xff00, 0xff60}, {0x1f300, 0x1faff},
                                        {0x20000, 0x3fffd}};
    size_t width = 0;
    for (size_t at = 0; at < text.length;) {
        uint32_t code = character_take(text, &at);
        width += !ranges_have(unspaced, COUNT_OF(unspaced), code);
        width += ranges_have(wide, COUNT_OF(wide), code);
    }
    return width;
}
