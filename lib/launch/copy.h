/* The self-copy: this program's own file, and the script that gets it running on a host. */
#pragma once

#include "tree/settings.h"

/* A host writes this before one of the letters below and a newline. Other output is ignored. */
#define COPY_MARKER "@tbon-says:"

/*
 * A host asks for a build a piece at a time. If it were sent at once, ssh and sshd would each hold
 * megabytes, in buffers that they copy and wipe for every packet while these grow.
 */
enum { COPY_PIECE_BYTES = 512 << 10 };

enum copy_signal {
    SIGNAL_SEND = '0',     /* plus the number of the build whose next piece it is waiting for */
    SIGNAL_RUN = 'R',      /* it has the file, and is about to run it */
    SIGNAL_NODE = 'N',     /* from here on, the protocol */
    SIGNAL_PLAIN = 'P',    /* it cannot run the file */
    SIGNAL_TERMINAL = 'T', /* its stdin is a terminal */
};

/* The path of this program's file, and the directory, which has the other programs. */
const char *copy_path(void);
const char *copy_directory(void);
/* The file's bytes, which stay mapped; none if it cannot be read. */
struct span copy_image(void);
/* Lists this file and the builds beside it, called tbon.MACHINE, that hold the text `release`. */
void copy_identify(struct settings *settings, const char *release);
/* The bytes of a build, which stay mapped; none if this machine does not have it. */
struct span copy_build(const struct settings *settings, unsigned number);
/* Appends the script, for the stdin of a host's sh. */
void copy_script(const struct settings *settings, struct buffer *out);
