/* Queues of bytes as lists of pages. A page that fills when memory is short moves to the file. */
#include "wave/spool.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { PAGE_BYTES = 16384, MEMORY_BYTES = 1 << 20, CACHE_LINE = 64 };

struct spool_page {
    char *data; /* NULL if the page is in the file */
    uint32_t capacity, slot;
};

static struct {
    size_t in_memory, allowed;
    int fd;
    uint32_t slot_count, *free_slots;
    size_t free_count, free_capacity;
    bool failed;
    struct error failure;
    char *loaded; /* where spool_peek puts a page of the file */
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

static void page_release(struct spool_page *page)
{
    if (page->data) {
        store.in_memory -= page->capacity;
        free(page->data);
        return;
    }
    store.free_slots = memory_grow(store.free_slots, &store.free_capacity, store.free_count + 1,
                                   sizeof *store.free_slots);
    store.free_slots[store.free_count++] = page->slot;
}

static struct spool_page *page_at(const struct spool *spool, uint64_t position)
{
    return &spool->pages[spool->first_page + (position - spool->base) / PAGE_BYTES];
}

static size_t offset_at(const struct spool *spool, uint64_t position)
{
    return (position - spool->base) % PAGE_BYTES;
}

static void page_resize(struct spool_page *page, size_t capacity)
{
    store.in_memory += capacity - page->capacity;
    page->data = memory_resize(page->data, capacity, 1);
    page->capacity = (uint32_t)capacity;
}

static void page_load(struct spool_page *page)
{
    struct spool_page filed = *page;
    page_resize(page, PAGE_BYTES);
    page_read(&filed, 0, page->data, PAGE_BYTES);
    page_release(&filed);
}

/* A spool's first page starts small, since most spools never hold much. */
static void page_add(struct spool *spool)
{
    if (spool->first_page > spool->page_count) {
        memmove(spool->pages, spool->pages + spool->first_page,
                spool->page_count * sizeof *spool->pages);
        spool->first_page = 0;
    }
    size_t index = spool->first_page + spool->page_count;
    spool->pages =
        memory_grow(spool->pages, &spool->page_capacity, index + 1, sizeof *spool->pages);
    struct spool_page *page = &spool->pages[index];
    *page = (struct spool_page){0};
    if (spool->page_count++ == 0) {
        page_resize(page, 128);
    } else if (store.in_memory >= store.allowed && page[-1].data) {
        *page = page[-1];
        page[-1] = (struct spool_page){.slot = store_take_slot()};
        page_write(page - 1, 0, page->data, PAGE_BYTES);
    } else {
        page_resize(page, PAGE_BYTES);
    }
}

void spool_put(struct spool *spool, const void *bytes, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        if (spool->end - spool->base == (uint64_t)spool->page_count * PAGE_BYTES)
            page_add(spool);
        struct spool_page *page = page_at(spool, spool->end);
        size_t offset = offset_at(spool, spool->end);
        part = MIN(length - done, PAGE_BYTES - offset);
        if (page->data && offset + part > page->capacity)
            page_resize(page, MIN(2 * (offset + part), PAGE_BYTES));
        page_write(page, offset, (const char *)bytes + done, part);
        spool->end += part;
    }
}

void spool_put_spooled(struct spool *spool, const struct spool *from, uint64_t start, uint64_t end)
{
    while (start < end) {
        struct span span = spool_peek(from, start, end);
        spool_put(spool, span.data, span.length);
        start += span.length;
    }
}

struct span spool_peek(const struct spool *spool, uint64_t start, uint64_t end)
{
    const struct spool_page *page = page_at(spool, start);
    size_t offset = offset_at(spool, start), length = MIN(end - start, PAGE_BYTES - offset);
    if (page->data)
        return (struct span){page->data + offset, length};
    if (!store.loaded)
        store.loaded = memory_new(PAGE_BYTES, 1);
    page_read(page, offset, store.loaded, length);
    return (struct span){store.loaded, length};
}

void spool_read(const struct spool *spool, uint64_t position, void *out, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        size_t offset = offset_at(spool, position + done);
        part = MIN(length - done, PAGE_BYTES - offset);
        page_read(page_at(spool, position + done), offset, (char *)out + done, part);
    }
}

void spool_patch(struct spool *spool, uint64_t position, const void *bytes, size_t length)
{
    for (size_t done = 0, part; done < length; done += part) {
        size_t offset = offset_at(spool, position + done);
        part = MIN(length - done, PAGE_BYTES - offset);
        page_write(page_at(spool, position + done), offset, (const char *)bytes + done, part);
    }
}

/* A node reads more spools in turn than the processor can follow by itself. */
static void page_prefetch(const struct spool_page *page, size_t offset)
{
    for (size_t line = 2; line < 4 && offset + line * CACHE_LINE < page->capacity; line++)
        __builtin_prefetch(page->data + offset + line * CACHE_LINE);
}

void spool_drop(struct spool *spool, uint64_t position)
{
    spool->start = MIN(position, spool->end);
    while (spool->page_count > 1 && spool->start - spool->base >= PAGE_BYTES) {
        page_release(&spool->pages[spool->first_page++]);
        spool->page_count--;
        spool->base += PAGE_BYTES;
    }
    /* What is being used up, perhaps a few bytes at a time, is read from the file only once. */
    if (spool->page_count > 0 && !spool->pages[spool->first_page].data)
        page_load(&spool->pages[spool->first_page]);
    if (spool->page_count > 0)
        page_prefetch(&spool->pages[spool->first_page], offset_at(spool, spool->start));
    /* An empty spool uses its one page again, from the front. */
    if (spool->start == spool->end)
        spool->base = spool->end;
}

void spool_cut(struct spool *spool, uint64_t position)
{
    spool->end = MAX(position, spool->start);
    while (spool->page_count > 0 &&
           spool->end - spool->base <= (uint64_t)(spool->page_count - 1) * PAGE_BYTES)
        page_release(&spool->pages[spool->first_page + --spool->page_count]);
}

void spool_free(struct spool *spool)
{
    for (size_t i = 0; i < spool->page_count; i++)
        page_release(&spool->pages[spool->first_page + i]);
    free(spool->pages);
    *spool = (struct spool){0};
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
