/* What a sample's rows show of the values in each column. */
#include "text/types.h"

#include <strings.h>

#include "table/value.h"

/* A mark is known to be decimal once some number has it where no thousands could be meant. */
static struct decimal_marks decimal_guess(struct row_range rows, char delimiter)
{
    bool any_comma = false, sure_comma = false, sure_point = false;
    for (size_t r = 0; r < rows.count; r++) {
        for (size_t i = 0; i < rows.rows[r].width; i++) {
            struct span text = row_text(&rows.rows[r], i);
            struct number number;
            if (text_number(text, (struct decimal_marks){.commas = true}, PROJECT_ANY, &number) !=
                NUMBER_FLOAT)
                continue;
            bool comma = memchr(text.data, ',', text.length);
            any_comma |= comma;
            sure_comma |= comma && !text_may_be_grouped(text, ',');
            sure_point |= memchr(text.data, '.', text.length) && !text_may_be_grouped(text, '.');
        }
    }
    if (delimiter == '\t')
        return (struct decimal_marks){.commas = !sure_point,
                                      .comma_may_group = !sure_point && !sure_comma,
                                      .point_may_group = !sure_point && sure_comma};
    return (struct decimal_marks){.commas = true,
                                  .comma_may_group = sure_point,
                                  .point_may_group = sure_comma || (any_comma && !sure_point)};
}

/* The mark that surely separates thousands in some number, unless the other does so too. */
static char thousands_guess(struct row_range rows)
{
    char found = 0;
    for (size_t r = 0; r < rows.count; r++) {
        for (size_t i = 0; i < rows.rows[r].width; i++) {
            bool is_numeral = row_kind(&rows.rows[r], i) == CELL_NUMERAL;
            char mark = (char)(is_numeral ? text_thousands_mark(row_text(&rows.rows[r], i)) : 0);
            if (mark && found && mark != found)
                return 0;
            found = (char)(mark ? mark : found);
        }
    }
    return found;
}

struct decimal_marks marks_guess(struct row_range rows, char delimiter)
{
    bool may_have_commas = delimiter == ';' || delimiter == '\t';
    struct decimal_marks marks =
        may_have_commas ? decimal_guess(rows, delimiter) : (struct decimal_marks){0};
    char thousands = thousands_guess(rows);
    /* 1.234.567 may be a version, and must not make 1.234 a thousand where points are decimal. */
    if (thousands == ',' || may_have_commas)
        marks.thousands = thousands;
    marks.comma_may_group |= marks.commas && marks.thousands == ',';
    marks.point_may_group |= marks.thousands == '.';
    return marks;
}

/* The digits after the point of a number such as 1.10, or 0 for any other. */
static size_t places_of(struct span text)
{
    const char *point = memchr(text.data, '.', text.length);
    for (size_t i = 0; point && i < text.length; i++)
        if (!is_digit(text.data[i]) && text.data + i != point)
            return 0;
    return point ? (size_t)(text.data + text.length - point - 1) : 0;
}

static size_t digits_significant(struct span text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += is_digit(text.data[i]) && (count || text.data[i] != '0');
    return count;
}

static bool is_called_version(const char *name)
{
    return strcasestr(name, "version") || !strcasecmp(name, "ver") ||
           !strcasecmp(name, "release") || !strcasecmp(name, "kernel");
}

/*
 * Whether a column's numbers are better kept as text: they are versions, as 1.10 beside 1.9 is, or
 * have more digits than a float holds.
 */
static bool are_no_floats(struct row_range rows, size_t column, const char *name)
{
    enum { VERSION_PLACES_MAX = 3, FLOAT_DIGITS_MAX = 17 };
    size_t fewest = SIZE_MAX, most_before_zero = 0;
    for (size_t r = 0; r < rows.count; r++) {
        struct span text = row_text(&rows.rows[r], column);
        size_t places = places_of(text);
        if (places && (is_called_version(name) || (text.length > FLOAT_DIGITS_MAX &&
                                                   digits_significant(text) > FLOAT_DIGITS_MAX)))
            return true;
        fewest = places ? MIN(fewest, places) : fewest;
        if (places <= VERSION_PLACES_MAX && span_ends_with(text, '0'))
            most_before_zero = MAX(most_before_zero, places);
    }
    return most_before_zero > fewest;
}

/* A column with a few bad values is typed as numeric, so that they are errors, not ignored. */
static void column_type_guess(struct text_layout *layout, struct row_range rows, size_t column)
{
    size_t numerals = 0, others = 0;
    bool has_float = false, has_text = false;
    for (size_t r = 0; r < rows.count; r++) {
        enum cell_kind cell = row_kind(&rows.rows[r], column);
        struct number number;
        if (cell == CELL_MISSING)
            continue;
        enum number_kind kind =
            text_number(row_text(&rows.rows[r], column), layout->marks, PROJECT_ANY, &number);
        has_text |= kind == NUMBER_INVALID;
        has_float |= kind == NUMBER_FLOAT;
        numerals += cell == CELL_NUMERAL;
        others += cell != CELL_NUMERAL;
    }
    has_text = has_text || (has_float && are_no_floats(rows, column, layout->fields[column].name));
    layout->any_types[column] = has_text ? COLUMN_TEXT : has_float ? COLUMN_FLOAT : COLUMN_INT;
    if (!rows.count || (numerals && numerals >= others))
        layout->fields[column].type =
            numerals && !has_float && !has_text ? COLUMN_INT : COLUMN_FLOAT;
}

/* Whether a column is as LVM writes sizes. top has small letters too, but beside bare KiB. */
static bool has_small_units(struct row_range rows, size_t column, const char *name)
{
    if (!strcasestr(name, "size"))
        return false;
    size_t found = 0;
    for (size_t r = 0; r < rows.count; r++) {
        struct span text = row_text(&rows.rows[r], column);
        if (row_kind(&rows.rows[r], column) == CELL_MISSING || span_equal(text, span_of("0")))
            continue;
        const char *unit = text.data + text.length - 1;
        if (text.length < strlen("1.00g") || !*unit || !strchr("kmgtp", *unit) ||
            (unit[-3] != '.' && unit[-3] != ','))
            return false;
        found += *unit != 'm';
    }
    return found > 0;
}

void types_guess(struct text_layout *layout, struct row_range rows)
{
    bool all_numeric = true;
    for (size_t column = 0; column < layout->column_count; column++)
        layout->marks.small_units |= has_small_units(rows, column, layout->fields[column].name);
    layout->any_types = memory_new(layout->column_count, sizeof *layout->any_types);
    for (size_t column = 0; column < layout->column_count; column++) {
        column_type_guess(layout, rows, column);
        all_numeric &= layout->fields[column].type != COLUMN_TEXT;
    }
    layout->keeps_rest = all_numeric;
}
