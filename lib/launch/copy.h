/* The self-copy: this program's own file, and the script that gets it running on a host. */
#ifndef LAUNCH_COPY_H
#define LAUNCH_COPY_H

#include "tree/settings.h"

/* What a host writes before one of these letters and a newline. All else is chatter. */
#define COPY_MARKER "@tbon-says:"

enum copy_signal {
    SIGNAL_SEND = 'S',  /* it is waiting for the file */
    SIGNAL_RUN = 'R',   /* it has the file, and is about to run it */
    SIGNAL_NODE = 'N',  /* from here on, the protocol */
    SIGNAL_PLAIN = 'P', /* it cannot run the file */
};

/* The path of this program's file, and the directory, which has the other programs. */
const char *copy_path(void);
const char *copy_directory(void);
/* The file's bytes, which stay mapped; none if it cannot be read. */
struct span copy_image(void);
/* Fills in the file's key and checksum. */
void copy_identify(struct settings *settings);
/* Appends the script, for the stdin of a host's sh. */
void copy_script(const struct settings *settings, struct buffer *out);

#endif
