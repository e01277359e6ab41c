/* Guessing the delimiter: a tab, semicolon, comma or bar if it makes a table, or else blanks. */
#include "base/number_digits.h"
#include "table/text_sample.h"

struct evidence {
    size_t split;  /* rows that the delimiter divides */
    size_t values; /* cells that are numbers or times */
    bool headed;   /* a row of names stands over rows like it */
};

/* The comma of 10:00:00,123 and a blank, as programs stamp their logs. */
static bool is_millisecond_mark(struct span line, size_t at)
{
    const char *mark = line.data + at;
    return at >= 3 && line.length - at > 4 && mark[0] == ',' && mark[-3] == ':' &&
           is_digit(mark[1]) && is_digit(mark[2]) && is_digit(mark[3]) && mark[4] == ' ';
}

/* Whether the line has the delimiter outside quotes and brackets of any kind. */
static bool is_divided(struct span line, char delimiter)
{
    bool quoted = false;
    size_t depth = 0;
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

static bool is_nearly_all(size_t part, size_t whole)
{
    return part * 10 >= whole * 9;
}

static struct evidence evidence_gather(const struct sample *sample)
{
    struct evidence evidence = {0};
    size_t regular = 0;
    for (size_t i = sample->row_count, below = 0; i-- > 0; below++) {
        const struct sample_row *row = &sample->rows[i];
        bool divided = row->width > 1 && is_divided(row->line, sample->delimiter);
        bool over_table =
            i == 0 ? evidence.split * 2 >= below
                   : below && row->width == sample->width && is_nearly_all(regular, below);
        if (divided && over_table && i < SAMPLE_HEADING_MOST && row_looks_like_names(row))
            evidence.headed = true;
        evidence.split += divided;
        evidence.values += row_value_count(row);
        regular += divided && row->width == sample->width;
    }
    return evidence;
}

/* Rows like 1,5 2,5 are not three fields between commas. */
static bool is_numbers_between_blanks(const struct sample *blanks)
{
    const struct sample_row *last = &blanks->rows[blanks->row_count - 1];
    return blanks->regular == blanks->row_count && last->width > 1 &&
           last->kinds[CELL_NUMERAL] == last->width;
}

/* As in /proc/swaps, where runs of tabs line the names up. */
static bool is_aligned_by_tabs(const struct sample *tabs, const struct sample *blanks)
{
    const struct sample_row *first = tabs->rows;
    struct span line = span_trimmed(first->line.data, first->line.data + first->line.length - 1);
    return tabs->delimiter == '\t' && blanks->regular == blanks->row_count &&
           (tabs->regular < tabs->row_count || tabs->row_count == 1) &&
           first->filled == blanks->width && row_looks_like_names(first) &&
           memmem(line.data, line.length, "\t\t", 2);
}

static bool beats_blanks(const struct sample *sample, struct evidence evidence,
                         const struct sample *blanks)
{
    size_t blank_values = evidence_gather(blanks).values;
    bool regular = is_nearly_all(sample->regular, sample->row_count);
    if (sample->delimiter == '|')
        return evidence.headed && sample->regular == sample->row_count;
    if (evidence.headed)
        return !is_aligned_by_tabs(sample, blanks);
    if (!evidence.split || evidence.split * 2 < sample->row_count)
        return false;
    if (sample->delimiter == '\t')
        return sample->regular == sample->row_count ||
               (blanks->regular <= sample->regular && blank_values <= evidence.values);
    if (evidence.values)
        return !is_numbers_between_blanks(blanks) && (regular || evidence.values >= blank_values);
    return blanks->widest == 1 || (regular && !blank_values);
}

void sample_split_by_guess(struct sample *sample, struct span text)
{
    struct sample blanks, best = {0};
    size_t best_score = 0;
    sample_split(&blanks, text, TEXT_BLANKS);
    for (const char *delimiter = "\t;,|"; *delimiter && blanks.row_count; delimiter++) {
        if (!memchr(text.data, *delimiter, text.length))
            continue;
        struct sample tried;
        sample_split(&tried, text, *delimiter);
        struct evidence evidence = evidence_gather(&tried);
        size_t score = evidence.values + tried.regular + (evidence.headed ? tried.row_count : 0);
        if (score <= best_score || !beats_blanks(&tried, evidence, &blanks)) {
            sample_free(&tried);
            continue;
        }
        sample_free(&best);
        best = tried;
        best_score = score;
        if (best.regular == best.row_count)
            break;
    }
    *sample = best_score ? best : blanks;
    if (best_score)
        sample_free(&blanks);
}
