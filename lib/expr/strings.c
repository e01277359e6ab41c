/* The functions of text. Lengths and positions count the characters of UTF-8, from 1. */
#include <math.h>

#include "expr/function.h"

enum side { SIDE_LEFT = 1, SIDE_RIGHT = 2 };

static struct span text_arg(const struct expr_invocation *call, size_t index)
{
    return datum_span(call->args[index]);
}

/* A count or position, kept in a range where sums cannot overflow. */
static int64_t count_arg(const struct expr_invocation *call, size_t index)
{
    return MAX(MIN(call->args[index].integer, INT64_C(1) << 40), -(INT64_C(1) << 40));
}

static struct span bytes_from(struct span text, size_t offset)
{
    return (struct span){text.data + offset, text.length - offset};
}

/* The bytes in the first `count` characters. */
static size_t characters_skip(struct span text, int64_t count)
{
    size_t at = 0;
    for (; count > 0 && at < text.length; count--)
        while (++at < text.length && utf8_continues(text.data[at]))
            continue;
    return at;
}

/* The characters from `first` up to `end`, counted from 0. */
static struct datum characters_cut(struct span text, int64_t first, int64_t end)
{
    text = bytes_from(text, characters_skip(text, first));
    return datum_text((struct span){text.data, characters_skip(text, end - MAX(first, 0))});
}

static const char *text_find(struct span text, struct span part)
{
    return part.length == 1 ? memchr(text.data, part.data[0], text.length)
                            : memmem(text.data, text.length, part.data, part.length);
}

/* The variant says that it counts bytes. */
static int length_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    size_t length = call->expr->function->variant ? text.length : utf8_length(text);
    call->result = datum_int((int64_t)length);
    return 0;
}

static int case_evaluate(struct expr_invocation *call)
{
    call->result =
        text_change_case(call->evaluator, text_arg(call, 0), call->expr->function->variant);
    return 0;
}

static int substr_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    int64_t start = count_arg(call, 1);
    int64_t count = call->expr->arg_count > 2 ? count_arg(call, 2) : INT64_C(1) << 41;
    start = start < 0 ? (int64_t)utf8_length(text) + start : start - 1;
    call->result = characters_cut(text, MIN(start, start + count), MAX(start, start + count));
    return 0;
}

static int end_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    int64_t count = count_arg(call, 1), length = (int64_t)utf8_length(text);
    if (count < 0)
        count += length;
    int64_t first = call->expr->function->variant == SIDE_LEFT ? 0 : length - count;
    call->result = characters_cut(text, first, first + count);
    return 0;
}

static int trim_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    struct span set = call->expr->arg_count > 1 ? text_arg(call, 1) : span_of(" ");
    int sides = call->expr->function->variant;
    while (sides & SIDE_LEFT && text.length &&
           text_find(set, (struct span){text.data, characters_skip(text, 1)}))
        text = bytes_from(text, characters_skip(text, 1));
    while (sides & SIDE_RIGHT && text.length) {
        size_t last = text.length - 1;
        while (last && utf8_continues(text.data[last]))
            last--;
        if (!text_find(set, bytes_from(text, last)))
            break;
        text.length = last;
    }
    call->result = datum_text(text);
    return 0;
}

static int replace_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0), old = text_arg(call, 1), new = text_arg(call, 2);
    struct buffer *out = evaluator_scratch(call->evaluator);
    for (const char *found;
         old.length && out->length <= DATUM_TEXT_MAX && (found = text_find(text, old));) {
        buffer_put(out, text.data, (size_t)(found - text.data));
        buffer_put(out, new.data, new.length);
        text = bytes_from(text, (size_t)(found - text.data) + old.length);
    }
    buffer_put(out, text.data, text.length);
    return invocation_return_scratch(call);
}

static int split_part_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0), mark = text_arg(call, 1);
    int64_t index = count_arg(call, 2);
    if (mark.length == 0) {
        index += index < 0 ? (int64_t)utf8_length(text) : -1;
        call->result = characters_cut(text, index, index + 1);
        return 0;
    }
    const char *found;
    if (index < 0) {
        index += 2;
        for (struct span rest = text; (found = text_find(rest, mark)); index++)
            rest = bytes_from(rest, (size_t)(found - rest.data) + mark.length);
    }
    for (; (found = text_find(text, mark)) && index > 1; index--)
        text = bytes_from(text, (size_t)(found - text.data) + mark.length);
    if (found)
        text.length = (size_t)(found - text.data);
    call->result = datum_text(index == 1 ? text : span_of(""));
    return 0;
}

static int position_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    const char *found = text_find(text, text_arg(call, 1));
    call->result = datum_int(found != NULL);
    if (found && call->expr->type == EXPR_NUMBER)
        call->result.integer +=
            (int64_t)utf8_length((struct span){text.data, (size_t)(found - text.data)});
    return 0;
}

static int affix_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0), part = text_arg(call, 1);
    size_t offset = call->expr->function->variant == SIDE_LEFT ? 0 : text.length - part.length;
    call->result = datum_int(part.length <= text.length &&
                             span_equal((struct span){text.data + offset, part.length}, part));
    return 0;
}

static int pad_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0), fill = text_arg(call, 2);
    int64_t width = count_arg(call, 1), fill_length = (int64_t)utf8_length(fill);
    int64_t lacking = width - (int64_t)utf8_length(text);
    bool pads_left = call->expr->function->variant == SIDE_LEFT;
    struct buffer *out = evaluator_scratch(call->evaluator);
    buffer_put(out, text.data, pads_left ? 0 : characters_skip(text, width));
    for (; lacking > 0 && fill_length && out->length <= DATUM_TEXT_MAX; lacking -= fill_length)
        buffer_put(out, fill.data, characters_skip(fill, lacking));
    buffer_put(out, text.data, pads_left ? characters_skip(text, width) : 0);
    return invocation_return_scratch(call);
}

static int repeat_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    struct buffer *out = evaluator_scratch(call->evaluator);
    for (int64_t i = 0; i < count_arg(call, 1) && text.length && out->length <= DATUM_TEXT_MAX; i++)
        buffer_put(out, text.data, text.length);
    return invocation_return_scratch(call);
}

static int reverse_evaluate(struct expr_invocation *call)
{
    struct span text = text_arg(call, 0);
    struct buffer *out = evaluator_scratch(call->evaluator);
    for (size_t end = text.length, at = end; at-- > 0;)
        if (at == 0 || !utf8_continues(text.data[at])) {
            buffer_put(out, text.data + at, end - at);
            end = at;
        }
    return invocation_return_scratch(call);
}

enum joining { JOIN_STRICT, JOIN_SKIPPING, JOIN_SEPARATED };

/* || is NULL if any part is; concat and concat_ws leave such parts out. */
static int concat_evaluate(struct expr_slice slice, const struct expr *expr, struct datum *out)
{
    enum joining joining = (enum joining)expr->function->variant;
    struct datum **parts = memory_new(expr->arg_count, sizeof(struct datum *));
    int status = 0;
    for (size_t k = 0; k < expr->arg_count && status == 0; k++) {
        parts[k] = evaluator_borrow(slice.evaluator);
        status = slice_evaluate(slice, expr->args[k], EXPR_TEXT, parts[k]);
    }
    for (size_t i = 0; i < slice.count && status == 0; i++) {
        struct expr_invocation call = {slice.evaluator, expr, .row = slice.rows[i]};
        struct buffer *text = evaluator_scratch(slice.evaluator);
        bool separated = joining == JOIN_SEPARATED, is_null = separated && !parts[0][i].kind;
        for (size_t k = separated, joined = 0;
             k < expr->arg_count && !is_null && text->length <= DATUM_TEXT_MAX; k++) {
            is_null = joining == JOIN_STRICT && !parts[k][i].kind;
            if (parts[k][i].kind && separated && joined++)
                buffer_put(text, parts[0][i].text, parts[0][i].length);
            if (parts[k][i].kind)
                buffer_put(text, parts[k][i].text, parts[k][i].length);
        }
        status = is_null ? 0 : invocation_return_scratch(&call);
        out[i] = call.result;
    }
    free(parts);
    if (status == 0)
        slice.evaluator->borrowed -= expr->arg_count;
    return status;
}

/* After a mismatch, the last % takes one more byte; no earlier one needs to be tried again. */
static bool like_matches(struct span text, struct span pattern, int escape)
{
    size_t at = 0, next = 0, resume_at = 0, resume_next = 0;
    while (at < text.length) {
        int symbol = next < pattern.length ? (uint8_t)pattern.data[next] : -2;
        bool escaped = symbol == escape && next + 1 < pattern.length;
        if (escaped)
            symbol = (uint8_t)pattern.data[++next];
        next++;
        if (symbol == '%' && !escaped) {
            if (next == pattern.length)
                return true;
            resume_at = at;
            resume_next = next;
        } else if (symbol == '_' && !escaped) {
            at += characters_skip(bytes_from(text, at), 1);
        } else if (symbol == (uint8_t)text.data[at]) {
            at++;
        } else if (resume_next) {
            at = resume_at += characters_skip(bytes_from(text, resume_at), 1);
            next = resume_next;
        } else {
            return false;
        }
    }
    while (next < pattern.length && pattern.data[next] == '%' && escape != '%')
        next++;
    return next == pattern.length;
}

/* The variant says that letter case does not matter. */
static int like_evaluate(struct expr_invocation *call)
{
    for (size_t i = 0; call->expr->function->variant && i < call->expr->arg_count; i++)
        call->args[i] = text_change_case(call->evaluator, text_arg(call, i), false);
    bool has_escape = call->expr->arg_count > 2 && call->args[2].length;
    call->result = datum_int(like_matches(text_arg(call, 0), text_arg(call, 1),
                                          has_escape ? (uint8_t)call->args[2].text[0] : -1));
    return 0;
}

static int format_bytes_evaluate(struct expr_invocation *call)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    double size = trunc(datum_real(call->args[0]));
    size_t steps = 0;
    for (; fabs(size) >= 1024 && steps < COUNT_OF(units); steps++)
        size /= 1024;
    struct buffer *out = evaluator_scratch(call->evaluator);
    if (steps)
        buffer_printf(out, "%.1f %s", trunc(size * 10) / 10, units[steps - 1]);
    else
        buffer_printf(out, "%.0f %s", size, fabs(size) == 1 ? "byte" : "bytes");
    return invocation_return_scratch(call);
}

const struct expr_function string_functions[] = {
    {"||", "tt*", .of_slice = concat_evaluate, .syntax = SYNTAX_INFIX, .variant = JOIN_STRICT},
    {"concat", "tt*", .of_slice = concat_evaluate, .variant = JOIN_SKIPPING},
    {"concat_ws", "ttt*", .of_slice = concat_evaluate, .variant = JOIN_SEPARATED},
    {"LIKE", "btt", like_evaluate, .syntax = SYNTAX_INFIX},
    {"ILIKE", "btt", like_evaluate, .syntax = SYNTAX_INFIX, .variant = true},
    {"like_escape", "bttt", .of_row = like_evaluate},
    {"ilike_escape", "bttt", like_evaluate, .variant = true},
    {"length", "nt", .of_row = length_evaluate},
    {"strlen", "nt", length_evaluate, .variant = true},
    {"lower", "tt", .of_row = case_evaluate},
    {"upper", "tt", case_evaluate, .variant = true},
    {"substr", "tti|i", .of_row = substr_evaluate},
    {"left", "tti", end_evaluate, .variant = SIDE_LEFT},
    {"right", "tti", end_evaluate, .variant = SIDE_RIGHT},
    {"trim", "tt|t", trim_evaluate, .variant = SIDE_LEFT | SIDE_RIGHT},
    {"ltrim", "tt|t", trim_evaluate, .variant = SIDE_LEFT},
    {"rtrim", "tt|t", trim_evaluate, .variant = SIDE_RIGHT},
    {"lpad", "ttit", pad_evaluate, .variant = SIDE_LEFT},
    {"rpad", "ttit", pad_evaluate, .variant = SIDE_RIGHT},
    {"starts_with", "btt", affix_evaluate, .variant = SIDE_LEFT},
    {"ends_with", "btt", affix_evaluate, .variant = SIDE_RIGHT},
    {"contains", "btt", .of_row = position_evaluate},
    {"strpos", "ntt", .of_row = position_evaluate},
    {"replace", "tttt", .of_row = replace_evaluate},
    {"split_part", "ttti", .of_row = split_part_evaluate},
    {"repeat", "tti", .of_row = repeat_evaluate},
    {"reverse", "tt", .of_row = reverse_evaluate},
    {"format_bytes", "tn", .of_row = format_bytes_evaluate},
    {0},
};
