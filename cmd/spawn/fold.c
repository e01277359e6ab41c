/* Folding equal lines of stderr. Each host's lines keep their order, and none is dropped. */
#include "cmd/spawn/fold.h"

#include "base/io.h"
#include "topo/hostlist.h"

/* Lines wait until none has come for the first of these times, but no longer than the second. */
static const double quiet_seconds = 1, longest_seconds = 3;
enum { LINES_MAX = 1024, BYTES_MAX = 1 << 20 };

struct folded_line {
    uint32_t text; /* its number in `texts` */
    size_t next;   /* the next line with that text, plus 1; or 0 */
    struct hostlist *hosts;
};

struct fold fold_new(struct outbuf *out, uint32_t leaf_count)
{
    return (struct fold){.out = out,
                         .leaf_count = leaf_count,
                         .texts = {.value_size = sizeof(size_t)},
                         .hosts = {.value_size = sizeof(size_t)}};
}

void fold_flush(struct fold *fold)
{
    struct buffer line = {0};
    for (size_t i = 0; i < fold->count; i++) {
        struct span key = map_key(&fold->texts, fold->lines[i].text);
        line.length = 0;
        buffer_put_text(&line, *key.data ? "tbon-spawn: " : "");
        hostlist_fold(fold->lines[i].hosts, &line);
        buffer_put_text(&line, ": ");
        buffer_put(&line, key.data + 1, key.length - 1);
        buffer_put_u8(&line, '\n');
        outbuf_put_text(fold->out, buffer_span(&line));
        hostlist_free(fold->lines[i].hosts);
    }
    buffer_free(&line);
    free(fold->lines);
    map_free(&fold->texts);
    map_free(&fold->hosts);
    *fold = fold_new(fold->out, fold->leaf_count);
}

/* The host joins the first equal line that comes after all those that it is in already. */
static void line_add(struct fold *fold, struct span host, struct span key)
{
    if (fold->count >= LINES_MAX || fold->texts.keys.length >= BYTES_MAX)
        fold_flush(fold);
    fold->lines = memory_grow(fold->lines, &fold->capacity, fold->count + 1, sizeof *fold->lines);
    uint32_t text = map_add(&fold->texts, key);
    size_t *place = map_value(&fold->texts, text), *last = map_get(&fold->hosts, host);
    while (*place && *place <= *last)
        place = &fold->lines[*place - 1].next;
    if (!*place) {
        fold->lines[fold->count++] = (struct folded_line){text, 0, hostlist_new()};
        *place = fold->count;
    }
    *last = *place;
    hostlist_append(fold->lines[*place - 1].hosts, host);
    fold->last_at = io_now();
    if (fold->first_at == 0)
        fold->first_at = fold->last_at;
}

void fold_put(struct fold *fold, struct span host, bool is_warning, const struct spool *lane,
              const struct item *item)
{
    struct buffer key = {0};
    buffer_put_u8(&key, is_warning);
    for (uint64_t at = item->body; at < item->body_end;) {
        struct span piece = spool_peek(lane, at, item->body_end);
        const char *newline = memchr(piece.data, '\n', piece.length);
        size_t length = newline ? (size_t)(newline - piece.data) : piece.length;
        buffer_put(&key, piece.data, length);
        at += length + (newline != NULL);
        if (newline || at == item->body_end) {
            line_add(fold, host, buffer_span(&key));
            key.length = 1;
        }
    }
    buffer_free(&key);
}

void fold_step(struct fold *fold)
{
    if (fold->count == 0)
        return;
    bool is_unanimous = true;
    for (size_t i = 0; i < fold->count && is_unanimous; i++)
        is_unanimous = hostlist_count(fold->lines[i].hosts) >= fold->leaf_count;
    if (is_unanimous ||
        io_now() >= MIN(fold->last_at + quiet_seconds, fold->first_at + longest_seconds))
        fold_flush(fold);
}
