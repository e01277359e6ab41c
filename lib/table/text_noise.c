/* The lines among a table's rows that are not rows. */
#include "table/text_noise.h"

#include <strings.h>

/* Rows are compared with titles one by one, so a long heading is remembered only in part. */
enum { TITLES_MOST = 4096 };

void text_noise_start(struct text_noise *noise, char delimiter, size_t column_count)
{
    *noise = (struct text_noise){.delimiter = delimiter, .column_count = column_count, .name = 1};
    if (delimiter == TEXT_VERBATIM)
        return;
    for (const char *byte = " \t\r\n#`\"\xef\x81"; *byte; byte++)
        noise->first_bytes[(unsigned char)*byte] = true;
    noise->first_bytes[(unsigned char)delimiter] = true;
}

void text_noise_free(struct text_noise *noise)
{
    buffer_free(&noise->header);
    buffer_free(&noise->titles);
}

static struct span line_trimmed(const char *line, const char *end)
{
    return span_trimmed(line + mark_length(line), line_end(line, end));
}

void text_noise_add_title(struct text_noise *noise, struct span line)
{
    struct span title = line_trimmed(line.data, line.data + line.length);
    if (!title.length || noise->titles.length + title.length > TITLES_MOST)
        return;
    buffer_put(&noise->titles, title.data, title.length);
    buffer_put_u8(&noise->titles, '\n');
    noise->first_bytes[(unsigned char)title.data[0]] = true;
}

void text_noise_set_header(struct text_noise *noise, struct span line)
{
    buffer_put(&noise->header, line.data, line.length);
    buffer_string(&noise->header);
    struct text_split split =
        text_split_start(line.data, line.data + line.length, noise->delimiter);
    struct text_field first;
    if (!text_split_next(&split, &first))
        return;
    noise->name_length = MIN(first.text.length, sizeof noise->name);
    size_t length = first.text.length + (first.text.data[first.text.length] == noise->delimiter);
    memset(&noise->name_mask, 0xff, MIN(length, sizeof noise->name));
    memcpy(&noise->name, first.text.data, MIN(length, sizeof noise->name));
    noise->name = (noise->name | EACH_BYTE('a' - 'A')) & noise->name_mask;
}

bool text_is_comment(const char *line)
{
    if (line[0] == '#')
        return is_blank(line[1]) || line[1] == '\n' || line[1] == '#';
    return line[0] == '`' && line[1] == '`' && line[2] == '`';
}

static bool is_empty(const struct text_noise *noise, const char *line)
{
    while (is_blank(*line) || *line == noise->delimiter)
        line++;
    return *line == '\n';
}

/* With a delimiter, a line that begins with # is a row if it has the fields of one. */
static bool is_comment(const struct text_noise *noise, const char *line, const char *end)
{
    while (*line == ' ')
        line++;
    if (noise->delimiter == TEXT_BLANKS || noise->column_count == 1 || *line != '#')
        return text_is_comment(line);
    struct text_split split = text_split_start(line, end, noise->delimiter);
    size_t count = 0;
    for (struct text_field field; text_split_next(&split, &field);)
        count++;
    return count < noise->column_count || (count > noise->column_count && text_is_comment(line));
}

static bool is_title(const struct text_noise *noise, const char *line, const char *end)
{
    if (!noise->titles.length)
        return false;
    struct span text = line_trimmed(line, end);
    const char *at = noise->titles.data, *last = at + noise->titles.length;
    for (const char *stop; at < last; at = stop + 1) {
        stop = line_end(at, last);
        if (span_equal(text, (struct span){at, (size_t)(stop - at)}))
            return true;
    }
    return false;
}

/* Spares most rows that begin with a blank or a quote the work of being split. */
static bool may_be_header(const struct text_noise *noise, const char *line)
{
    while (*line == ' ')
        line++;
    line += *line == '"';
    if (noise->name_length == 0)
        return *line == '"' || *line == noise->delimiter || is_blank(*line);
    return (*line | ('a' - 'A')) == (char)noise->name || is_blank(*line);
}

static bool is_header(const struct text_noise *noise, const char *line, const char *end)
{
    const struct buffer *header = &noise->header;
    if (!header->length || !may_be_header(noise, line))
        return false;
    struct text_split row = text_split_start(line, end, noise->delimiter);
    struct text_split names =
        text_split_start(header->data, header->data + header->length, noise->delimiter);
    struct text_field field, name;
    while (text_split_next(&names, &name))
        if (!text_split_next(&row, &field) || field.text.length != name.text.length ||
            strncasecmp(field.text.data, name.text.data, name.text.length) != 0)
            return false;
    return !text_split_next(&row, &field);
}

bool text_noise_confirm(const struct text_noise *noise, const char *line, const char *end)
{
    line += mark_length(line);
    return is_empty(noise, line) || is_comment(noise, line, end) || is_header(noise, line, end) ||
           is_title(noise, line, end);
}
