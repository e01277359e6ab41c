/* The names of a text's columns, and so how many there are. */
#include "table/text_names.h"

struct naming {
    struct text_layout *layout;
    size_t capacity;
};

/* An empty name becomes c1, c2, ... */
static void column_add(struct naming *naming, struct text_field field)
{
    struct text_layout *layout = naming->layout;
    struct buffer name = {0};
    field.text = span_trimmed(field.text.data, field.text.data + field.text.length);
    text_field_put(&name, &field);
    if (!*buffer_string(&name)) {
        name.length = 0;
        buffer_printf(&name, "c%zu", layout->column_count + 1);
    }
    layout->fields = memory_grow(layout->fields, &naming->capacity, layout->column_count + 1,
                                 sizeof *layout->fields);
    layout->fields[layout->column_count++] = (struct field){buffer_string(&name), COLUMN_TEXT};
}

static void unnamed_add(struct naming *naming, size_t total)
{
    while (naming->layout->column_count < total)
        column_add(naming, (struct text_field){.text = {"", 0}});
}

/* The # of #x,y is no part of the name. */
static struct text_field name_at(const struct sample_row *header, size_t column)
{
    struct text_field field = header->cells[column].field;
    if (column == 0 && !field.quoted && field.text.length > 1 && *field.text.data == '#')
        field.text = (struct span){field.text.data + 1, field.text.length - 1};
    return field;
}

/* Columns at the end with neither a name nor a value are what a trailing delimiter leaves. */
static size_t used_width(const struct sample_row *header, const struct sample *data)
{
    size_t width = header->width;
    while (width > 1 && !header->cells[width - 1].field.text.length)
        width--;
    for (size_t r = 0; r < data->row_count; r++)
        for (size_t i = width; i < MIN(header->width, data->rows[r].width); i++)
            if (data->rows[r].cells[i].field.text.length)
                width = i + 1;
    return width;
}

/* As df, netstat and ss print them. */
static bool is_two_word_name(struct span words)
{
    static const char *const known[] = {"Mounted on", "Local Address", "Foreign Address",
                                        "Peer Address"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (words.length >= strlen(known[i]) && memcmp(words.data, known[i], strlen(known[i])) == 0)
            return true;
    return false;
}

static struct span words_joined(const struct sample_row *row, size_t first, size_t last)
{
    struct span start = name_at(row, first).text, end = row->cells[last].field.text;
    return (struct span){start.data, (size_t)(end.data - start.data) + end.length};
}

/* Whether rows begin with a label that has no name over it, as those of free and of R do. */
static bool has_row_labels(const struct sample_row *header, const struct sample *data)
{
    if (!data->row_count || data->rows[0].width <= header->width)
        return false;
    const struct sample_row *row = data->rows;
    const struct text_field *label = &row->cells[0].field, *name = &header->cells[0].field;
    size_t label_end = (size_t)(label->start - row->line.data) + label->text.length;
    bool indented = (size_t)(name->start - header->line.data) > label_end;
    bool one_more = row->width == header->width + 1, ends_in_colon = row_is_labelled(row);
    return (indented && (one_more || ends_in_colon) && cell_is_value(&row->cells[header->width])) ||
           (one_more && label->quoted && name->quoted);
}

/* Whether most rows have words after a number in their last column, as in 12 kB. */
static bool has_remarks(const struct sample *data, size_t column_count)
{
    size_t count = 0;
    for (const struct sample_row *row = data->rows; row < data->rows + data->row_count; row++)
        count += row->width > column_count && row->cells[column_count - 1].kind == CELL_NUMERAL &&
                 row->cells[column_count].kind == CELL_WORD;
    return count * 2 > data->row_count;
}

static void word_add(struct naming *naming, struct text_field word)
{
    struct span *text = &word.text;
    size_t bar = word.quoted ? 0 : word_bar(*text);
    if (bar)
        column_add(naming, (struct text_field){.text = {text->data, bar}});
    size_t skipped = bar ? bar + 1 : !word.quoted && text->length > 1 && *text->data == '|';
    *text = (struct span){text->data + skipped, text->length - skipped};
    column_add(naming, word);
}

static void words_add(struct naming *naming, const struct sample_row *header,
                      const struct sample *data)
{
    if (data->widest == 1 && !header->cells[0].field.quoted) {
        column_add(naming, (struct text_field){.text = words_joined(header, 0, header->width - 1)});
        return;
    }
    unnamed_add(naming, has_row_labels(header, data));
    for (size_t i = 0; i < header->width; i++) {
        struct text_field name = name_at(header, i);
        if (i + 1 < header->width && is_two_word_name(words_joined(header, i, i + 1))) {
            name.text = words_joined(header, i, i + 1);
            i++;
        }
        word_add(naming, name);
    }
    unnamed_add(naming,
                naming->layout->column_count + has_remarks(data, naming->layout->column_count));
}

/* The highest of c1, c2, ... or 1, 2, ... that the user named. */
static size_t highest_named(const char *const *names)
{
    size_t highest = 0;
    for (; names && *names; names++) {
        const char *digits = *names + (**names == 'c' || **names == 'C');
        char *end;
        size_t number = is_digit(*digits) ? strtoul(digits, &end, 10) : 0;
        if (number && !*end && number <= TEXT_COLUMNS_MOST)
            highest = MAX(highest, number);
    }
    return highest;
}

void text_names_assign(struct text_layout *layout, const struct sample_row *header,
                       const struct sample *data, const char *const *names)
{
    struct naming naming = {layout, 0};
    if (header && layout->delimiter == TEXT_BLANKS) {
        words_add(&naming, header, data);
    } else if (header) {
        for (size_t i = 0, width = used_width(header, data); i < width; i++)
            column_add(&naming, name_at(header, i));
    } else if (layout->delimiter == TEXT_BLANKS) {
        bool ragged = data->regular < data->row_count;
        unnamed_add(&naming, MAX(data->widest, ragged ? highest_named(names) : 0));
    } else {
        unnamed_add(&naming, data->width);
    }
}
