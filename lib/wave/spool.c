/*
 * Queues of bytes as lists of extents of pages, which several spools may share. A page that fills
 * when memory is short moves to the file.
 */
#include "wave/spool.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PAGE_BYTES = 16384, MEMORY_BYTES = 1 << 20, CACHE_LINE = 64, BUSY_PAGES = 64 };

/* A shorter piece is copied, so that it does not keep a whole page in use. */
enum { SHARED_MIN = PAGE_BYTES / 4 };

struct spool_page {
    char *data; /* NULL if the page is in the file */
    uint32_t capacity, slot;
    size_t users; /* extents, and the spool whose tail it is */
    bool is_tail;
};

/* Bytes of one page. An extent ends where the next begins, or at the end of the spool. */
struct spool_extent {
    uint64_t start;
    struct spool_page *page;
    size_t offset;
};

static struct {
    size_t in_memory, allowed;
    int fd;
    uint32_t slot_count, *free_slots;
    size_t free_count, free_capacity;
    bool failed;
    struct error failure;
    char *loaded; /* where spool_peek puts a page of the file */
    void (*busy)(void *context);
    void *busy_context;
} store = {.allowed = MEMORY_BYTES, .fd = -1};

static const char *store_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/tmp";
}

static void store_fail(void)
{
    if (!store.failed)
        error_describe_errno(&store.failure, "spool file in %s", store_directory());
    store.failed = true;
}

static void store_open(void)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/tbon-spool-XXXXXX", store_directory());
    store.fd = mkostemp(buffer_string(&path), O_CLOEXEC);
    if (store.fd < 0 || unlink(path.data) != 0)
        store_fail();
    buffer_free(&path);
}

static unsigned long long store_limit(void)
{
    static const char units[] = "KMGT";
    const char *setting = getenv("TBON_SPOOL_LIMIT");
    if (!setting || !*setting)
        return SPOOL_LIMIT;
    char *end = NULL;
    unsigned long long limit = strtoull(setting, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!store.failed && (!isdigit((unsigned char)*setting) || end[unit != NULL])) {
        error_describe(&store.failure, false,
                       "TBON_SPOOL_LIMIT is bytes, or ends in K, M, G or T, not '%s'", setting);
        store.failed = true;
    }
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    return MIN(limit, UINT64_MAX >> shift) << shift;
}

static uint32_t store_take_slot(void)
{
    if (store.free_count)
        return store.free_slots[--store.free_count];
    unsigned long long limit = store_limit();
    if (!store.failed && store.slot_count >= MIN(limit / PAGE_BYTES, UINT32_MAX)) {
        error_describe(&store.failure, false,
                       "more than %llu bytes are waiting, the limit of the spool "
                       "(TBON_SPOOL_LIMIT)",
                       limit);
        store.failed = true;
    }
    if (!store.failed && store.fd < 0)
        store_open();
    return store.slot_count++;
}

static void page_write(const struct spool_page *page, size_t offset, const char *bytes,
                       size_t length)
{
    if (page->data) {
        memcpy(page->data + offset, bytes, length);
        return;
    }
    errno = ENOSPC;
    off_t place = (off_t)page->slot * PAGE_BYTES + (off_t)offset;
    if (!store.failed && pwrite(store.fd, bytes, length, place) != (ssize_t)length)
        store_fail();
}

static void page_read(const struct spool_page *page, size_t offset, char *out, size_t length)
{
    if (page->data) {
        memcpy(out, page->data + offset, length);
        return;
    }
    errno = EIO;
    off_t place = (off_t)page->slot * PAGE_BYTES + (off_t)offset;
    if (!store.failed && pread(store.fd, out, length, place) != (ssize_t)length)
        store_fail();
    if (store.failed)
        memset(out, 0, length);
}

static void page_resize(struct spool_page *page, size_t capacity)
{
    store.in_memory += capacity - page->capacity;
    page->data = memory_resize(page->data, capacity, 1);
    page->capacity = (uint32_t)capacity;
}

static struct spool_page *page_new(size_t capacity)
{
    struct spool_page *page = memory_resize(NULL, 1, sizeof *page);
    *page = (struct spool_page){.users = 1};
    page_resize(page, capacity);
    return page;
}

static void page_release(struct spool_page *page)
{
    if (--page->users > 0)
        return;
    if (!page->data) {
        store.free_slots = memory_grow(store.free_slots, &store.free_capacity, store.free_count + 1,
                                       sizeof *store.free_slots);
        store.free_slots[store.free_count++] = page->slot;
    }
    store.in_memory -= page->capacity;
    free(page->data);
    free(page);
}

static void page_evict(struct spool_page *page)
{
    char *data = page->data;
    store.in_memory -= page->capacity;
    *page = (struct spool_page){.slot = store_take_slot(), .users = page->users};
    page_write(page, 0, data, PAGE_BYTES);
    free(data);
}

static uint64_t extent_end(const struct spool *spool, const struct spool_extent *extent)
{
    return extent + 1 < spool->extents + spool->last ? extent[1].start : spool->end;
}

static const struct spool_extent *extent_at(const struct spool *spool, uint64_t position)
{
    size_t low = spool->first, high = spool->last - 1;
    if (spool->extents[high].start <= position)
        return &spool->extents[high];
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(spool->extents[middle].start <= position ? &low : &high) = middle;
    }
    return &spool->extents[low];
}

/* The part of [start, end) that is in the page of `start`. */
struct page_part {
    struct spool_page *page;
    size_t offset, length;
};

static struct page_part part_at(const struct spool *spool, uint64_t start, uint64_t end)
{
    const struct spool_extent *extent = extent_at(spool, start);
    return (struct page_part){extent->page, extent->offset + (start - extent->start),
                              MIN(end, extent_end(spool, extent)) - start};
}

/* Has the bytes from the spool's end on be those of a page from an offset. */
static void extent_add(struct spool *spool, struct spool_page *page, size_t offset)
{
    if (spool->last > spool->first) {
        const struct spool_extent *last = &spool->extents[spool->last - 1];
        if (last->page == page && last->offset + (spool->end - last->start) == offset)
            return;
    }
    if (spool->first > spool->last - spool->first) {
        spool->last -= spool->first;
        memmove(spool->extents, spool->extents + spool->first,
                spool->last * sizeof *spool->extents);
        spool->first = 0;
    }
    spool->extents =
        memory_grow(spool->extents, &spool->capacity, spool->last + 1, sizeof *spool->extents);
    spool->extents[spool->last++] = (struct spool_extent){spool->end, page, offset};
    page->users++;
}

/*
 * The front is cached only from a page that can neither move nor leave memory behind this spool's
 * back: its own tail, or one that is no spool's tail.
 */
static void front_find(struct spool *spool)
{
    spool->front_left = 0;
    if (spool->start == spool->end)
        return;
    const struct spool_extent *extent = &spool->extents[spool->first];
    if (!extent->page->data || (extent->page->is_tail && extent->page != spool->tail))
        return;
    spool->front = extent->page->data + extent->offset + (spool->start - extent->start);
    spool->front_left = extent_end(spool, extent) - spool->start;
}

static void tail_leave(struct spool *spool)
{
    if (!spool->tail)
        return;
    spool->tail->is_tail = false;
    page_release(spool->tail);
}

/* Makes room for at least one byte. A spool's first page starts small, since most hold little. */
static void room_make(struct spool *spool, size_t wanted)
{
    struct spool_page *tail = spool->tail;
    size_t used = tail ? (size_t)(spool->room - tail->data) : 0;
    if (!tail || used == PAGE_BYTES) {
        if (tail && tail->users > 1 && store.in_memory >= store.allowed)
            page_evict(tail);
        tail_leave(spool);
        tail = spool->tail = page_new(used ? PAGE_BYTES : 128);
        tail->is_tail = true;
        used = 0;
    }
    if (used + wanted > tail->capacity && tail->capacity < PAGE_BYTES)
        page_resize(tail, MIN(2 * (used + wanted), PAGE_BYTES));
    extent_add(spool, tail, used);
    spool->room = tail->data + used;
    spool->room_left = tail->capacity - used;
}

void spool_put_paged(struct spool *spool, const void *bytes, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        room_make(spool, length - done);
        part = MIN(length - done, spool->room_left);
        memcpy(spool->room, (const char *)bytes + done, part);
        spool->room += part;
        spool->room_left -= part;
        spool->end += part;
    }
    front_find(spool);
}

static void page_share(struct spool *spool, struct page_part part)
{
    extent_add(spool, part.page, part.offset);
    spool->end += part.length;
    spool->room_left = 0;
}

void spool_put_whole(struct spool *spool, struct span bytes)
{
    if (bytes.length < SHARED_MIN || store.in_memory + bytes.length >= store.allowed) {
        spool_put(spool, bytes.data, bytes.length);
        return;
    }
    struct spool_page *page = page_new(bytes.length);
    memcpy(page->data, bytes.data, bytes.length);
    page_share(spool, (struct page_part){page, 0, bytes.length});
    page->users--;
}

/* While memory is short, what is in memory is copied, because only a tail moves to the file. */
void spool_put_spooled(struct spool *spool, const struct spool *from, uint64_t start, uint64_t end)
{
    if (end - start < SHARED_MIN && end - from->start <= from->front_left) {
        spool_put(spool, from->front + (start - from->start), end - start);
        return;
    }
    for (size_t pages = 1; start < end; pages++) {
        if (pages % BUSY_PAGES == 0 && store.busy)
            store.busy(store.busy_context);
        struct page_part part = part_at(from, start, end);
        if (part.length >= SHARED_MIN && (!part.page->data || store.in_memory < store.allowed)) {
            page_share(spool, part);
        } else if (part.page == spool->tail) {
            char copy[PAGE_BYTES];
            page_read(part.page, part.offset, copy, part.length);
            spool_put(spool, copy, part.length);
        } else {
            spool_put(spool, spool_peek_paged(from, start, end).data, part.length);
        }
        start += part.length;
    }
}

struct span spool_peek_paged(const struct spool *spool, uint64_t start, uint64_t end)
{
    if (start == end)
        return span_of("");
    struct page_part part = part_at(spool, start, end);
    if (part.page->data)
        return (struct span){part.page->data + part.offset, part.length};
    if (!store.loaded)
        store.loaded = memory_new(PAGE_BYTES, 1);
    page_read(part.page, part.offset, store.loaded, part.length);
    return (struct span){store.loaded, part.length};
}

void spool_read_paged(const struct spool *spool, uint64_t position, void *out, size_t length)
{
    for (size_t done = 0; done < length;) {
        struct page_part part = part_at(spool, position + done, position + length);
        page_read(part.page, part.offset, (char *)out + done, part.length);
        done += part.length;
    }
}

void spool_patch(struct spool *spool, uint64_t position, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        struct page_part part = part_at(spool, position + done, position + length);
        page_write(part.page, part.offset, (const char *)bytes + done, part.length);
        done += part.length;
    }
}

/* What is being used up, perhaps a few bytes at a time, is read from the file only once. */
static void front_load(struct spool *spool)
{
    struct spool_extent *extent = &spool->extents[spool->first];
    struct page_part part = part_at(spool, spool->start, spool->end);
    struct spool_page *page = page_new(part.length);
    page_read(part.page, part.offset, page->data, part.length);
    page_release(part.page);
    *extent = (struct spool_extent){spool->start, page, 0};
}

void spool_drop(struct spool *spool, uint64_t position)
{
    uint64_t length = position - spool->start;
    if (length < spool->front_left) {
        spool->start = position;
        spool->front += length;
        spool->front_left -= length;
        /* A node reads more spools in turn than the processor's own prefetcher can follow. */
        if (spool->front_left > 3 * (size_t)CACHE_LINE) {
            __builtin_prefetch(spool->front + 2 * (size_t)CACHE_LINE);
            __builtin_prefetch(spool->front + 3 * (size_t)CACHE_LINE);
        }
        return;
    }
    spool->start = MIN(position, spool->end);
    while (spool->first < spool->last &&
           extent_end(spool, &spool->extents[spool->first]) <= spool->start)
        page_release(spool->extents[spool->first++].page);
    if (spool->first < spool->last) {
        if (!spool->extents[spool->first].page->data)
            front_load(spool);
    } else {
        spool->first = spool->last = spool->room_left = 0;
        /* An empty spool uses its tail again, from the front. */
        if (spool->tail && spool->tail->users == 1)
            spool->room = spool->tail->data;
    }
    front_find(spool);
}

void spool_free(struct spool *spool)
{
    for (size_t i = spool->first; i < spool->last; i++)
        page_release(spool->extents[i].page);
    tail_leave(spool);
    free(spool->extents);
    *spool = (struct spool){0};
}

void spool_when_busy(void (*busy)(void *context), void *context)
{
    store.busy = busy;
    store.busy_context = context;
}

void spool_allow(int64_t bytes)
{
    store.allowed += (size_t)bytes;
}

void spool_restart(void)
{
    if (store.fd >= 0)
        close(store.fd);
    store.fd = -1;
    store.free_count = store.slot_count = 0;
    store.failed = false;
}

int spool_check(struct error *error)
{
    if (!store.failed)
        return 0;
    *error = store.failure;
    return -1;
}
