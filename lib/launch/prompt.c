/* A remote shell's own terminal. Text that stops short of a line's end is a question. */
#include "launch/prompt.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

enum { QUESTION_MAX = 8192 };

/* The prompt whose question the client has, unless that has been closed since. */
static const struct prompt *asker;

static void master_ready(void *owner)
{
    struct prompt *prompt = owner;
    struct span bytes = watch_read(&prompt->master, SIZE_MAX);
    for (size_t i = 0; i < bytes.length; i++) {
        if (prompt->skips_line)
            prompt->skips_line = bytes.data[i] != '\n';
        else if (bytes.data[i] != '\r')
            buffer_put(&prompt->question, bytes.data + i, 1);
    }
    if (prompt->question.length > QUESTION_MAX)
        buffer_drop(&prompt->question, prompt->question.length - QUESTION_MAX);
}

/* The slave is kept open too, since a master without one is always ready with an error. */
const char *prompt_open(struct prompt *prompt)
{
    static char path[64];
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), slave = -1;
    if (master < 0)
        return NULL;
    if (unlockpt(master) != 0 || ptsname_r(master, path, sizeof path) != 0 ||
        (slave = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
        close(master);
        return NULL;
    }
    watch_open(&prompt->slave, slave, NULL, NULL);
    watch_open(&prompt->master, master, master_ready, prompt);
    watch_set(&prompt->master, INTEREST_READ);
    return path;
}

void prompt_close(struct prompt *prompt)
{
    if (asker == prompt)
        asker = NULL;
    watch_close(&prompt->master);
    watch_close(&prompt->slave);
    buffer_free(&prompt->question);
    prompt->skips_line = false;
}

enum prompt_state prompt_step(struct prompt *prompt, struct node *node)
{
    struct buffer *question = &prompt->question, *reply = &node->reply;
    if (question->length == 0 || question->data[question->length - 1] == '\n')
        return PROMPT_IDLE;
    if (node->asked)
        return PROMPT_WAITING;
    if (!asker) {
        struct termios modes = {0};
        tcgetattr(prompt->slave.fd, &modes);
        node_ask(node, buffer_span(question), modes.c_lflag & ECHO);
        asker = prompt;
        loop_wake(loop_now());
    } else if (asker == prompt) {
        bool declined = reply->length == 0;
        watch_write(&prompt->master, buffer_span(reply));
        node_forget_reply(node);
        question->length = 0;
        prompt->skips_line = true;
        asker = NULL;
        loop_wake(loop_now());
        return declined ? PROMPT_DECLINED : PROMPT_WAITING;
    }
    return PROMPT_WAITING;
}
