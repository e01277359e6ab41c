/* Reading -g, OPS, --order and --keep into a plan. */
#include "reduce/plan.h"

#include <ctype.h>
#include <strings.h>

#include "base/number.h"

enum { WORDS_MAX = 4 };

/* One item of OPS, cut at its colons. */
struct words {
    char *word[WORDS_MAX];
    size_t count;
};

static const struct spelling {
    const char *name, *usage;
    enum op op;
    size_t min_words, max_words;
} spellings[] = {
    {"count", "count or count:COL", OP_COUNT, 1, 2},
    {"min", "min:COL", OP_MIN, 1, 2},
    {"max", "max:COL", OP_MAX, 1, 2},
    {"sum", "sum:COL", OP_SUM, 1, 2},
    {"mean", "mean:COL", OP_MEAN, 1, 2},
    {"avg", "avg:COL", OP_MEAN, 1, 2},
    {"var", "var:COL", OP_VAR, 1, 2},
    {"sd", "sd:COL", OP_SD, 1, 2},
    {"median", "median:COL", OP_PERCENTILE, 1, 2},
    {"distinct", "distinct:COL", OP_DISTINCT, 1, 2},
    {"varp", "varp:COL", OP_VARP, 1, 2},
    {"sdp", "sdp:COL", OP_SDP, 1, 2},
    {"quantile", "quantile:COL:Q, with Q from 0 to 1", OP_QUANTILE, 3, 3},
    {"unique", "unique:COL", OP_UNIQUE, 1, 2},
    {"corr", "corr:COL:COL", OP_CORR, 3, 3},
    {"least", "least:COL", OP_LEAST, 1, 2},
    {"greatest", "greatest:COL", OP_GREATEST, 1, 2},
    {"argmin", "argmin:COL:BY", OP_ARGMIN, 3, 3},
    {"argmax", "argmax:COL:BY", OP_ARGMAX, 3, 3},
    {"hosts", "hosts or hosts:COL", OP_HOSTS, 1, 2},
    {"first", "first:K", OP_FIRST, 2, 2},
    {"hist", "hist:COL:WIDTH", OP_HIST, 3, 3},
    {"align", "align:TIME:WIDTH or align:TIME:WIDTH:SPAN", OP_ALIGN, 3, 4},
    {"top", "top:COL:K", OP_TOP, 3, 3},
    {"concat", "concat alone", OP_CONCAT, 1, 1},
    {"classes", "classes alone", OP_CLASSES, 1, 1},
    {"fold", "fold alone", OP_FOLD, 1, 1},
};

static const struct spelling percentile_spelling = {"", "p0:COL to p100:COL, such as p99.9:COL",
                                                    OP_PERCENTILE, 1, 2};

static bool is_column_number(const char *name)
{
    return name[strspn(name, "0123456789")] == '\0';
}

static size_t input_use(struct reduce_plan *plan, struct span name, bool as_text)
{
    size_t i = 0;
    while (i < plan->input_count && !span_equal(span_of(plan->inputs[i].name), name))
        i++;
    if (i == plan->input_count) {
        char *copy = memory_copy(name.data, name.length);
        struct buffer label = {0};
        buffer_printf(&label, "%s%s", is_column_number(copy) ? "c" : "", copy);
        plan->inputs = memory_resize(plan->inputs, ++plan->input_count, sizeof *plan->inputs);
        plan->inputs[i] = (struct plan_input){.name = copy, .label = buffer_string(&label)};
    }
    plan->inputs[i].as_text |= as_text;
    plan->inputs[i].as_number |= !as_text;
    return i;
}

static bool is_numbering(const char *text)
{
    return text[strspn(text, "_0123456789")] == '\0';
}

/* `name` in the letter case of `spelling`, which state may have renumbered: K and k_2 give k. */
static char *name_respell(const char *name, const char *spelling)
{
    size_t same = 0;
    while (name[same] && strncasecmp(name + same, spelling + same, 1) == 0)
        same++;
    char *label = memory_string(name);
    if (is_numbering(name + same) && is_numbering(spelling + same))
        memcpy(label, spelling, same);
    return label;
}

void plan_spell(struct reduce_plan *plan, size_t index, const char *spelling)
{
    struct plan_input *input = &plan->inputs[index];
    bool by_number = is_column_number(input->name);
    char *label = by_number ? memory_string(spelling) : name_respell(input->name, spelling);
    /* A leaf that had no input passes on the label as it was typed, which is to be ignored. */
    bool is_unspelled = by_number ? label[0] == 'c' && strcmp(label + 1, input->name) == 0
                                  : strcmp(label, input->name) == 0;
    /* The shortest label is kept, because state puts a number after a repeated name. */
    size_t length = strlen(label), before = strlen(input->label);
    bool is_better = length == before ? strcmp(label, input->label) < 0 : length < before;
    if (is_unspelled || (input->is_spelled && !is_better)) {
        free(label);
        return;
    }
    free(input->label);
    input->label = label;
    input->is_spelled = true;
}

void plan_spell_keys(struct reduce_plan *plan, const struct table *result)
{
    for (size_t i = 0; i < plan->key_count && i < result->field_count; i++)
        plan_spell(plan, plan->keys[i], result->fields[i].name);
}

static struct measure *measure_add(struct reduce_plan *plan, enum op op, const char *name,
                                   const char *column)
{
    struct buffer prefix = {0};
    buffer_printf(&prefix, "%s%s", name, column ? "_" : "");
    size_t input = column ? input_use(plan, span_of(column), op_has(op, OP_TAKES_TEXT)) : NO_INPUT;
    plan->measures = memory_resize(plan->measures, plan->measure_count + 1, sizeof *plan->measures);
    struct measure *measure = &plan->measures[plan->measure_count++];
    *measure = (struct measure){op, input, NO_INPUT, buffer_string(&prefix), !column, 0, 0};
    return measure;
}

static void measures_drop(struct reduce_plan *plan, size_t inputs_kept)
{
    while (plan->measure_count)
        free(plan->measures[--plan->measure_count].prefix);
    while (plan->input_count > inputs_kept) {
        free(plan->inputs[--plan->input_count].name);
        free(plan->inputs[plan->input_count].label);
    }
}

void plan_set_sums(struct reduce_plan *plan, const char *const *columns, size_t count)
{
    measures_drop(plan, plan->named_input_count);
    for (size_t i = 0; i < count; i++)
        measure_add(plan, OP_SUM, "sum", columns[i]);
}

/* Reads the 99.9 of p99.9 in decimal, so that ranks come out exactly. */
static bool percentile_parse(const char *text, uint64_t *percentile)
{
    uint64_t unit = PERCENTILE_WHOLE / 100;
    for (*percentile = 0; isdigit((unsigned char)*text) && *percentile <= PERCENTILE_WHOLE; text++)
        *percentile = *percentile * 10 + (uint64_t)(*text - '0') * unit;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text) && (unit /= 10) > 0; text++)
            *percentile += (uint64_t)(*text - '0') * unit;
    return *text == '\0' && *percentile <= PERCENTILE_WHOLE;
}

static void span_parse(struct reduce_plan *plan, const char *text)
{
    struct intervals span = plan->intervals;
    if (!text || intervals_parse(text, true, &span))
        plan->span = intervals_edge(&span, 1);
    else if (strcmp(text, "0") != 0)
        plan->span_input = input_use(plan, span_of(text), false);
}

static int shape_parse(struct reduce_plan *plan, enum op op, const struct words *words,
                       struct error *error)
{
    if (plan->shape != OP_GROUPS)
        return error_usage(error, "only one of hist, align, top, first, concat, classes and fold "
                                  "can be used at a time");
    plan->shape = op;
    const char *argument = words->word[op == OP_FIRST ? 1 : 2];
    if (!argument)
        return 0;
    if (op != OP_FIRST)
        plan->shape_input = input_use(plan, span_of(words->word[1]), false);
    if (op == OP_TOP || op == OP_FIRST) {
        struct number count;
        if (number_parse(span_of(argument), &count) != NUMBER_INT || count.percent ||
            count.integer < 1)
            return error_usage(error, "%s: K is a whole number of 1 or more, not '%s'",
                               words->word[0], argument);
        plan->top_count = (uint64_t)count.integer;
    } else if (!intervals_parse(argument, op == OP_ALIGN, &plan->intervals)) {
        return error_usage(error, "%s: WIDTH is a positive number, not '%s'", words->word[0],
                           argument);
    } else if (op == OP_ALIGN) {
        span_parse(plan, words->word[3]);
    }
    return 0;
}

static const struct spelling *spelling_find(const char *name)
{
    if (name[0] == 'p' && isdigit((unsigned char)name[1]))
        return &percentile_spelling;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(name, spellings[i].name) == 0)
            return &spellings[i];
    return NULL;
}

/* Cuts the next piece off the front of `rest`, which becomes NULL after the last. */
static char *piece_take(char **rest, const char *separator)
{
    char *piece = strsep(rest, separator);
    struct span trimmed = span_trim(span_of(piece));
    piece += trimmed.data - piece;
    piece[trimmed.length] = '\0';
    return piece;
}

static void lower_case(char *text)
{
    for (; *text; text++)
        *text = (char)tolower((unsigned char)*text);
}

static bool quantile_parse(const char *text, double *quantile)
{
    struct number number;
    bool is_valid = number_parse(span_of(text), &number) >= NUMBER_INT && !number.percent;
    *quantile = number.real;
    return is_valid && *quantile >= 0 && *quantile <= 1;
}

/* Adds a measure whose words are well formed, if its numbers are too. `title` may be NULL. */
static bool measure_parse(struct reduce_plan *plan, const struct spelling *spelling,
                          const struct words *words, const char *title)
{
    enum op op = spelling->op;
    const char *name = words->word[0], *column = words->word[1], *third = words->word[2];
    if (!column && op != OP_COUNT) {
        plan->takes_only_column |= op != OP_HOSTS;
        column = op == OP_HOSTS ? "_host" : "1";
        title = title || op != OP_HOSTS ? title : name;
    }
    struct measure *measure = measure_add(plan, op, name, column);
    if (third && op != OP_QUANTILE)
        measure->second_input = input_use(plan, span_of(third), op_has(op, OP_TAKES_TEXT));
    measure->has_whole_name |= title || measure->second_input != NO_INPUT;
    struct buffer prefix = {0};
    if (title)
        buffer_put_text(&prefix, title);
    else if (op == OP_QUANTILE)
        buffer_printf(&prefix, "%s%s_", name, third);
    else if (third)
        buffer_printf(&prefix, "%s_%s_%s", name, column, third);
    if (prefix.length) {
        free(measure->prefix);
        measure->prefix = buffer_string(&prefix);
    }
    measure->percentile = PERCENTILE_WHOLE / 2;
    if (spelling == &percentile_spelling)
        return percentile_parse(name + 1, &measure->percentile);
    return op != OP_QUANTILE || (third && quantile_parse(third, &measure->quantile));
}

static int op_parse(struct reduce_plan *plan, char *item, struct buffer *maker, struct error *error)
{
    const char *title = item[strcspn(item, ":=")] == '=' ? piece_take(&item, "=") : NULL;
    if (title)
        buffer_printf(maker, "%s=", title);
    struct words words = {0};
    bool has_gap = false;
    do {
        char *word = words.word[words.count++] = piece_take(&item, ":");
        has_gap |= *word == '\0';
        buffer_printf(maker, "%s%s", word, item ? ":" : "");
    } while (item && words.count < WORDS_MAX);
    char *name = words.word[0];
    lower_case(name);
    const struct spelling *spelling = spelling_find(name);
    if (!spelling)
        return error_usage(
            error,
            "'%s' is no op; there are count, min, max, sum, mean, var, sd, median, "
            "pNN, distinct, varp, sdp, quantile, unique, corr, least, greatest, "
            "argmin, argmax, hosts, hist, top, first, concat, classes, fold and align",
            name);
    if (title && (!*title || spelling->op > OP_GROUPS))
        return error_usage(error, "NAME= goes before a measure, as in total=sum:COL");
    if (item || has_gap || words.count < spelling->min_words || words.count > spelling->max_words ||
        (spelling->op < OP_GROUPS && !measure_parse(plan, spelling, &words, title)))
        return error_usage(error, "%s: write %s", name, spelling->usage);
    return spelling->op > OP_GROUPS ? shape_parse(plan, spelling->op, &words, error) : 0;
}

static int items_limit_error(struct error *error)
{
    return error_usage(error, "there can be %d groups and as many ops", PLAN_ITEMS_MAX);
}

static int list_parse(struct column_list *list, const char *option, const char *text,
                      struct buffer *maker, struct error *error)
{
    if (column_list_parse(list, option, text, error) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            buffer_printf(maker, ",%s", list->names[i]);
        else
            buffer_printf(maker, " %s %s", option, list->names[i]);
    }
    return list->count > PLAN_ITEMS_MAX ? items_limit_error(error) : 0;
}

/* This and the three below append their list, without its blanks, to the maker. */
static int keys_parse(struct reduce_plan *plan, const char *text, struct buffer *maker,
                      struct error *error)
{
    struct column_list list = {0};
    int status = list_parse(&list, "-g", text, maker, error);
    plan->keys = memory_new(list.count, sizeof *plan->keys);
    for (size_t i = 0; i < list.count && status == 0; i++)
        plan->keys[plan->key_count++] = input_use(plan, span_of(list.names[i]), true);
    column_list_free(&list);
    return status;
}

static int ops_parse(struct reduce_plan *plan, const char *text, struct buffer *maker,
                     struct error *error)
{
    char *copy = memory_string(text), *rest = copy;
    int status = 0;
    for (size_t count = 0; rest && status == 0; count++) {
        buffer_put_u8(maker, count ? ',' : ' ');
        status = count < PLAN_ITEMS_MAX ? op_parse(plan, strsep(&rest, ","), maker, error)
                                        : items_limit_error(error);
    }
    free(copy);
    return status;
}

static int order_parse(struct reduce_plan *plan, const char *text, struct buffer *maker,
                       struct error *error)
{
    struct column_list list = {0};
    int status = list_parse(&list, "--order", text, maker, error);
    plan->order = memory_new(list.count, sizeof *plan->order);
    for (size_t i = 0; i < list.count && status == 0; i++) {
        char *colon = strrchr(list.names[i], ':');
        bool is_descending = colon && strcasecmp(colon, ":desc") == 0;
        if (is_descending || (colon && strcasecmp(colon, ":asc") == 0))
            *colon = '\0';
        plan->order[plan->order_count++] =
            (struct order_key){input_use(plan, span_of(list.names[i]), true), is_descending};
    }
    column_list_free(&list);
    return status;
}

static int kept_parse(struct reduce_plan *plan, const char *text, struct buffer *maker,
                      struct error *error)
{
    struct column_list list = {0};
    int status = list_parse(&list, "--keep", text, maker, error);
    plan->kept = memory_new(list.count, sizeof *plan->kept);
    plan->keeps_all = !text;
    for (size_t i = 0; i < list.count && status == 0; i++) {
        if (strcmp(list.names[i], "*") == 0)
            plan->keeps_all = true;
        else
            plan->kept[plan->kept_count++] = input_use(plan, span_of(list.names[i]), true);
    }
    column_list_free(&list);
    return status;
}

static int plan_complete(struct reduce_plan *plan, struct error *error)
{
    if (plan->shape > OP_ALIGN && plan->measure_count)
        return error_usage(error, "top, first, concat, classes and fold cannot go with other ops");
    if (plan->shape >= OP_CLASSES && (plan->key_count || plan->derivation))
        return error_usage(error, "classes and fold read lines, not columns: they take no -g or "
                                  "--where, and no --set");
    if ((plan->shape == OP_FIRST) != (plan->order_count > 0))
        return error_usage(error, "first and --order go together, as in --order ms:desc first:3");
    if ((plan->kept_count || !plan->keeps_all) && (plan->shape < OP_TOP || plan->shape > OP_CONCAT))
        return error_usage(error, "--keep goes with top, first and concat");
    if (plan->number && (!*plan->number || (plan->shape != OP_TOP && plan->shape != OP_FIRST)))
        return error_usage(error, "--number names a new column, and goes with top and first");
    bool counts = false;
    for (size_t i = 0; i < plan->measure_count; i++)
        counts |= plan->measures[i].input == NO_INPUT;
    if (plan->shape == OP_HIST && !counts) {
        measure_add(plan, OP_COUNT, "count", NULL);
        struct measure count = plan->measures[plan->measure_count - 1];
        memmove(plan->measures + 1, plan->measures, (plan->measure_count - 1) * sizeof count);
        plan->measures[0] = count;
    }
    return 0;
}

int plan_parse(struct reduce_plan *plan, const struct plan_request *request, struct error *error)
{
    *plan = (struct reduce_plan){.shape = OP_GROUPS,
                                 .shape_input = NO_INPUT,
                                 .span_input = NO_INPUT,
                                 .number = request->number,
                                 .follows_sql = request->follows_sql};
    if (request->derivation && derivation_is_empty(request->derivation))
        derivation_free(request->derivation);
    else
        plan->derivation = request->derivation;
    struct buffer maker = {0};
    buffer_put_text(&maker, "tbon-reduce");
    bool failed = keys_parse(plan, request->groups, &maker, error) < 0 ||
                  ops_parse(plan, request->ops, &maker, error) < 0 ||
                  order_parse(plan, request->order, &maker, error) < 0 ||
                  kept_parse(plan, request->keep, &maker, error) < 0;
    plan->named_input_count = plan->input_count;
    plan->maker = buffer_string(&maker);
    lower_case(plan->maker);
    return failed ? -1 : plan_complete(plan, error);
}

void plan_release(struct reduce_plan *plan)
{
    measures_drop(plan, 0);
    if (plan->derivation)
        derivation_free(plan->derivation);
    free(plan->maker);
    free(plan->inputs);
    free(plan->keys);
    free(plan->measures);
    free(plan->order);
    free(plan->kept);
}
