/* The client's connection to the root. */
#include "cmd/spawn/client.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/progress.h"
#include "cmd/spawn/login.h"
#include "cmd/spawn/signals.h"

/* A failure to send is not reported: client_receive does so, after the root's last messages. */
void client_send(struct client *client)
{
    struct buffer *out = &client->out;
    ssize_t sent =
        out->length ? send(client->fd, out->data, out->length, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;
    if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
        buffer_drop(out, sent < 0 ? out->length : (size_t)sent);
}

void client_receive(struct client *client)
{
    enum { READ_BYTES = 2 * CHUNK_BYTES };
    buffer_drop(&client->in, client->taken);
    client->taken = 0;
    ssize_t got = io_read(client->fd, buffer_reserve(&client->in, READ_BYTES), READ_BYTES);
    if (got <= 0)
        cli_fail("the connection to the root of the tree has ended");
    client->in.length += (size_t)got;
}

static void roster_take(struct client *client, struct cursor *payload)
{
    uint64_t version = cursor_varint(payload);
    if (version != PROTOCOL_VERSION)
        cli_fail("the tree speaks protocol %llu, and this program %d: hold it again",
                 (unsigned long long)version, PROTOCOL_VERSION);
    plan_free(client->plan);
    client->plan = plan_decode(payload);
    rank_set_decode(&client->dropped, payload);
    client->settled = false;
}

bool client_message(struct client *client, struct message *message)
{
    for (;;) {
        struct span left = {client->in.data + client->taken, client->in.length - client->taken};
        int found = left.length ? message_parse(left, message) : 0;
        if (found == 0)
            return false;
        if (found < 0)
            cli_fail("the root sent a damaged message");
        client->taken += message->whole.length;
        struct cursor *payload = &message->payload;
        if (message->type == MESSAGE_ROSTER) {
            roster_take(client, payload);
        } else if (message->type == MESSAGE_MEMBERSHIP) {
            client->settled = cursor_u8(payload);
            membership_merge(&client->membership, payload);
        } else if (message->type == MESSAGE_PROMPT) {
            login_prompt(payload, &client->out);
        } else if (message->type == MESSAGE_SAY) {
            cli_warn("%.*s", (int)payload->left, payload->at);
        } else {
            return true;
        }
        if (payload->failed)
            cli_fail("the root sent a damaged message");
    }
}

static void client_poll(struct client *client)
{
    client_send(client);
    struct pollfd root = {client->fd, (short)(POLLIN | (client->out.length ? POLLOUT : 0)), 0};
    if (poll(&root, 1, 250) > 0 && (root.revents & ~POLLOUT))
        client_receive(client);
    for (struct message message; client_message(client, &message);)
        continue;
}

void client_await_roster(struct client *client)
{
    plan_free(client->plan);
    client->plan = NULL;
    while (!client->plan)
        client_poll(client);
}

void client_await_settled(struct client *client)
{
    while (!client->settled && !signals_interrupted()) {
        client_poll(client);
        progress_show("%u of %u up", rank_set_size(&client->membership.up), client->plan->end_rank);
    }
    progress_clear();
}

void client_quit(struct client *client)
{
    message_put(&client->out, MESSAGE_QUIT, 0, (struct span){0});
    client_send(client);
    for (char bytes[4096]; io_read(client->fd, bytes, sizeof bytes) > 0;)
        continue;
}

void client_free(struct client *client)
{
    close(client->fd);
    buffer_free(&client->in);
    buffer_free(&client->out);
    plan_free(client->plan);
    rank_set_free(&client->dropped);
    membership_free(&client->membership);
}
