/* sudo's password is asked as a remote shell's questions are. */
#include "cmd/spawn/password.h"

#include <stdio.h>

#include "cli/cli.h"
#include "cmd/spawn/login.h"
#include "tree/message.h"

static void terminal_ask(struct span host, struct buffer *out)
{
    struct buffer question = {0}, reply = {0};
    buffer_put_u8(&question, false);
    buffer_printf(&question,
                  "[sudo] password on %.*s and any other host that asks: ", (int)host.length,
                  host.data);
    struct cursor payload = cursor_of(buffer_span(&question));
    login_prompt(&payload, &reply);
    struct message message;
    if (message_parse(buffer_span(&reply), &message) > 0)
        buffer_put(out, message.payload.at, message.payload.left);
    explicit_bzero(reply.data, reply.length);
    buffer_free(&question);
    buffer_free(&reply);
}

static void program_ask(struct buffer *out)
{
    enum { PASSWORD_MAX = 1024 };
    /* NOLINTNEXTLINE(cert-env33-c) */
    FILE *answer = popen("exec \"$SUDO_ASKPASS\" '[sudo] password: ' < /dev/null", "re");
    if (!answer)
        return;
    if (fgets(buffer_reserve(out, PASSWORD_MAX), PASSWORD_MAX, answer))
        out->length = strlen(out->data);
    pclose(answer);
}

void password_ask(struct span host, struct buffer *out)
{
    FILE *terminal = fopen("/dev/tty", "re");
    if (terminal) {
        fclose(terminal);
        terminal_ask(host, out);
    } else if (getenv("SUDO_ASKPASS")) {
        program_ask(out);
    } else {
        cli_warn(
            "sudo wants a password: there is no terminal to ask on, and SUDO_ASKPASS is not set");
    }
    out->length = strcspn(buffer_string(out), "\n");
}
