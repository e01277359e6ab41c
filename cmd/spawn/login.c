/* Asks a remote shell's question on the user's terminal. Nothing else is written meanwhile. */
#include "cmd/spawn/login.h"

#include <fcntl.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/progress.h"
#include "tree/message.h"

enum { REPLY_MAX = 1024 };

static const int interruptions[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
static volatile sig_atomic_t caught;

static void interruption_note(int number)
{
    caught = number;
}

/* A host chooses some of the text, so its control characters are not passed on. */
static void question_write(int terminal, struct span question)
{
    char *text = memory_copy(question.data, question.length);
    for (size_t i = 0; i < question.length; i++)
        if ((unsigned char)text[i] < ' ' && text[i] != '\n')
            text[i] = '?';
    io_write(terminal, text, question.length);
    free(text);
}

/* Returns the length of the line that was typed. A signal is left in `caught`. */
static ssize_t line_ask(int terminal, struct span question, bool echoes, char *line)
{
    struct sigaction noting = {.sa_handler = interruption_note}, earlier[COUNT_OF(interruptions)];
    struct termios usual = {0};
    /* A job in the background stops here until it is in the foreground. */
    tcdrain(terminal);
    tcgetattr(terminal, &usual);
    struct termios asking = usual;
    asking.c_lflag = (usual.c_lflag & ~(tcflag_t)ECHO) | ICANON | (echoes ? ECHO : ECHONL);
    caught = 0;
    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        sigaction(interruptions[i], &noting, &earlier[i]);
    tcsetattr(terminal, TCSAFLUSH, &asking);
    question_write(terminal, question);
    ssize_t length = caught ? -1 : read(terminal, line, REPLY_MAX);
    tcsetattr(terminal, TCSANOW, &usual);
    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        sigaction(interruptions[i], &earlier[i], NULL);
    return length;
}

void login_prompt(struct cursor *payload, struct buffer *out)
{
    bool echoes = cursor_u8(payload);
    struct span question = cursor_take(payload, payload->left);
    char line[REPLY_MAX];
    ssize_t length = 0;
    progress_clear();
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal >= 0) {
        do {
            length = line_ask(terminal, question, echoes, line);
            if (caught)
                raise(caught);
        } while (caught == SIGTSTP);
        close(terminal);
    }
    bool whole = length > 0 && line[length - 1] == '\n';
    message_put(out, MESSAGE_REPLY, 0, (struct span){line, whole ? (size_t)length : 0});
    explicit_bzero(line, sizeof line);
}
