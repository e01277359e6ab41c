/* What holds for a whole tree, and the greeting that tells it to a node. */
#include "tree/settings.h"

#include "tree/message.h"

void settings_copy(struct settings *settings, const struct settings *other)
{
    *settings = *other;
    settings->rsh = memory_string(other->rsh);
    settings->user = memory_string(other->user);
}

void settings_free(struct settings *settings)
{
    free(settings->rsh);
    free(settings->user);
}

void hello_put(const struct hello *hello, struct buffer *out)
{
    const struct settings *settings = &hello->settings;
    size_t start = message_begin(out, MESSAGE_HELLO, 0);
    buffer_put_varint(out, PROTOCOL_VERSION);
    buffer_put_u32(out, hello->epoch);
    buffer_put_varint(out, hello->history);
    buffer_put_double(out, hello->age);
    buffer_put_span(out, span_of(hello->parent_name));
    buffer_put_u64(out, settings->tree_id);
    buffer_put_double(out, settings->heartbeat);
    buffer_put_double(out, settings->grace);
    buffer_put_double(out, settings->connect_timeout);
    buffer_put_span(out, span_of(settings->rsh));
    buffer_put_span(out, span_of(settings->user));
    buffer_put_u8(out, settings->slurm);
    buffer_put_double(out, settings->delay);
    buffer_put_varint(out, settings->build_count);
    buffer_put(out, settings->builds, settings->build_count * sizeof *settings->builds);
    buffer_put_u8(out, settings->is_openssh);
    buffer_put_u8(out, settings->is_remote);
    plan_encode(hello->plan, out);
    message_end(out, start);
}

bool hello_decode(struct hello *hello, struct cursor *cursor)
{
    struct settings *settings = &hello->settings;
    if (cursor_varint(cursor) != PROTOCOL_VERSION)
        cursor_fail(cursor);
    hello->epoch = cursor_u32(cursor);
    hello->history = (enum history)cursor_bounded(cursor, HISTORY_STARTED);
    hello->age = cursor_double(cursor);
    hello->parent_name = cursor_string(cursor);
    settings->tree_id = cursor_u64(cursor);
    settings->heartbeat = cursor_double(cursor);
    settings->grace = cursor_double(cursor);
    settings->connect_timeout = cursor_double(cursor);
    settings->rsh = cursor_string(cursor);
    settings->user = cursor_string(cursor);
    settings->slurm = cursor_u8(cursor);
    settings->delay = cursor_double(cursor);
    settings->build_count = (unsigned)cursor_bounded(cursor, BUILDS_MAX);
    for (struct build *build = settings->builds; build < settings->builds + settings->build_count;
         build++) {
        cursor_copy(cursor, build, sizeof *build);
        build->machine[sizeof build->machine - 1] = '\0';
    }
    settings->is_openssh = cursor_u8(cursor);
    settings->is_remote = cursor_u8(cursor);
    settings->has_terminal = false;
    hello->plan = plan_decode(cursor);
    return cursor_done(cursor) && hello->plan->depth > 0 && settings->heartbeat > 0;
}

void hello_free(struct hello *hello)
{
    free(hello->parent_name);
    settings_free(&hello->settings);
    plan_free(hello->plan);
}
