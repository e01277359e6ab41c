/* What the comma of a quoted "1,200" means in CSV. */
#include "text/quoted_commas.h"

#include "table/value.h"

/* What the numbers of a column look like. */
struct forms {
    bool grouped, padded;      /* 1,234; and one that ends in 0, as a fraction would not */
    bool small, hundreds, big; /* without a mark: 30, 950 and 1200 */
    bool decimal_comma;
};

static struct forms forms_of(struct row_range rows, size_t column)
{
    struct forms forms = {0};
    for (size_t r = 0; r < rows.count; r++) {
        struct span text = row_text(&rows.rows[r], column);
        if (row_kind(&rows.rows[r], column) != CELL_NUMERAL)
            continue;
        if (memchr(text.data, ',', text.length)) {
            bool grouped = text_may_be_grouped(text, ',');
            forms.grouped |= grouped;
            forms.padded |= grouped && span_ends_with(text, '0');
            forms.decimal_comma |= !grouped && text_thousands_mark(text) != ',';
        } else if (!memchr(text.data, '.', text.length)) {
            size_t digits = text.length - (*text.data == '-');
            *(digits > 3 ? &forms.big : digits == 3 ? &forms.hundreds : &forms.small) = true;
        }
    }
    return forms;
}

static bool has_quoted_number(struct row_range rows)
{
    for (const struct sample_row *row = rows.rows; row < rows.rows + rows.count; row++)
        for (size_t i = 0; i < row->width; i++)
            if (row->cells[i].kind == CELL_NUMERAL && row->cells[i].field.quoted)
                return true;
    return false;
}

/* A column with three decimal places has them in every row. Thousands show only from 1,000 on. */
bool quoted_commas_group(struct row_range rows)
{
    if (!has_quoted_number(rows))
        return false;
    bool groups = false;
    for (size_t i = 0; i < rows.rows->width; i++) {
        struct forms forms = forms_of(rows, i);
        if (forms.decimal_comma || (forms.grouped && forms.big))
            return false;
        groups |= forms.grouped && (forms.hundreds || (forms.padded && forms.small));
    }
    return groups;
}
