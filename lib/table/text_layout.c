/* Guessing how a text is laid out: the steps in order, and the types of its columns. */
#include "table/text_layout.h"

#include "table/text_header.h"
#include "table/text_names.h"
#include "table/text_value.h"

struct guess {
    struct text_layout *layout;
    struct span text;
    const char *file;
    const struct text_options *options;
    const char *const *names;
    struct sample sample, comment;
    const struct sample_row *header; /* in either of those, or NULL */
    struct span header_line;
    struct sample data; /* borrows the sample's rows that are data */
};

void text_layout_free(struct text_layout *layout)
{
    for (size_t i = 0; i < layout->column_count; i++)
        free((char *)layout->fields[i].name);
    free(layout->fields);
    free(layout->any_types);
    text_noise_free(&layout->noise);
    *layout = (struct text_layout){0};
}

static size_t line_number(const struct guess *guess, const char *at)
{
    size_t line = 1;
    for (const char *byte = guess->text.data; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

/* Excel's first line "sep=;" names the delimiter. */
static void sample_take(struct guess *guess)
{
    struct span text = guess->text;
    const char *start = text.data + mark_length(text.data), *end = text.data + text.length;
    const char *stop = line_end(start, end);
    char delimiter = guess->options->delimiter;
    if (strncmp(start, "sep=", 4) == 0 && stop - start == 5 + (stop[-1] == '\r') && start[4] &&
        start[4] != '"') {
        delimiter = (char)(delimiter ? delimiter : start[4]);
        text = (struct span){stop + 1, (size_t)(end - stop - 1)};
    }
    if (delimiter)
        sample_split(&guess->sample, text, delimiter);
    else
        sample_split_by_guess(&guess->sample, text);
    guess->layout->delimiter = guess->sample.delimiter;
}

/* The row of dashes that some programs put under a header. */
static bool row_is_rule(const struct sample_row *row)
{
    return strspn(row->line.data, "-=+| \t\r,;") + 1 == row->line.length &&
           (memmem(row->line.data, row->line.length, "---", 3) ||
            memmem(row->line.data, row->line.length, "===", 3));
}

static void comment_consider(struct guess *guess, struct span comment)
{
    if (!comment.length || guess->options->header == HEADER_ABSENT)
        return;
    size_t marks = strspn(comment.data, "# ");
    sample_split(&guess->comment, (struct span){comment.data + marks, comment.length - marks},
                 guess->layout->delimiter);
    if (memchr(comment.data, '#', marks) && guess->comment.row_count &&
        comment_is_header(guess->comment.rows, &guess->sample, guess->names)) {
        guess->header = guess->comment.rows;
        guess->header_line = comment;
    }
}

/* Finds the header and the body, and returns the first row of data. */
static size_t heading_find(struct guess *guess)
{
    const struct sample *sample = &guess->sample;
    struct heading heading = {0};
    if (guess->options->header != HEADER_ABSENT)
        heading = heading_guess(sample, guess->names);
    if (!heading.has_header)
        comment_consider(guess, sample->rows[heading.first].comment);
    if (!heading.has_header && !guess->header && guess->options->header == HEADER_PRESENT)
        heading = (struct heading){true, heading.first + 1};
    size_t first = heading.first;
    if (heading.has_header) {
        guess->header = &sample->rows[first - 1];
        guess->header_line = guess->header->line;
        first += first < sample->row_count && row_is_rule(&sample->rows[first]);
    }
    const struct span *last = heading.has_header ? &sample->rows[first - 1].line : NULL;
    const char *body = last ? last->data + last->length : sample->rows[first].line.data;
    guess->layout->body = (size_t)(body - guess->text.data);
    guess->layout->has_header = guess->header != NULL;
    return first;
}

/* Whatever stands above the body may come again, if files were joined with cat. */
static void noise_learn(struct guess *guess)
{
    struct text_layout *layout = guess->layout;
    text_noise_start(&layout->noise, layout->delimiter, layout->column_count);
    if (guess->header)
        text_noise_set_header(&layout->noise, guess->header_line);
    const char *body = guess->text.data + layout->body;
    struct span header = guess->header_line;
    for (const char *at = guess->text.data, *stop; (stop = line_end(at, body)); at = stop + 1) {
        if (!guess->header || stop < header.data || at >= header.data + header.length)
            text_noise_add_title(&layout->noise, (struct span){at, (size_t)(stop + 1 - at)});
    }
}

/* The sample's rows from `first` on, less those that are noise, once that is known. */
static void data_select(struct guess *guess, size_t first, const struct text_noise *noise)
{
    struct sample *data = &guess->data;
    const char *end = guess->text.data + guess->text.length;
    free(data->rows);
    *data = (struct sample){.delimiter = guess->sample.delimiter};
    data->rows = memory_new(guess->sample.row_count, sizeof *data->rows);
    for (size_t r = first; r < guess->sample.row_count; r++) {
        const struct sample_row *row = &guess->sample.rows[r];
        if (noise ? !text_noise_is(noise, row->line.data, end)
                  : !span_equal(row->line, guess->header_line))
            data->rows[data->row_count++] = *row;
    }
    sample_measure(data);
}

/* A mark is known to be decimal once some number has it where no thousands could be meant. */
static struct decimal_marks marks_guess(const struct sample *data)
{
    bool any_comma = false, sure_comma = false, sure_point = false;
    if (data->delimiter != ';' && data->delimiter != '\t')
        return (struct decimal_marks){0};
    for (size_t r = 0; r < data->row_count; r++) {
        for (size_t i = 0; i < data->rows[r].width; i++) {
            struct span text = data->rows[r].cells[i].field.text;
            struct number number;
            if (text_number(text, (struct decimal_marks){.commas = true}, WANT_ANY, &number) !=
                NUMBER_FLOAT)
                continue;
            bool comma = memchr(text.data, ',', text.length);
            any_comma |= comma;
            sure_comma |= comma && !text_may_be_grouped(text, ',');
            sure_point |= memchr(text.data, '.', text.length) && !text_may_be_grouped(text, '.');
        }
    }
    if (data->delimiter == '\t')
        return (struct decimal_marks){!sure_point, !sure_point && !sure_comma,
                                      !sure_point && sure_comma};
    return (struct decimal_marks){true, sure_point, sure_comma || (any_comma && !sure_point)};
}

/* A column with a few bad values is offered as numeric, so that they are errors, not ignored. */
static void column_type_guess(struct text_layout *layout, const struct sample *data, size_t column)
{
    size_t numerals = 0, others = 0;
    bool has_float = false, has_text = false;
    bool is_last = layout->delimiter == TEXT_BLANKS && column + 1 == layout->column_count;
    for (const struct sample_row *row = data->rows; row < data->rows + data->row_count; row++) {
        if (column >= row->width)
            continue;
        const struct sample_cell *cell = &row->cells[column];
        bool stretched = is_last && row->width > layout->column_count;
        struct number number;
        enum number_kind kind = text_number(cell->field.text, layout->marks, WANT_ANY, &number);
        has_text |= kind == NUMBER_INVALID || stretched;
        has_float |= kind == NUMBER_FLOAT;
        numerals += cell->kind == CELL_NUMERAL;
        others += cell->kind == CELL_WORD || cell->kind == CELL_TIME;
    }
    layout->any_types[column] = has_text ? COLUMN_TEXT : has_float ? COLUMN_FLOAT : COLUMN_INT;
    if (!data->row_count || (numerals && numerals >= others))
        layout->fields[column].type =
            numerals && !has_float && !has_text ? COLUMN_INT : COLUMN_FLOAT;
}

static void types_guess(struct text_layout *layout, const struct sample *data)
{
    bool all_numeric = true;
    layout->marks = marks_guess(data);
    layout->any_types = memory_new(layout->column_count, sizeof *layout->any_types);
    for (size_t column = 0; column < layout->column_count; column++) {
        column_type_guess(layout, data, column);
        all_numeric &= layout->fields[column].type != COLUMN_TEXT;
    }
    layout->keeps_rest = layout->has_header || all_numeric;
}

/* One line without a digit may yet prove to be a header or a title. */
static bool is_tentative(const struct guess *guess)
{
    const struct sample *data = &guess->data;
    if (data->row_count != 1 || guess->header)
        return data->row_count == 0;
    return guess->options->header != HEADER_ABSENT && !names_are_default(guess->names) &&
           strcspn(data->rows->line.data, "0123456789") >= data->rows->line.length;
}

static void doubts_tell(const struct guess *guess, bool is_all)
{
    if (guess->layout->delimiter == TEXT_BLANKS && !guess->header)
        return;
    const struct sample_row *first = guess->data.rows;
    if (guess->header && guess->data.row_count > 1 && first->filled &&
        first->kinds[CELL_MISSING] == first->width)
        guess->options->warn("%s:%zu: this looks like a row of units, but is read as data",
                             guess->file, line_number(guess, first->line.data));
    if (is_all && sample_ends_with_totals(&guess->data))
        guess->options->warn(
            "%s:%zu: this looks like a row of totals, but is read as data", guess->file,
            line_number(guess, guess->data.rows[guess->data.row_count - 1].line.data));
}

static int table_guess(struct guess *guess, bool is_all, struct error *error)
{
    struct text_layout *layout = guess->layout;
    size_t first = heading_find(guess);
    data_select(guess, first, NULL);
    text_names_assign(layout, guess->header, &guess->data, guess->names);
    if (layout->column_count > TEXT_COLUMNS_MOST)
        return error_set(error, "%s: more columns than the limit of %d", guess->file,
                         TEXT_COLUMNS_MOST);
    if (guess->header && guess->header->bad_quote)
        return error_set(error, "%s:%zu: a quote is not closed", guess->file,
                         line_number(guess, guess->header_line.data));
    noise_learn(guess);
    data_select(guess, first, &layout->noise);
    types_guess(layout, &guess->data);
    layout->tentative = is_tentative(guess);
    if (guess->options->warn)
        doubts_tell(guess, is_all);
    return 0;
}

static void verbatim_layout(struct text_layout *layout)
{
    layout->delimiter = TEXT_VERBATIM;
    text_names_assign(layout, NULL, &(struct sample){.width = 1}, NULL);
    text_noise_start(&layout->noise, TEXT_VERBATIM, 1);
    layout->any_types = memory_new(1, sizeof *layout->any_types);
    layout->any_types[0] = COLUMN_TEXT;
}

int text_layout_guess(struct text_layout *layout, struct span text, bool is_all, const char *file,
                      const struct text_options *options, const char *const *names,
                      struct error *error)
{
    *layout = (struct text_layout){0};
    if (!text.length)
        return 0;
    if (options->delimiter == TEXT_VERBATIM) {
        verbatim_layout(layout);
        return 0;
    }
    struct guess guess = {
        .layout = layout, .text = text, .file = file, .options = options, .names = names};
    sample_take(&guess);
    layout->body = text.length;
    layout->tentative = true;
    int status = guess.sample.row_count ? table_guess(&guess, is_all, error) : 0;
    free(guess.data.rows);
    sample_free(&guess.sample);
    sample_free(&guess.comment);
    return status;
}
