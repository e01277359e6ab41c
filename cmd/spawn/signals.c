/* Starting and ending helpers, and what the client does on a fatal signal. */
#include "cmd/spawn/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static void (*earlier_handlers[COUNT_OF(fatal_signals)])(int);
static const struct client *volatile watched;
static volatile sig_atomic_t defers, deferred;
static const char *const helper_names[HELPER_COUNT] = {"tbon-cat", "the partitioner of rows"};
static volatile pid_t helpers[HELPER_COUNT];

void helper_pipe(enum helper helper, int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) != 0)
        cli_fail("cannot start %s: %s", helper_names[helper], strerror(errno));
}

bool helper_fork(enum helper helper, int input, int output)
{
    if ((helpers[helper] = fork()) < 0)
        cli_fail("cannot start %s: %s", helper_names[helper], strerror(errno));
    if (helpers[helper] > 0)
        return false;
    signal(SIGINT, SIG_IGN);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    return true;
}

bool helper_is_running(enum helper helper)
{
    return helpers[helper] > 0;
}

int helper_wait(enum helper helper)
{
    int status = 0;
    waitpid(helpers[helper], &status, 0);
    helpers[helper] = 0;
    if (!WIFEXITED(status) || WEXITSTATUS(status) > STATUS_PARTIAL)
        cli_fail("%s was killed", helper_names[helper]);
    return WEXITSTATUS(status);
}

void helper_stop(enum helper helper)
{
    if (helper_is_running(helper) && kill(helpers[helper], SIGTERM) == 0)
        waitpid(helpers[helper], NULL, 0);
    helpers[helper] = 0;
}

void client_disconnect(const struct client *client)
{
    shutdown(client->fd, SHUT_RDWR);
    if (client->root > 0) {
        kill(client->root, SIGTERM);
        waitpid(client->root, NULL, 0);
    }
    watched = NULL;
}

static void children_end(void)
{
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (helpers[i] > 0)
            kill(helpers[i], SIGTERM);
    if (watched)
        client_disconnect(watched);
}

static void signal_caught(int number)
{
    enum { ANSWER_SECONDS = 4 };
    if (defers && !deferred && number != SIGQUIT) {
        deferred = number;
        alarm(ANSWER_SECONDS);
        return;
    }
    children_end();
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        signal(fatal_signals[i], earlier_handlers[i]);
    raise(number);
}

static void answer_missed(int number)
{
    (void)number;
    raise(deferred);
}

void signals_defer(void)
{
    signal(SIGALRM, answer_missed);
    defers = true;
}

bool signals_interrupted(void)
{
    return deferred;
}

void signals_answered(void)
{
    alarm(0);
}

void signals_resume(void)
{
    defers = false;
    if (deferred)
        raise(deferred);
}

void signals_catch(const struct client *client)
{
    watched = client;
    atexit(children_end);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        void (*earlier)(int) = signal(fatal_signals[i], SIG_IGN);
        if (earlier != signal_caught)
            earlier_handlers[i] = earlier;
        if (earlier != SIG_IGN)
            signal(fatal_signals[i], signal_caught);
    }
}
