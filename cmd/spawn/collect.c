/* Keeping the leaves' text in spools, and showing it by class or as a table. */
#include "cmd/spawn/collect.h"

#include <unistd.h>

#include "base/hash.h"
#include "reduce/diff.h"
#include "table/value.h"

enum { BATCH_BYTES = 1 << 20 };

/* Leaves that ended in the same way with the same stdout. */
struct output_class {
    struct rank_set ranks;
    uint32_t size;
    const struct outcome_group *group;
    const struct spool *text;
};

static struct spool *text_of(struct collection *collection, uint32_t rank,
                             enum collected_stream stream)
{
    const struct job *job = collection->report->job;
    if (!collection->texts)
        collection->texts = memory_new(job->size, sizeof *collection->texts);
    return &collection->texts[job_rank(job, rank)][stream];
}

void collection_put(struct collection *collection, uint32_t rank, enum collected_stream stream,
                    const struct spool *lane, const struct item *item)
{
    spool_put_spooled(text_of(collection, rank, stream), lane, item->body, item->body_end);
}

static struct span text_load(const struct spool *text, struct buffer *out)
{
    struct error error;
    out->length = 0;
    spool_read(text, text->start, buffer_reserve(out, spool_size(text)), spool_size(text));
    out->length = spool_size(text);
    if (spool_check(&error) < 0)
        cli_die(&error);
    return buffer_span(out);
}

static uint64_t text_hash(const struct spool *text)
{
    char block[4096];
    uint64_t hash = 0;
    for (uint64_t at = text->start; at < text->end; at += sizeof block) {
        size_t length = MIN(text->end - at, sizeof block);
        spool_read(text, at, block, length);
        hash = hash_mix(hash ^ hash_bytes(block, length));
    }
    return hash;
}

/* Success comes first, then the larger class, then the lower rank. */
static int class_compare(const void *left, const void *right)
{
    const struct output_class *a = left, *b = right;
    if ((a->group->state == STATE_OK) != (b->group->state == STATE_OK))
        return a->group->state == STATE_OK ? -1 : 1;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->ranks.runs[0].first < b->ranks.runs[0].first ? -1 : 1;
}

/* Leaves that never ran, or were lost without a word, are named on stderr and have no class. */
static void group_classify(struct collection *collection, const struct outcome_group *group,
                           struct map *classes)
{
    for (size_t i = 0; i < group->ranks.count; i++) {
        for (uint32_t rank = group->ranks.runs[i].first; rank < group->ranks.runs[i].end; rank++) {
            const struct spool *text = text_of(collection, rank, COLLECTED_STDOUT);
            if (group->state > STATE_FAILED && spool_size(text) == 0)
                continue;
            uint64_t key[] = {(uintptr_t)group, spool_size(text), text_hash(text)};
            struct output_class *class = map_get(classes, MAP_KEY(key));
            rank_set_add(&class->ranks, rank, rank + 1);
            *class = (struct output_class){class->ranks, class->size + 1, group, text};
        }
    }
}

static void title_put(const struct report *report, const struct output_class *class,
                      struct buffer *out)
{
    report_put_hosts(report->client->plan, &class->ranks, out);
    if (class->size > 1)
        buffer_printf(out, " (%u)", class->size);
    if (class->group->exit > 0)
        buffer_printf(out, ": exit %d", class->group->exit);
    else if (class->group->state != STATE_OK)
        buffer_printf(out, ": %s", state_name(class->group->state));
    buffer_put_u8(out, '\n');
}

static void class_write(const struct report *report, const struct output_class *class,
                        struct outbuf *out)
{
    static const char rule[] = "---------------\n";
    struct buffer title = {0};
    buffer_put_text(&title, rule);
    title_put(report, class, &title);
    buffer_put_text(&title, rule);
    outbuf_put_text(out, buffer_span(&title));
    outbuf_put_lines(out, (struct span){0}, class->text,
                     &(struct item){.body = class->text->start, .body_end = class->text->end});
    buffer_free(&title);
}

static void difference_write(const struct report *report, const struct output_class *usual,
                             const struct output_class *class, struct outbuf *out)
{
    struct buffer old = {0}, new = {0}, lines = {0};
    buffer_put_text(&lines, "--- ");
    title_put(report, usual, &lines);
    buffer_put_text(&lines, "+++ ");
    title_put(report, class, &lines);
    diff_put(text_load(usual->text, &old), text_load(class->text, &new), &lines);
    buffer_put(&lines, "\n", lines.data[lines.length - 1] != '\n');
    outbuf_put_text(out, buffer_span(&lines));
    buffer_free(&old);
    buffer_free(&new);
    buffer_free(&lines);
}

void collection_write_classes(struct collection *collection, bool as_differences,
                              struct outbuf *out)
{
    const struct report *report = collection->report;
    struct map found = {.value_size = sizeof(struct output_class)};
    for (size_t i = 0; i < report->outcome.count; i++)
        group_classify(collection, &report->outcome.groups[i], &found);
    if (found.count == 0)
        return;
    struct output_class *classes = map_value(&found, 0);
    qsort(classes, found.count, sizeof *classes, class_compare);
    bool has_text = false;
    for (size_t i = 0; i < found.count; i++)
        has_text |= spool_size(classes[i].text) > 0;
    for (size_t i = 0; i < found.count; i++) {
        if (as_differences && i > 0)
            difference_write(report, &classes[0], &classes[i], out);
        else if (!as_differences && (has_text || found.count > 1))
            class_write(report, &classes[i], out);
    }
    for (size_t i = 0; i < found.count; i++)
        rank_set_free(&classes[i].ranks);
    map_free(&found);
    struct error error;
    if (spool_check(&error) < 0)
        cli_die(&error);
}

enum { HOST, STATE, EXIT, FIRST_TEXT, NO_NUMBER = FIRST_TEXT + COLLECTED_COUNT };

/* Words go in a column of their own, or one host's would turn the others' numbers into labels. */
static void metric_put(struct span text, struct builder *rows)
{
    struct number number;
    struct span trimmed = span_trim(text);
    bool is_words =
        text_number(trimmed, (struct decimal_marks){0}, PROJECT_NUMBER, &number) == NUMBER_INVALID;
    builder_text(rows, FIRST_TEXT + COLLECTED_STDOUT, is_words ? span_of("") : trimmed);
    builder_text(rows, NO_NUMBER, is_words ? text : span_of(""));
}

/* Returns the bytes of text in the row. A text goes without its last newline. */
static size_t row_put(struct collection *collection, uint32_t rank, bool is_prom,
                      struct builder *rows)
{
    const struct report *report = collection->report;
    const struct outcome_group *group = outcome_find(&report->outcome, rank);
    struct buffer cell = {0};
    size_t bytes = 0;
    plan_leaf_name(report->client->plan, rank, true, &cell);
    builder_text(rows, HOST, buffer_span(&cell));
    builder_text(rows, STATE, span_of(state_name(group->state)));
    /* Prometheus has no missing values, and a host that is down must not vanish from it. */
    if (group->exit == EXIT_NONE && !is_prom)
        builder_missing(rows, EXIT);
    else
        builder_int(rows, EXIT, group->exit == EXIT_NONE ? EXIT_UNKNOWN : group->exit);
    for (unsigned stream = 0; stream < COLLECTED_COUNT; stream++) {
        struct span text = text_load(text_of(collection, rank, stream), &cell);
        text.length -= text.length && text.data[text.length - 1] == '\n';
        bytes += text.length;
        if (is_prom && stream == COLLECTED_STDOUT)
            metric_put(text, rows);
        else
            builder_text(rows, FIRST_TEXT + stream, text);
    }
    buffer_free(&cell);
    return bytes;
}

void collection_write_report(struct collection *collection, struct tables *tables)
{
    static const struct field fields[] = {{"host", COLUMN_TEXT},   {"state", COLUMN_TEXT},
                                          {"exit", COLUMN_INT},    {"stdout", COLUMN_TEXT},
                                          {"stderr", COLUMN_TEXT}, {"text", COLUMN_TEXT}};
    bool is_prom = tables_format(tables, STDOUT_FILENO) == FORMAT_PROM;
    const struct table table = {"report", COUNT_OF(fields) - !is_prom, fields};
    const struct rank_set *selected = &collection->report->job->selected;
    struct builder *rows = builder_new(&table);
    answer_begin(tables, &table);
    size_t bytes = 0;
    for (size_t i = 0; i < selected->count; i++) {
        for (uint32_t rank = selected->runs[i].first; rank < selected->runs[i].end; rank++) {
            bytes += row_put(collection, rank, is_prom, rows);
            if (bytes < BATCH_BYTES && rank + 1 < selected->runs[selected->count - 1].end)
                continue;
            struct batch batch = builder_batch(rows);
            answer_add(tables, &batch);
            builder_clear(rows);
            bytes = 0;
        }
    }
    builder_free(rows);
    tables_finish(tables, STATUS_COMPLETE);
}

void collection_free(struct collection *collection)
{
    for (uint32_t i = 0; collection->texts && i < collection->report->job->size; i++)
        for (int stream = 0; stream < COLLECTED_COUNT; stream++)
            spool_free(&collection->texts[i][stream]);
    free(collection->texts);
}
