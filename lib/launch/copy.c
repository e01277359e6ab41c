/* Identifies this program's own file, and writes the script that copies it to a host. */
#include "launch/copy.h"

#include <fcntl.h>
#include <glob.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/hash.h"
#include "launch/shell.h"

/*
 * One compound command, so that sh has read all of it before the file or the protocol follows.
 * A cache must be the user's own directory, and a copy must have the right checksum, before it
 * runs. Copies are made under a name of their own and then linked, so that two first contacts do
 * not collide, and a good copy is never replaced: over NFS that would crash the hosts that run it.
 */
static const char script[] =
    "say() { echo \"" COPY_MARKER "$1\"; }\n"
    "own() { [ -d \"$1\" ] && [ -O \"$1\" ] && [ ! -h \"$1\" ]; }\n"
    "whole() { [ -x \"$1\" ] && [ \"$(PATH=$tools; cksum < \"$1\")\" = \"$sum $size\" ]; }\n"
    "run() { say R; exec \"$1/$key/tbon\" tbon-spawn --node=remote; }\n"
    "cached() { own \"$1\" && whole \"$1/$key/tbon\" && run \"$1\"; }\n"
    "pieces() {\n"
    "  left=$size; while [ $left -gt 0 ]; do\n"
    "    say $build >&3; head -c $((left < piece ? left : piece)); left=$((left - piece))\n"
    "  done\n"
    "}\n"
    "receive() (\n"
    "  umask 077; PATH=$tools; new=$1/$key/new.$nonce\n"
    "  [ ! -e \"$1\" ] || { own \"$1\" && chmod 700 \"$1\"; } || exit\n"
    "  mkdir -p \"$1/$key\" && own \"$1\" || exit\n"
    "  trap 'rm -f \"$new\"' 0\n"
    "  : > \"$new\" && chmod 700 \"$new\" && [ -x \"$new\" ] || exit\n"
    "  pieces | { cat > \"$new\" || cat > /dev/null; }\n"
    "  whole \"$new\" && \"$new\" --link || exit\n"
    "  ln \"$new\" \"$1/$key/tbon\" || whole \"$1/$key/tbon\" || mv -f \"$new\" \"$1/$key/tbon\"\n"
    ") 2> /dev/null 3>&1\n"
    "install() { receive \"$1\" && run \"$1\"; }\n"
    "each() {\n"
    "  [ -z \"$HOME\" ] || $1 \"${XDG_CACHE_HOME:-$HOME/.cache}/tbon\"\n"
    "  uid=$(PATH=$tools; id -u)\n"
    "  for place in \"${TMPDIR:-/tmp}\" /var/tmp /dev/shm; do $1 \"$place/tbon-$uid\"; done\n"
    "}\n"
    "if [ -t 0 ]; then say T; exit; fi\n"
    "tools=$PATH:/usr/bin:/bin\n"
    "[ -n \"$several\" ] || { choose \"$machine\"; each cached; }\n"
    "if choose \"$(PATH=$tools; uname -sm)\"; then\n"
    "  [ -z \"$several\" ] || each cached\n"
    "  each install\n"
    "fi\n"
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

static struct span file_map(const char *path)
{
    struct stat file = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct span){0};
    fstat(fd, &file);
    void *mapped = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return mapped == MAP_FAILED ? (struct span){0} : (struct span){mapped, (size_t)file.st_size};
}

struct span copy_image(void)
{
    static struct span image;
    if (!image.data)
        image = file_map("/proc/self/exe");
    return image;
}

/* Reverses the bits of each byte. */
static uint64_t bits_mirror(uint64_t word)
{
    word = (word & 0x0f0f0f0f0f0f0f0fU) << 4 | (word >> 4 & 0x0f0f0f0f0f0f0f0fU);
    word = (word & 0x3333333333333333U) << 2 | (word >> 2 & 0x3333333333333333U);
    return (word & 0x5555555555555555U) << 1 | (word >> 1 & 0x5555555555555555U);
}

static uint32_t crc_mirrored(uint32_t crc, struct span bytes)
{
    uint64_t words[1024] = {0};
    for (size_t at = 0; at < bytes.length; at += sizeof words) {
        size_t length = MIN(bytes.length - at, sizeof words);
        memcpy(words, bytes.data + at, length);
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = bits_mirror(words[i]);
        crc = libdeflate_crc32(crc, words, length);
    }
    return crc;
}

/* What cksum(1) prints: gzip's CRC, bit-reversed and from zero, of the bytes and their count. */
static uint32_t posix_checksum(struct span bytes)
{
    uint64_t count = bytes.length;
    size_t count_length = 0;
    while (count >> (8 * count_length))
        count_length++;
    uint32_t crc = crc_mirrored(UINT32_MAX, bytes);
    crc = crc_mirrored(crc, (struct span){(const char *)&count, count_length});
    return __builtin_bswap32((uint32_t)bits_mirror(crc));
}

static struct span images[BUILDS_MAX];

static void build_add(struct settings *settings, const char *machine, struct span image)
{
    struct build *build = &settings->builds[settings->build_count];
    *build = (struct build){.key = hash_bytes(image.data, image.length),
                            .sum = posix_checksum(image),
                            .size = (uint32_t)image.length};
    snprintf(build->machine, sizeof build->machine, "%.23s", machine);
    images[settings->build_count++] = image;
}

void copy_identify(struct settings *settings, const char *release)
{
    struct utsname system;
    uname(&system);
    build_add(settings, system.machine, copy_image());
    struct buffer pattern = {0};
    glob_t found = {0};
    buffer_printf(&pattern, "%s/tbon.*", copy_directory());
    glob(buffer_string(&pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && settings->build_count < BUILDS_MAX; i++) {
        const char *machine = strrchr(found.gl_pathv[i], '.') + 1;
        struct span image = file_map(found.gl_pathv[i]);
        if (image.length && strcmp(machine, system.machine) != 0 &&
            memmem(image.data, image.length, release, strlen(release)))
            build_add(settings, machine, image);
    }
    globfree(&found);
    buffer_free(&pattern);
}

/* Away from the root, the one build at hand is the one that is running. */
struct span copy_build(const struct settings *settings, unsigned number)
{
    if (number >= settings->build_count)
        return (struct span){0};
    if (!images[number].data) {
        struct span own = copy_image();
        if (own.length == settings->builds[number].size &&
            hash_bytes(own.data, own.length) == settings->builds[number].key)
            images[number] = own;
    }
    return images[number];
}

/* With one build, a host that has it cached is not asked what kind of machine it is. */
void copy_script(const struct settings *settings, struct buffer *out)
{
    unsigned long long nonce = 0;
    getentropy(&nonce, sizeof nonce);
    buffer_printf(out, "{ nonce=%llx piece=%d several=%s machine='Linux '", nonce, COPY_PIECE_BYTES,
                  settings->build_count > 1 ? "yes" : "");
    shell_quote(out, settings->builds[0].machine);
    buffer_put_text(out, "\nchoose() { case $1 in\n");
    for (unsigned i = 0; i < settings->build_count; i++) {
        const struct build *build = &settings->builds[i];
        buffer_put_text(out, "'Linux '");
        shell_quote(out, build->machine);
        buffer_printf(out, ") build=%u key=%016llx sum=%u size=%u ;;\n", i,
                      (unsigned long long)build->key, build->sum, build->size);
    }
    buffer_printf(out, "*) false ;; esac; }\n%s", script);
}
