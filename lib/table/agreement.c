/* The check that the leaves of a wave agree on how to read text, and on what each column holds. */
#include "table/agreement.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/hash.h"

/* What a column held where it first had a value in a wave. */
struct seen_column {
    uint64_t wave, batch; /* in which it was last seen; batches count from 1 */
    enum column_type type;
    bool mixed; /* it has since had another kind of value, for an accepted reason */
    struct buffer origin;
};

static struct buffer *name_lower(struct agreement *agreement, const char *name)
{
    agreement->key.length = 0;
    for (; *name; name++)
        buffer_put_u8(&agreement->key, (uint8_t)tolower((unsigned char)*name));
    return &agreement->key;
}

static struct seen_column *seen_find(struct agreement *agreement, const char *name)
{
    agreement->columns.value_size = sizeof(struct seen_column);
    return map_get(&agreement->columns, buffer_span(name_lower(agreement, name)));
}

static int mismatch_describe(struct seen_column *seen, struct field field,
                             const struct origin *origin, struct error *error)
{
    struct buffer name = {0};
    origin_put_name(origin, &name);
    const char *other = buffer_string(&seen->origin);
    bool same = strcmp(buffer_string(&name), other) == 0;
    error_describe(error, false, "column '%s' is %s in %s, but %s in %s%s", field.name,
                   column_type_name(seen->type), other, column_type_name(field.type),
                   same ? "a later part of " : "", name.data);
    buffer_free(&name);
    return -1;
}

/* One leaf's keys or versions may all be numbers where another's are not. The column has values. */
static bool text_suits_numbers(const struct column *column, enum projection projection)
{
    size_t row = 0;
    while (column_is_missing(column, row))
        row++;
    struct span first = column_text(column, row);
    return projection == PROJECT_TEXT || (first.length && isdigit((unsigned char)*first.data));
}

int agreement_check(struct agreement *agreement, const struct table *table,
                    const enum projection *projections, const struct batch *batch, bool retyped,
                    struct error *error)
{
    agreement->batch++;
    for (size_t i = 0; i < table->field_count; i++) {
        enum column_type type = table->fields[i].type;
        if (projections[i] == PROJECT_NONE ||
            !column_has_values(&batch->columns[i], batch->row_count) ||
            (type == COLUMN_TEXT && text_suits_numbers(&batch->columns[i], projections[i])))
            continue;
        struct seen_column *seen = seen_find(agreement, table->fields[i].name);
        if (seen->batch == 0 || seen->wave != agreement->wave) {
            seen->wave = agreement->wave;
            seen->type = type;
            seen->mixed = false;
            seen->origin.length = 0;
            origin_put_name(batch->origin, &seen->origin);
        } else if (seen->type != type && column_type_widen(seen->type, type) == COLUMN_TEXT) {
            bool name_repeated = seen->batch == agreement->batch;
            if (!seen->mixed && !retyped && !name_repeated)
                return mismatch_describe(seen, table->fields[i], batch->origin, error);
            seen->mixed = true;
        }
        seen->batch = agreement->batch;
    }
    return 0;
}

void agreement_next_wave(struct agreement *agreement)
{
    agreement->wave++;
}

enum { ANSWER_MAX = 80, QUESTIONS_MAX = 1 << 17 };

struct answer {
    bool given;
    struct buffer text, origin;
};

/* The lowest and the highest of the sure answers are enough to show that some other differs. */
enum { ANSWER_UNSURE, ANSWER_LOWEST, ANSWER_HIGHEST, ANSWER_COUNT };

struct question {
    enum claim_topic topic;
    uint32_t subject;
    struct answer answers[ANSWER_COUNT];
};

void claim_put(struct buffer *reading, struct claim claim)
{
    enum { HASH_SHOWN = 12 };
    struct buffer answer = {0};
    if (claim.answer.length > ANSWER_MAX) {
        buffer_put(&answer, claim.answer.data, ANSWER_MAX - HASH_SHOWN);
        buffer_printf(&answer, "... %08x",
                      (unsigned)hash_bytes(claim.answer.data, claim.answer.length));
        claim.answer = buffer_span(&answer);
    }
    buffer_put_varint(reading, claim.topic);
    buffer_put_varint(reading, claim.subject);
    buffer_put_u8(reading, claim.sure);
    buffer_put_span(reading, claim.answer);
    buffer_free(&answer);
}

static void side_put(struct buffer *out, const struct question *question, struct span answer,
                     const char *origin)
{
    int length = (int)answer.length;
    if (question->topic == CLAIM_HEADER && !length)
        buffer_printf(out, "%s seems to have no header", origin);
    else if (question->topic == CLAIM_HEADER)
        buffer_printf(out, "%s seems to have the header '%.*s'", origin, length, answer.data);
    else if (question->topic == CLAIM_NAME)
        buffer_printf(out, "column %u is '%.*s' in %s", question->subject, length, answer.data,
                      origin);
    else if (question->topic == CLAIM_FULL_NAME)
        buffer_printf(out, "the column is '%.*s' in %s", length, answer.data, origin);
    else if (question->topic == CLAIM_POINT)
        buffer_printf(out, "%s seems to have the decimal mark '%.*s'", origin, length, answer.data);
    else if (question->topic == CLAIM_ROWS && !length)
        buffer_printf(out, "the rows of %s are its objects", origin);
    else if (question->topic == CLAIM_ROWS)
        buffer_printf(out, "the rows of %s seem to be in \"%.*s\"", origin, length, answer.data);
    else
        buffer_printf(out, "%s is %ssplit at '%c'", origin,
                      span_equal(answer, span_of("y")) ? "" : "not ", (char)question->subject);
}

static const char *const remedies[] = {
    [CLAIM_HEADER] = "give --header or --no-header",
    [CLAIM_NAME] = "give the column by its name",
    [CLAIM_DELIMITER] = "give the delimiter with -d",
    [CLAIM_POINT] = "save numbers without separators of thousands",
    [CLAIM_ROWS] = "name a column of the rows that are meant",
    [CLAIM_FULL_NAME] = "give its whole name",
};

static int conflict_refuse(const struct question *question, struct answer *known,
                           struct span answer, const struct origin *origin, struct error *error)
{
    struct buffer first = {0}, name = {0}, text = {0};
    origin_put_name(origin, &name);
    if (span_equal(buffer_span(&name), buffer_span(&known->origin))) {
        name.length = 0;
        buffer_printf(&name, "another part of %s", buffer_string(&known->origin));
        buffer_put_text(&first, "one part of ");
    }
    buffer_put_text(&first, buffer_string(&known->origin));
    side_put(&text, question, buffer_span(&known->text), buffer_string(&first));
    buffer_put_text(&text, ", but ");
    side_put(&text, question, answer, buffer_string(&name));
    error_describe(error, false, "%s; %s", buffer_string(&text), remedies[question->topic]);
    buffer_free(&first);
    buffer_free(&name);
    buffer_free(&text);
    return -1;
}

static void answer_set(struct answer *answer, struct span text, const struct origin *origin)
{
    answer->given = true;
    answer->text.length = answer->origin.length = 0;
    buffer_put(&answer->text, text.data, text.length);
    origin_put_name(origin, &answer->origin);
}

static int claim_add(struct agreement *agreement, struct claim claim, const struct origin *origin,
                     struct error *error)
{
    uint32_t key[] = {claim.topic, claim.subject};
    agreement->questions.value_size = sizeof(struct question);
    struct question *question = map_get(&agreement->questions, MAP_KEY(key));
    question->topic = claim.topic;
    question->subject = claim.subject;
    for (size_t i = 0; i < ANSWER_COUNT; i++) {
        struct answer *known = &question->answers[i];
        int order = span_compare(claim.answer, buffer_span(&known->text));
        bool known_sure = i != ANSWER_UNSURE;
        if (known->given && order && !(claim.sure && known_sure))
            return conflict_refuse(question, known, claim.answer, origin, error);
        if (claim.sure == known_sure &&
            (!known->given || (i == ANSWER_LOWEST ? order < 0 : order > 0)))
            answer_set(known, claim.answer, origin);
    }
    return 0;
}

static int claims_add(struct agreement *agreement, struct span reading, enum claim_topic first,
                      const struct origin *origin, struct error *error)
{
    for (struct cursor cursor = cursor_of(reading); cursor.left;) {
        uint64_t topic = cursor_varint(&cursor);
        struct claim claim = {.subject = (uint32_t)cursor_bounded(&cursor, UINT32_MAX)};
        claim.sure = cursor_u8(&cursor);
        claim.answer = cursor_span(&cursor);
        if (cursor.failed || claim.answer.length > ANSWER_MAX ||
            agreement->questions.count > QUESTIONS_MAX) {
            error_describe(error, false, "the account of how its text was read is malformed");
            return origin_error(origin, error);
        }
        if (topic < first || topic > CLAIM_KEY)
            continue; /* unwanted, or a later release's */
        claim.topic = (enum claim_topic)topic;
        claim.sure |= topic == CLAIM_KEY;
        if (claim_add(agreement, claim, origin, error) < 0)
            return -1;
    }
    return 0;
}

int agreement_add_reading(struct agreement *agreement, struct span reading,
                          const struct origin *origin, struct error *error)
{
    return claims_add(agreement, reading, CLAIM_HEADER, origin, error);
}

int agreement_add_keys(struct agreement *agreement, struct span reading,
                       const struct origin *origin, struct error *error)
{
    return claims_add(agreement, reading, CLAIM_KEY, origin, error);
}

void agreement_note_key(struct agreement *agreement, const char *name, bool seen,
                        const struct origin *origin)
{
    struct buffer *lower = name_lower(agreement, name);
    struct claim claim = {CLAIM_KEY,
                          (uint32_t)hash_bytes(lower->data, lower->length),
                          {name, seen ? 0 : MIN(lower->length, ANSWER_MAX)},
                          true};
    struct error unused;
    claim_add(agreement, claim, origin, &unused);
}

int agreement_check_keys(const struct agreement *agreement, struct error *error)
{
    for (size_t q = 0; q < agreement->questions.count; q++) {
        const struct question *question = map_value(&agreement->questions, q);
        struct span name = buffer_span(&question->answers[ANSWER_LOWEST].text);
        if (question->topic == CLAIM_KEY && name.length)
            return error_set(error, "no column '%.*s': no row of any host has that key",
                             (int)name.length, name.data);
    }
    return 0;
}

struct span agreement_reading(struct agreement *agreement)
{
    agreement->reading.length = 0;
    if (agreement->questions.count == 0)
        return buffer_span(&agreement->reading);
    size_t *order = map_sort(&agreement->questions, NULL);
    for (size_t q = 0; q < agreement->questions.count; q++) {
        const struct question *question = map_value(&agreement->questions, order[q]);
        const struct answer *answers = question->answers;
        for (size_t i = 0; i < ANSWER_COUNT; i++) {
            struct span text = buffer_span(&answers[i].text);
            bool repeats = i == ANSWER_HIGHEST &&
                           (question->topic == CLAIM_KEY ||
                            span_equal(text, buffer_span(&answers[ANSWER_LOWEST].text)));
            if (answers[i].given && !repeats)
                claim_put(&agreement->reading, (struct claim){question->topic, question->subject,
                                                              text, i != ANSWER_UNSURE});
        }
    }
    free(order);
    return buffer_span(&agreement->reading);
}

static void questions_free(struct agreement *agreement)
{
    for (size_t q = 0; q < agreement->questions.count; q++) {
        struct question *question = map_value(&agreement->questions, q);
        for (size_t i = 0; i < ANSWER_COUNT; i++) {
            buffer_free(&question->answers[i].text);
            buffer_free(&question->answers[i].origin);
        }
    }
    map_free(&agreement->questions);
    buffer_free(&agreement->reading);
}

void agreement_free(struct agreement *agreement)
{
    for (size_t i = 0; i < agreement->columns.count; i++)
        buffer_free(&((struct seen_column *)map_value(&agreement->columns, i))->origin);
    map_free(&agreement->columns);
    buffer_free(&agreement->key);
    questions_free(agreement);
    *agreement = (struct agreement){0};
}
