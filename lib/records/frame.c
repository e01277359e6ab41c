/* The frames of a record stream: their headers and checksums, and the small payloads. */
#include "records/frame.h"

#include <libdeflate.h>
#include <zlib.h>

enum { CHECKSUM_BYTES = 4, HEADER_PARITY = 0xa5, DEFLATE_BEST_RATIO = 1032, DEFLATE_MIN = 128 };

static const char magic[FRAME_HEADER] = FRAME_MAGIC;

struct header {
    uint32_t length;
    uint8_t kind, flags, version, check;
};

static const uint8_t flags_allowed[FRAME_UNKNOWN] = {
    [FRAME_START] = FRAME_LIVE, [FRAME_TABLES] = FRAME_RETYPED, [FRAME_ROWS] = FRAME_DEFLATED};

static uint8_t header_parity(const struct header *header)
{
    uint64_t bits;
    memcpy(&bits, header, sizeof bits);
    bits ^= bits >> 32;
    bits ^= bits >> 16;
    return (uint8_t)(bits ^ bits >> 8);
}

static size_t frame_size(size_t payload_length)
{
    size_t size = FRAME_HEADER + payload_length + CHECKSUM_BYTES;
    return size + -size % FRAME_ALIGNMENT;
}

static uint32_t checksum_of(const char *frame, size_t size)
{
    return libdeflate_crc32(0, frame, size - CHECKSUM_BYTES);
}

enum frame_sniff frame_sniff(struct span bytes)
{
    size_t length = MIN(bytes.length, sizeof magic), wrong = 0;
    for (size_t i = 0; i < length; i++)
        wrong += bytes.data[i] != magic[i];
    if (wrong > 1 || (length == 1 && (signed char)bytes.data[0] >= '\t'))
        return SNIFF_OTHER;
    return length == sizeof magic || (length && !wrong) ? SNIFF_RECORDS : SNIFF_NEED_MORE;
}

static int unknown_frame_refuse(const struct header *header, struct error *error)
{
    return error_set(error,
                     "a frame of kind %u with flags %u, from version %u of the record format, is "
                     "unknown to this program, which reads version %d",
                     header->kind, header->flags, header->version, RECORDS_VERSION);
}

int frame_measure(struct span bytes, struct frame *frame, struct error *error)
{
    struct header header;
    if (bytes.length < sizeof header)
        return 0;
    size_t lead = memcmp(bytes.data, magic, sizeof magic) == 0 ? sizeof magic : 0;
    if (bytes.length < lead + sizeof header)
        return 0;
    memcpy(&header, bytes.data + lead, sizeof header);
    if (header_parity(&header) != HEADER_PARITY || (header.kind == FRAME_START) != (lead != 0))
        return error_set(error, "damaged records: a frame's header is wrong");
    if (header.length > FRAME_MAX)
        return error_set(error, "a frame of %lu bytes is over the limit of %d",
                         (unsigned long)header.length, FRAME_MAX);
    bool known = header.kind < FRAME_UNKNOWN &&
                 !(header.flags & ~(flags_allowed[header.kind] | FRAME_OPTIONAL));
    if (!known && (lead || !(header.flags & FRAME_OPTIONAL)))
        return unknown_frame_refuse(&header, error);
    *frame = (struct frame){.kind = known ? header.kind : FRAME_UNKNOWN,
                            .whole = {bytes.data, lead + frame_size(header.length)},
                            .payload = {bytes.data + lead + sizeof header, header.length},
                            .flags = header.flags,
                            .live = lead && (header.flags & FRAME_LIVE)};
    return 1;
}

bool frame_is_sound(const struct frame *frame)
{
    uint32_t stated;
    memcpy(&stated, frame->whole.data + frame->whole.length - sizeof stated, sizeof stated);
    return stated ==
           checksum_of(frame->payload.data - FRAME_HEADER, frame_size(frame->payload.length));
}

int frame_parse(struct span bytes, struct frame *frame, struct error *error)
{
    int measured = frame_measure(bytes, frame, error);
    if (measured <= 0)
        return measured;
    if (bytes.length < frame->whole.length)
        return 0;
    return frame_is_sound(frame) ? 1
                                 : error_set(error, "damaged records: a frame's checksum is wrong");
}

int frame_inflate(const struct frame *frame, struct buffer *room, struct span *payload,
                  struct error *error)
{
    *payload = frame->payload;
    if (!(frame->flags & FRAME_DEFLATED))
        return 0;
    struct cursor cursor = cursor_of(frame->payload);
    uLong stated = cursor_u32(&cursor), length = stated, packed = cursor.left;
    if (stated > FRAME_MAX)
        return error_set(error, "a frame that inflates to %lu bytes is over the limit of %d",
                         stated, FRAME_MAX);
    room->length = 0;
    if (cursor.failed || stated / DEFLATE_BEST_RATIO > packed ||
        uncompress2((Bytef *)buffer_reserve(room, stated), &length, (const Bytef *)cursor.at,
                    &packed) != Z_OK ||
        length != stated || packed != cursor.left)
        return error_set(error, "damaged records: a frame does not inflate to its stated size");
    *payload = (struct span){room->data, length};
    return 0;
}

int frame_read_origin(const struct frame *frame, int64_t *rank, const char **host,
                      struct error *error)
{
    struct cursor cursor = cursor_of(frame->payload);
    *rank = (int64_t)cursor_varint(&cursor);
    *host = cursor.at;
    if (cursor.left == 0 || strnlen(cursor.at, cursor.left) != cursor.left - 1)
        return error_set(error, "damaged records: malformed origin");
    return 0;
}

int64_t frame_wave_batches(const struct frame *frame)
{
    struct cursor cursor = cursor_of(frame->payload);
    return (int64_t)cursor_bounded(&cursor, INT64_MAX) - 1;
}

bool frame_wave_is_whole(const struct frame *frame, uint64_t number, int64_t batches)
{
    struct cursor cursor = cursor_of(frame->payload);
    uint64_t stated = cursor_varint(&cursor);
    if ((stated && stated != (uint64_t)batches + 1) || cursor_varint(&cursor) != number ||
        cursor_varint(&cursor) > UINT32_MAX || cursor_varint(&cursor) != 0)
        return false;
    if (cursor.left == 2 && !cursor.at[0] && !cursor.at[1])
        return true; /* It lists no ranks and no hosts, as a leaf's waves do. */
    struct wave_mark mark = {0};
    struct error unused;
    bool is_sound = frame_read_wave(frame, &mark, &unused) == 0;
    wave_mark_free(&mark);
    return is_sound;
}

int frame_read_wave(const struct frame *frame, struct wave_mark *mark, struct error *error)
{
    struct cursor cursor = cursor_of(frame->payload);
    cursor_bounded(&cursor, INT64_MAX);
    mark->number = cursor_bounded(&cursor, INT64_MAX);
    mark->leaf_count = cursor_bounded(&cursor, UINT32_MAX);
    mark->missing_count = cursor_bounded(&cursor, UINT32_MAX);
    rank_set_decode(&mark->ranks, &cursor);
    struct span hosts = cursor_span(&cursor);
    if (!cursor_done(&cursor))
        return error_set(error, "damaged records: malformed end of a wave");
    if (!span_equal(hosts, span_of(mark->missing_hosts ? mark->missing_hosts : ""))) {
        free((char *)mark->missing_hosts);
        mark->missing_hosts = memory_copy(hosts.data, hosts.length);
    }
    return 0;
}

int frame_read_failed(const struct frame *frame, struct wave_mark *mark, struct error *error)
{
    struct cursor cursor = cursor_of(frame->payload);
    uint64_t count = cursor_bounded(&cursor, UINT32_MAX);
    struct span hosts = cursor_span(&cursor);
    if (!cursor_done(&cursor))
        return error_set(error, "damaged records: malformed list of failed leaves");
    struct buffer all = {0};
    if (mark->failed_hosts && *mark->failed_hosts)
        buffer_printf(&all, "%s%s", mark->failed_hosts, hosts.length ? "," : "");
    buffer_put(&all, hosts.data, hosts.length);
    free((char *)mark->failed_hosts);
    mark->failed_hosts = buffer_string(&all);
    mark->failed_count += count;
    return 0;
}

void wave_mark_forget_failed(struct wave_mark *mark)
{
    free((char *)mark->failed_hosts);
    mark->failed_hosts = NULL;
    mark->failed_count = 0;
}

void wave_mark_free(struct wave_mark *mark)
{
    wave_mark_forget_failed(mark);
    rank_set_free(&mark->ranks);
    free((char *)mark->missing_hosts);
    *mark = (struct wave_mark){0};
}

size_t frame_open(struct buffer *out)
{
    buffer_put_u64(out, 0);
    return out->length - FRAME_HEADER;
}

void frame_close(struct buffer *out, size_t opened, enum frame_kind kind, unsigned flags)
{
    enum { TRAILER_MAX = 16 };
    size_t length = out->length - opened - FRAME_HEADER, size = frame_size(length);
    memset(buffer_reserve(out, TRAILER_MAX), 0, TRAILER_MAX);
    struct header header = {(uint32_t)length, (uint8_t)kind, (uint8_t)flags, RECORDS_VERSION, 0};
    header.check = header_parity(&header) ^ HEADER_PARITY;
    memcpy(out->data + opened, &header, sizeof header);
    out->length = opened + size - CHECKSUM_BYTES;
    buffer_put_u32(out, checksum_of(out->data + opened, size));
}

unsigned frame_deflate(struct buffer *out, size_t opened, struct buffer *room)
{
    size_t start = opened + FRAME_HEADER, length = out->length - start;
    if (length < DEFLATE_MIN)
        return 0;
    uLong packed = length - FRAME_ALIGNMENT;
    room->length = 0;
    if (compress2((Bytef *)buffer_reserve(room, packed), &packed, (const Bytef *)out->data + start,
                  length, Z_BEST_SPEED) != Z_OK)
        return 0;
    out->length = start;
    buffer_put_u32(out, (uint32_t)length);
    buffer_put(out, room->data, packed);
    return FRAME_DEFLATED;
}

void frame_put(struct buffer *out, enum frame_kind kind, unsigned flags, struct span payload)
{
    size_t opened = frame_open(out);
    buffer_put(out, payload.data, payload.length);
    frame_close(out, opened, kind, flags);
}

void frame_put_start(struct buffer *out, bool live)
{
    buffer_put(out, magic, sizeof magic);
    frame_close(out, frame_open(out), FRAME_START, live ? FRAME_LIVE : 0);
}

void frame_put_origin(struct buffer *out, int64_t rank, const char *host)
{
    size_t opened = frame_open(out);
    buffer_put_varint(out, (uint64_t)rank);
    buffer_put(out, host, strlen(host) + 1);
    frame_close(out, opened, FRAME_ORIGIN, 0);
}

static void failed_put(struct buffer *out, const struct wave_mark *mark)
{
    size_t opened = frame_open(out);
    buffer_put_varint(out, mark->failed_count);
    buffer_put_span(out, span_of(mark->failed_hosts ? mark->failed_hosts : ""));
    frame_close(out, opened, FRAME_FAILED, FRAME_OPTIONAL);
}

void frame_put_counted_wave(struct buffer *out, const struct wave_mark *mark, int64_t batches)
{
    if (mark->failed_count)
        failed_put(out, mark);
    size_t opened = frame_open(out);
    buffer_put_varint(out, (uint64_t)(batches + 1));
    buffer_put_varint(out, mark->number);
    buffer_put_varint(out, mark->leaf_count);
    buffer_put_varint(out, mark->missing_count);
    rank_set_encode(&mark->ranks, out);
    buffer_put_span(out, span_of(mark->missing_hosts ? mark->missing_hosts : ""));
    frame_close(out, opened, FRAME_WAVE, 0);
}

void frame_put_wave(struct buffer *out, const struct wave_mark *mark)
{
    frame_put_counted_wave(out, mark, -1);
}

void frame_put_end(struct buffer *out)
{
    frame_close(out, frame_open(out), FRAME_END, 0);
}

void frame_put_abort(struct buffer *out, const char *reason)
{
    frame_put_start(out, false);
    frame_put(out, FRAME_ABORT, FRAME_OPTIONAL, span_of(reason));
}
