/* delay-pipe MILLISECONDS: copies stdin to stdout, each byte that much later, like a long link. */
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "base/io.h"

struct packet {
    struct packet *next;
    double due_at;
    size_t length;
    char bytes[65536];
};

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    double delay = strtod(argv[1], NULL) / 1000;
    struct packet *first = NULL, **end = &first;
    for (struct pollfd in = {STDIN_FILENO, POLLIN, 0}; in.fd >= 0 || first;) {
        int wait = first ? (int)MAX(0, ceil((first->due_at - io_now()) * 1000)) : -1;
        if (poll(&in, 1, wait) > 0) {
            struct packet *packet = *end = memory_resize(NULL, 1, sizeof *packet);
            ssize_t got = io_read(in.fd, packet->bytes, sizeof packet->bytes);
            packet->next = NULL;
            packet->due_at = io_now() + delay;
            packet->length = (size_t)MAX(got, 0);
            end = &packet->next;
            in.fd = got > 0 ? in.fd : -1;
        }
        while (first && first->due_at <= io_now()) {
            struct packet *packet = first;
            if (io_write(STDOUT_FILENO, packet->bytes, packet->length) < 0)
                _exit(1);
            first = packet->next;
            end = end == &packet->next ? &first : end;
            free(packet);
        }
    }
    return 0;
}
