/* The self-copy. */
#include "launch/copy.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "base/hash.h"

/*
 * One compound command, so that sh has read all of it before the file or the protocol follows.
 * A cache must be the user's own directory, and a copy must have the right checksum, before it
 * runs. Copies are made under a name of their own and renamed, so that two first contacts do not
 * collide.
 */
static const char script[] =
    "say() { echo \"" COPY_MARKER "$1\"; }\n"
    "own() { [ -d \"$1\" ] && [ -O \"$1\" ] && [ ! -h \"$1\" ]; }\n"
    "whole() { [ -x \"$1\" ] && [ \"$(PATH=$tools; cksum < \"$1\")\" = \"$sum $size\" ]; }\n"
    "run() { say R; exec \"$1/$key/tbon\" tbon-spawn --node=remote; }\n"
    "cached() { own \"$1\" && whole \"$1/$key/tbon\" && run \"$1\"; }\n"
    "receive() (\n"
    "  umask 077; PATH=$tools; new=$1/$key/new.$nonce\n"
    "  mkdir -p \"$1\" && own \"$1\" && chmod 700 \"$1\" && mkdir -p \"$1/$key\" || exit\n"
    "  trap 'rm -f \"$new\"' 0\n"
    "  : > \"$new\" && chmod 700 \"$new\" && [ -x \"$new\" ] || exit\n"
    "  say S; head -c $size | { cat > \"$new\" || cat > /dev/null; }\n"
    "  whole \"$new\" && \"$new\" --link && mv -f \"$new\" \"$1/$key/tbon\"\n"
    ") 2> /dev/null\n"
    "install() { receive \"$1\" && run \"$1\"; }\n"
    "each() {\n"
    "  [ -z \"$HOME\" ] || $1 \"${XDG_CACHE_HOME:-$HOME/.cache}/tbon\"\n"
    "  uid=$(PATH=$tools; id -u)\n"
    "  for place in \"${TMPDIR:-/tmp}\" /var/tmp /dev/shm; do $1 \"$place/tbon-$uid\"; done\n"
    "}\n"
    "tools=$PATH:/usr/bin:/bin\n"
    "each cached\n"
    "[ \"$(PATH=$tools; uname -sm)\" = \"$machine\" ] && each install\n"
    "say P; exit\n"
    "}\n";

const char *copy_path(void)
{
    static char path[PATH_MAX];
    if (!*path && readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        *path = '\0';
    return path;
}

const char *copy_directory(void)
{
    static char directory[PATH_MAX];
    const char *path = copy_path(), *slash = strrchr(path, '/');
    if (slash)
        memcpy(directory, path, (size_t)(slash - path));
    return directory;
}

struct span copy_image(void)
{
    static struct span image;
    int fd = image.data ? -1 : open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return image;
    struct stat file = {0};
    fstat(fd, &file);
    void *mapped = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapped != MAP_FAILED)
        image = (struct span){mapped, (size_t)file.st_size};
    close(fd);
    return image;
}

/* Reverses the bits of each byte. */
static uint64_t bits_mirror(uint64_t word)
{
    word = (word & 0x0f0f0f0f0f0f0f0fU) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0fU);
    word = (word & 0x3333333333333333U) << 2 | (word >> 2 & 0x3333333333333333U);
    return (word & 0x5555555555555555U) << 1 | (word >> 1 & 0x5555555555555555U);
}

static uLong crc_mirrored(uLong crc, struct span bytes)
{
    uint64_t words[1024] = {0};
    for (size_t at = 0; at < bytes.length; at += sizeof words) {
        size_t length = MIN(bytes.length - at, sizeof words);
        memcpy(words, bytes.data + at, length);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = bits_mirror(words[i]);
        crc = crc32(crc, (const Bytef *)words, (uInt)length);
    }
    return crc;
}

/* What cksum(1) prints: zlib's CRC in a mirror, from zero, of the bytes and then their count. */
static uint32_t posix_checksum(struct span bytes)
{
    uint64_t count = bytes.length;
    size_t count_length = 0;
    while (count >> (8 * count_length))
        count_length++;
    uLong crc = crc_mirrored(UINT32_MAX, bytes);
    crc = crc_mirrored(crc, (struct span){(const char *)&count, count_length});
    return __builtin_bswap32((uint32_t)bits_mirror(crc));
}

void copy_identify(struct settings *settings)
{
    struct span image = copy_image();
    settings->copy_key = hash_bytes(image.data, image.length);
    settings->copy_sum = posix_checksum(image);
}

void copy_script(const struct settings *settings, struct buffer *out)
{
    struct utsname system;
    uname(&system);
    unsigned long long nonce = 0;
    getentropy(&nonce, sizeof nonce);
    buffer_printf(out, "{ key=%016llx sum=%u size=%zu nonce=%llx machine='%s %s'\n%s",
                  (unsigned long long)settings->copy_key, settings->copy_sum, copy_image().length,
                  nonce, system.sysname, system.machine, script);
}
