/* Choosing what parts the fields: the text is outlined in each dialect, and the best score wins. */
#include "text/dialect.h"

#include "base/number_digits.h"
#include "text/names.h"

/* The points of a reading. Those of a delimiter are scaled by the share of rows that it explains.
 */
static const double POINTS_BLANKS = 1.5, POINTS_ONE_WORD = 0.2, POINTS_DELIMITER = 2,
                    POINTS_TAB = 3, POINTS_HEADER = 3, POINTS_NAMED = 4, POINTS_VALUES = 2;

struct score {
    double points;
    size_t values; /* cells that are numbers, quantities or times */
};

/* The comma of 10:00:00,123 and a blank, as programs stamp their logs. */
static bool is_millisecond_mark(struct span line, size_t at)
{
    const char *mark = line.data + at;
    return at >= 3 && line.length - at > 4 && mark[0] == ',' && mark[-3] == ':' &&
           is_digit(mark[1]) && is_digit(mark[2]) && is_digit(mark[3]) && mark[4] == ' ';
}

/* Whether the row has the delimiter outside quotes and brackets of any kind. */
static bool is_divided(const struct sample_row *row, char delimiter)
{
    struct span line = row->line;
    bool quoted = false;
    size_t depth = 0;
    if (row->width < 2 || (delimiter != ',' && delimiter != ';'))
        return row->width > 1;
    for (size_t at = 0; at < line.length; at++) {
        char byte = line.data[at];
        if (byte == '"')
            quoted = !quoted && memchr(line.data + at + 1, '"', line.length - at - 1);
        else if (!quoted && (byte == '(' || byte == '[' || byte == '{'))
            depth++;
        else if (!quoted && (byte == ')' || byte == ']' || byte == '}'))
            depth -= depth > 0;
        else if (!quoted && byte == delimiter && !depth && !is_millisecond_mark(line, at))
            return true;
    }
    return false;
}

static size_t values_count(const struct outline *outline)
{
    size_t count = 0;
    for (size_t s = 0; s < outline->section_count; s++)
        for (size_t r = outline->sections[s].first; r < outline->sections[s].end; r++)
            count += row_value_count(&outline->sample.rows[r]);
    return count;
}

/* The share of the lines that are rows of a table. A line left out counts a tenth against it. */
static double regular_share(const struct outline *outline)
{
    char delimiter = outline->sample.dialect.delimiter;
    size_t regular = 0, divided = 0, count = 0;
    for (size_t s = 0; s < outline->section_count; s++) {
        const struct section *section = &outline->sections[s];
        struct row_range rows = section_rows(outline, section);
        size_t width = rows_measure(rows).usual, header = section->header ? 1 : 0;
        bool headed = header && is_divided(section->header, delimiter);
        count += rows.count + header;
        divided += headed;
        regular += headed;
        for (const struct sample_row *row = rows.rows; rows.count--; row++) {
            bool has_delimiter = is_divided(row, delimiter);
            divided += has_delimiter;
            regular += has_delimiter &&
                       (row->width == width || (headed && row->width == section->header->width));
        }
    }
    double left_out = (double)(outline->sample.row_count - MIN(count, outline->sample.row_count));
    return count && divided * 2 >= count ? (double)regular / ((double)count + left_out / 10) : 0;
}

/* As in /proc/swaps, where runs of tabs line the names up. */
static bool is_padded_with_tabs(const struct outline *outline)
{
    struct span line = row_trimmed(outline->sample.rows);
    return outline->sample.dialect.delimiter == '\t' && memmem(line.data, line.length, "\t\t", 2) &&
           !row_value_count(outline->sample.rows) &&
           (outline->sample.row_count == 1 ||
            outline->sample.rows[0].width != outline->sample.rows[1].width ||
            outline->sample.rows[0].filled == outline->sample.rows[1].filled);
}

/*
 * As databases write them: 1|ann|10, or with a blank on both sides of every cell. A log has only a
 * few bars, with blanks beside them, and its lines are not indented.
 */
static bool has_table_bars(const struct sample *sample)
{
    enum { LOG_FIELDS_MAX = 5 };
    const struct sample_row *row = sample->rows;
    struct span first = row_text(row, 0);
    size_t indented = 0;
    while (indented < sample->row_count && *row[indented].line.data == ' ')
        indented++;
    if (row->width > LOG_FIELDS_MAX || indented == sample->row_count)
        return true;
    return row->width > 1 && !memchr(first.data, ' ', first.length) &&
           !memmem(row->line.data, row->line.length, " |", 2);
}

static struct score delimited_score(const struct outline *outline)
{
    const struct sample_row *header = outline->sections->header;
    char delimiter = outline->sample.dialect.delimiter;
    struct score score = {delimiter == '\t' ? POINTS_TAB : POINTS_DELIMITER, values_count(outline)};
    double share = regular_share(outline);
    bool headed = header && is_divided(header, delimiter);
    bool needs_header = delimiter == '|' && !outline->sample.dialect.bordered &&
                        !(share == 1 && has_table_bars(&outline->sample));
    if (!share || is_padded_with_tabs(outline) ||
        (needs_header && !(headed && outline->header_fits && header->filled > 1)))
        return (struct score){0};
    score.points += score.values ? POINTS_VALUES : 0;
    score.points *= share * share;
    if (headed)
        score.points += share * POINTS_HEADER + (outline->evidence.named ? POINTS_NAMED : 0);
    return score;
}

/* Over a rule or in a drawn box, it parts the names, even if some cell has a bar too. */
static bool has_lone_bar(const struct sample_row *header)
{
    return (header->before_rule && memmem(header->line.data, header->line.length, " | ", 3)) ||
           delimiter_length(header->line.data, TEXT_BOX);
}

static struct score blanks_score(const struct outline *outline)
{
    const struct sample_row *header = outline->sections->header;
    struct row_range rows = section_rows(outline, outline->sections);
    struct row_widths widths = rows_measure(rows);
    struct score score = {widths.widest > 1 ? POINTS_BLANKS : POINTS_ONE_WORD,
                          values_count(outline)};
    score.points += score.values && widths.widest > 1 ? POINTS_VALUES / 2 : 0;
    /* Rows like 1,5 2,5 are not three fields between commas. */
    if (rows.count && widths.usual > 1 && widths.regular == rows.count &&
        rows.rows[rows.count - 1].kinds[CELL_NUMERAL] == widths.usual)
        score.points += POINTS_VALUES;
    else if (header && has_lone_bar(header))
        return (struct score){POINTS_ONE_WORD, score.values};
    else if (header && header->width > 1 && outline->header_fits)
        score.points += POINTS_HEADER - (memchr(header->line.data, ',', header->line.length) != 0);
    if (header && outline->evidence.named && (header->width > 1 || widths.widest > 1))
        score.points += POINTS_NAMED;
    return score;
}

/* Whether the first lines that have the delimiter begin and end with it. */
static bool is_bordered(struct span text, char delimiter)
{
    enum { LOOKED_AT = 3 };
    struct span bar = span_of(delimiter == '|' ? "|" : "\xe2\x94\x82");
    size_t count = 0;
    for (const char *at = text.data, *end = at + text.length, *stop; at < end && count < LOOKED_AT;
         at = stop + 1) {
        struct span line = span_trimmed(at + mark_length(at), stop = line_end(at, end));
        if (!memmem(line.data, line.length, bar.data, bar.length))
            continue;
        if (!delimiter_length(line.data, delimiter) ||
            !delimiter_length(line.data + line.length - bar.length, delimiter))
            return false;
        count++;
    }
    return count > 0;
}

static struct text_dialect dialect_of(struct span text, char delimiter)
{
    bool bordered = (delimiter == '|' || delimiter == TEXT_BOX) && is_bordered(text, delimiter);
    return (struct text_dialect){delimiter, bordered, bordered};
}

static bool quotes_span_lines(const struct sample *sample)
{
    for (size_t r = 0; r < sample->row_count; r++)
        if (sample->rows[r].bad_quote || lines_count(sample->rows[r].line) > 1)
            return true;
    return false;
}

/* Most programs that write tabs or bars quote nothing, which shows if every line is a whole row. */
static struct score delimited_try(struct outline *outline, struct span text, char delimiter,
                                  const struct text_options *options,
                                  const struct text_clues *clues)
{
    struct text_dialect dialect = dialect_of(text, delimiter);
    outline_find(outline, text, dialect, options, clues);
    if ((delimiter == '\t' || delimiter == '|') && memchr(text.data, '"', text.length) &&
        quotes_span_lines(&outline->sample)) {
        struct outline plain;
        dialect.plain_quotes = true;
        outline_find(&plain, text, dialect, options, clues);
        struct row_range rows =
            sample_range(&plain.sample, plain.sections->first, plain.sample.row_count);
        bool is_regular = rows_measure(rows).regular == rows.count && regular_share(&plain) > 0;
        outline_free(is_regular ? outline : &plain);
        if (is_regular)
            *outline = plain;
    }
    return outline->sample.row_count ? delimited_score(outline) : (struct score){0};
}

/* In a file called .csv, lines of one word and of several are one column. */
static bool is_one_column(const struct outline *blanks, const struct text_clues *clues)
{
    const struct sample_row *header = blanks->sections->header;
    struct row_range rows = sample_range(&blanks->sample, 0, blanks->sample.row_count);
    struct row_widths widths = rows_measure(rows);
    return clues->expects_table && widths.regular < rows.count && !values_count(blanks) &&
           !(header && header->width > 1 && blanks->header_fits);
}

/* Whether tabs account for the line that is a header between blanks, which is then no evidence. */
static bool tabs_explain_header(const struct outline *blanks, const struct outline *tabs)
{
    const struct sample_row *one = blanks->sections->header, *other = tabs->sections->header;
    if (!one || !other)
        return one && !blanks->evidence.named && is_divided(tabs->sample.rows, '\t') &&
               regular_share(tabs) == 1;
    return one->line.data == other->line.data && one->width == other->width && tabs->header_fits;
}

/* A lone line with a tab is a row between tabs, though its last fields be empty. */
static bool tabs_part_only_line(const struct outline *outline)
{
    return outline->sample.dialect.delimiter == '\t' && outline->sample.row_count == 1 &&
           outline->sample.rows->filled == 1;
}

char dialect_choose(struct outline *outline, struct span text, char delimiter,
                    const struct text_options *options, const struct text_clues *clues)
{
    static const char delimiters[] = {'\t', ';', ',', '|', TEXT_BOX};
    if (delimiter && delimiter != TEXT_BLANKS) {
        delimited_try(outline, text, delimiter, options, clues);
        return 0;
    }
    outline_find(outline, text, dialect_of(text, TEXT_BLANKS), options, clues);
    if (delimiter || !outline->sample.row_count)
        return 0;
    struct score best = blanks_score(outline);
    char rival = 0;
    for (const char *tried = delimiters; tried < delimiters + COUNT_OF(delimiters); tried++) {
        if (*tried == TEXT_BOX ? !is_bordered(text, TEXT_BOX)
                               : !memchr(text.data, *tried, text.length))
            continue;
        struct outline other;
        struct score score = delimited_try(&other, text, *tried, options, clues);
        bool ties = score.points == best.points && outline->sample.dialect.delimiter != TEXT_BLANKS;
        bool wins = score.points > best.points || (ties && score.values > best.values &&
                                                   outline->sample.dialect.delimiter != ';');
        wins |= score.points > 0 && *tried == '\t' && tabs_explain_header(outline, &other);
        wins &= !tabs_part_only_line(outline) || other.evidence.named;
        rival = (char)(wins ? 0 : ties && !score.values && !best.values ? *tried : rival);
        outline_free(wins ? outline : &other);
        if (wins) {
            *outline = other;
            best = score;
        }
    }
    if (outline->sample.dialect.delimiter == TEXT_BLANKS && is_one_column(outline, clues) &&
        !memchr(text.data, ',', text.length)) {
        outline_free(outline);
        delimited_try(outline, text, ',', options, clues);
    }
    return rival;
}
