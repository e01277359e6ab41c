/* Reads amounts and prices as people, price lists, Slurm and kubectl write them. */
#include "cmd/place/job.h"

#include <ctype.h>
#include <math.h>

#include "table/value.h"

struct span place_text(struct span text)
{
    bool is_none = text.length && (text.data[0] == '<' || text.data[0] == '(' ||
                                   span_equal(text, span_of("None assigned")) ||
                                   (text.length == 3 && word_is_among(text, "n/a")));
    return is_none ? span_of("") : text;
}

size_t place_column_among(const struct form *form, const struct table *table, const char *words)
{
    for (struct span rest = span_of(words), word; item_take(&rest, " ", &word);)
        for (size_t i = 0; i < table->field_count; i++)
            if (!form_uses(form, i) && word_is_among(word, table->fields[i].name) &&
                !strchr(table->fields[i].name, ' '))
                return i;
    return NO_COLUMN;
}

static double decimal_unit_of(struct span size)
{
    static const char prefixes[] = "KMGT";
    if (size.length < 3 || toupper((unsigned char)size.data[size.length - 1]) != 'B')
        return 0;
    const char *prefix =
        memchr(prefixes, toupper((unsigned char)size.data[size.length - 2]), sizeof prefixes - 1);
    return prefix ? pow(1000, (double)(prefix - prefixes + 1)) : 0;
}

static bool single_parse(struct span text, struct decimal_marks marks, struct amount *amount)
{
    struct number number;
    *amount = (struct amount){.value = NAN};
    const char *blank = text.length ? memchr(text.data, ' ', text.length) : NULL;
    if (blank &&
        word_is_among((struct span){blank + 1, (size_t)(text.data + text.length - blank - 1)},
                      "vcpu vcpus cpu cpus core cores gpu gpus"))
        text.length = (size_t)(blank - text.data);
    int last = text.length > 1 ? (unsigned char)text.data[text.length - 1] : 0;
    if ((last == 'n' || last == 'c') && strchr("KMGT", text.data[text.length - 2])) {
        amount->per_node = last == 'n';
        amount->per_cpu = last == 'c';
    }
    /* sinfo writes 32+ for nodes that have at least 32. */
    text.length -= last == '+' || amount->per_node || amount->per_cpu;
    enum number_kind kind =
        last == 'm' ? number_parse_quantity(
                          text, (struct number_style){.point = '.', .milli = true}, &number)
                    : text_number(text, marks, PROJECT_SHARE, &number);
    if (kind < NUMBER_INT)
        return kind == NUMBER_MISSING || place_text(text).length == 0;
    amount->value = number.real;
    amount->in_bytes = number.unit == UNIT_BYTES;
    amount->decimal_unit = amount->in_bytes ? decimal_unit_of(text) : 0;
    amount->has_unit = amount->in_bytes || last == 'm';
    return number.unit != UNIT_SECONDS && !isnan(number.real);
}

bool place_amount_parse(struct span text, struct decimal_marks marks, struct amount *amount)
{
    if (single_parse(text, marks, amount))
        return true;
    /* kubectl lists the containers of a pod. Without a unit, 1,5 could be a decimal comma. */
    *amount = (struct amount){0};
    for (struct span item; item_take(&text, ",", &item);) {
        struct amount part;
        if (!single_parse(item, (struct decimal_marks){0}, &part) ||
            (part.in_bytes && amount->value > 0 && !amount->has_unit))
            return false;
        amount->value += isnan(part.value) ? 0 : part.value;
        amount->has_unit |= part.has_unit;
        amount->in_bytes |= part.in_bytes;
    }
    return amount->has_unit;
}

struct amount place_tres_find(struct span text, const char *name)
{
    struct amount total = {0};
    for (struct span item, field; item_take(&text, ",", &item);) {
        bool is_total = memchr(item.data, '=', item.length), found = false;
        struct span fields = item;
        item_take(&item, "(", &fields);
        struct amount part = {.value = 1}, last;
        while (item_take(&fields, ":/=", &field)) {
            if (found && !fields.length && single_parse(field, (struct decimal_marks){0}, &last) &&
                !isnan(last.value))
                part = last;
            found |= word_is_among(field, name);
        }
        if (!found)
            continue;
        part.value = is_total ? fmax(part.value, total.value) : part.value + total.value;
        total = part;
    }
    return total;
}

struct amount place_amount_read(const struct form *form, size_t column, size_t row,
                                const char *tres)
{
    const struct column *values = &form->rows.columns[column];
    const char *name = form->table->fields[column].name;
    struct amount amount = {.value = NAN};
    if (column_is_missing(values, row))
        return tres ? (struct amount){0} : amount;
    if (column_type_is_number(values->type)) {
        amount.value = column_double(values, row);
    } else if (values->type != COLUMN_TEXT) {
        form_fail(form, row, "column %s must hold numbers, not %s", name,
                  column_type_name(values->type));
    } else {
        struct span text = column_text(values, row);
        struct decimal_marks marks = form_source_of(form, row)->marks;
        if (tres)
            return place_tres_find(text, tres);
        if (!place_amount_parse(text, marks, &amount))
            form_fail(form, row, "%s must be from 0 to %g, but '%.*s' %s", name, AMOUNT_MAX,
                      (int)MIN(text.length, 80), text.data, text_number_fault(text, marks));
        if (isnan(amount.value))
            return amount;
    }
    if (!(amount.value >= 0 && amount.value <= AMOUNT_MAX))
        form_fail(form, row, "%s must be from 0 to %g, not %.15g", name, AMOUNT_MAX, amount.value);
    return amount;
}

bool place_cell_is_none(const struct form *form, size_t column, size_t row)
{
    const struct column *values = &form->rows.columns[column];
    return values->type == COLUMN_TEXT && !column_is_missing(values, row) &&
           span_equal(column_text(values, row), span_of("<none>"));
}

struct span place_gpu_model(struct span tres)
{
    struct span model = span_of("");
    for (struct span item, field; item_take(&tres, ",", &item);) {
        struct span fields = item;
        struct number count;
        item_take(&item, "(", &fields);
        while (item_take(&fields, ":/=", &field) && !word_is_among(field, "gpu"))
            continue;
        if (!item_take(&fields, ":=", &field) || number_parse(field, &count) != NUMBER_INVALID)
            continue;
        if (model.length && !span_equal(model, field))
            return span_of("");
        model = field;
    }
    return model;
}

/* A price such as $0.096 hourly is its number, and the text before and after it. */
struct price_text {
    struct span before, number, after;
};

static struct price_text price_split(struct span text)
{
    size_t start = 0, end = text.length;
    while (start < end && !strchr("0123456789.,-", text.data[start]))
        start++;
    while (end > start && !isdigit((unsigned char)text.data[end - 1]))
        end--;
    return (struct price_text){span_trim((struct span){text.data, start}),
                               {text.data + start, end - start},
                               span_trim((struct span){text.data + end, text.length - end})};
}

double place_price_read(const struct form *form, size_t row)
{
    if (form->rows.columns[form->at[NODE_PRICE]].type != COLUMN_TEXT)
        return form_number(form, NODE_PRICE, row, AMOUNT_MAX, NAN);
    const char *name = form_name(form, NODE_PRICE);
    struct span text = form_text(form, NODE_PRICE, row);
    if (word_is_among(text, "unavailable n/a"))
        return NAN;
    if (!text.length)
        form_fail(form, row, "column %s has no value", name);
    struct price_text price = price_split(text), above = {0};
    struct decimal_marks marks = form_source_of(form, row)->marks;
    struct number number;
    if (text_number(price.number, marks, PROJECT_FLOAT, &number) < NUMBER_INT ||
        !(number.real >= 0 && number.real <= AMOUNT_MAX))
        form_fail(form, row, "%s must be from 0 to %g, but '%.*s' %s", name, AMOUNT_MAX,
                  (int)MIN(text.length, 80), text.data, text_number_fault(price.number, marks));
    for (size_t other = row; other > 0 && !above.number.length;)
        above = price_split(form_text(form, NODE_PRICE, --other));
    if (above.number.length &&
        !(span_equal(price.before, above.before) && span_equal(price.after, above.after)))
        form_fail(form, row, "%s: '%.*s' is not in the currency and period of the rows above", name,
                  (int)MIN(text.length, 80), text.data);
    return number.real;
}
