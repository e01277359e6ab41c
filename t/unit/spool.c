/* Spools and rank sets against plain arrays, under seeded operations. */
#include "wave/spool.h"
#include "base/hash.h"
#include "base/rank_set.h"
#include "check.h"

enum { SPOOLS = 3, BYTES_MAX = 1 << 24, RANKS = 200 };

static uint64_t seed = 1;

static void spool_change(struct spool *spool, char *plain)
{
    size_t size = spool_size(spool), at = spool->start + random_below(&seed, size + 1);
    size_t length = random_below(&seed, random_below(&seed, 8) ? 300 : 400000);
    uint64_t choice = random_below(&seed, 100);
    if (choice < 80 && spool->end + length <= BYTES_MAX) {
        for (size_t i = 0; i < length; i++)
            plain[spool->end + i] = (char)random_next(&seed);
        spool_put(spool, plain + spool->end, length);
    } else if (choice < 98) {
        length = MIN(length, spool->end - at);
        memset(plain + at, (int)choice, length);
        spool_patch(spool, at, plain + at, length);
    } else {
        spool_drop(spool, at);
    }
}

static void spools_check(void)
{
    struct spool spools[SPOOLS] = {0};
    char *plain = memory_new(SPOOLS, BYTES_MAX), *read = memory_new(1, BYTES_MAX);
    for (int step = 0; step < 3000; step++) {
        size_t which = random_below(&seed, SPOOLS);
        struct spool *spool = &spools[which];
        spool_change(spool, plain + which * BYTES_MAX);
        size_t at = spool->start + random_below(&seed, spool_size(spool));
        size_t length = MIN(spool->end - at, 50000);
        spool_read(spool, at, read, length);
        CHECK(memcmp(read, plain + which * BYTES_MAX + at, length) == 0, "step %d", step);
    }
    struct error error;
    CHECK(spool_check(&error) == 0, "%s", error.text);
    for (size_t i = 0; i < SPOOLS; i++)
        spool_free(&spools[i]);
    free(plain);
    free(read);
}

/* Each spool is appended to from the others, both when memory is short and when it is not. */
static void sharing_check(int64_t more_memory)
{
    struct spool spools[SPOOLS] = {0};
    struct buffer plain[SPOOLS] = {0}, scratch = {0};
    spool_allow(more_memory);
    for (int step = 0; step < 4000; step++) {
        size_t to = random_below(&seed, SPOOLS), from = (to + 1 + random_below(&seed, 2)) % SPOOLS;
        struct spool *source = &spools[from];
        size_t at = source->start + random_below(&seed, spool_size(source) + 1);
        size_t length = random_below(&seed, random_below(&seed, 2) ? 300 : 60000);
        size_t held = MIN(length, source->end - at);
        CHECK(held == 0 || span_equal(spool_view(source, at, at + held, &scratch),
                                      (struct span){buffer_string(&plain[from]) + at, held}),
              "step %d", step);
        uint64_t choice = random_below(&seed, 10);
        if (choice < 4) {
            for (size_t i = 0; i < length; i++)
                buffer_put_u8(&plain[to], (uint8_t)random_next(&seed));
            struct span added = {buffer_string(&plain[to]) + spools[to].end, length};
            if (choice == 0)
                spool_put_whole(&spools[to], added);
            else
                spool_put(&spools[to], added.data, added.length);
        } else if (choice < 8) {
            spool_put_spooled(&spools[to], source, at, at + held);
            buffer_put(&plain[to], buffer_string(&plain[from]) + at, held);
        } else {
            spool_drop(source, choice == 8 ? at : source->end);
        }
    }
    spool_allow(-more_memory);
    for (size_t i = 0; i < SPOOLS; i++) {
        spool_free(&spools[i]);
        buffer_free(&plain[i]);
    }
    buffer_free(&scratch);
}

static void rank_sets_check(void)
{
    struct rank_set set = {0}, decoded = {0};
    struct buffer bytes = {0};
    bool plain[RANKS] = {0};
    for (int step = 0; step < 5000; step++) {
        uint32_t first = (uint32_t)random_below(&seed, RANKS - 20);
        uint32_t end = first + (uint32_t)random_below(&seed, 20), count = 0;
        bool adds = random_below(&seed, 2);
        (adds ? rank_set_add : rank_set_remove)(&set, first, end);
        memset(plain + first, adds, end - first);
        bytes.length = 0;
        rank_set_encode(&set, &bytes);
        struct cursor cursor = cursor_of(buffer_span(&bytes));
        rank_set_decode(&decoded, &cursor);
        for (uint32_t rank = 0; rank < RANKS; count += plain[rank++])
            CHECK(rank_set_has(&decoded, rank) == plain[rank] &&
                      rank_set_below(&decoded, rank) == count &&
                      (!plain[rank] || rank_set_at(&decoded, count) == rank),
                  "step %d, rank %u", step, rank);
    }
    rank_set_free(&set);
    rank_set_free(&decoded);
    buffer_free(&bytes);
}

int main(void)
{
    spools_check();
    sharing_check(0);
    sharing_check(-(1 << 20) + 100000);
    sharing_check(-(1 << 20));
    rank_sets_check();
    return 0;
}
