/* The messages of a copy. An entry that decodes has a path that stays inside its folder. */
#include "launch/transfer.h"
#include "../unit/check.h"

static void entry_check(struct cursor *payload)
{
    struct transfer_entry *entry = memory_new(1, sizeof *entry);
    transfer_entry_decode(entry, payload);
    struct buffer path = {0};
    buffer_printf(&path, "/%s/", entry->path);
    CHECK(payload->failed || (!strstr(buffer_string(&path), "/../") && !strstr(path.data, "//")),
          "%s is accepted", entry->path);
    buffer_free(&path);
    transfer_entries_free(entry, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct span left = {(const char *)bytes, length};
    struct buffer answers = {0};
    struct transfer_sender sender = {0};
    buffer_put(&answers, bytes, length);
    transfer_sender_take(&sender, &answers);
    CHECK(sender.wanted.count == 0, "an entry that was not listed is wanted");
    transfer_sender_free(&sender);
    buffer_free(&answers);
    enum transfer_type type;
    for (struct cursor payload; transfer_parse(&left, &type, &payload) > 0;)
        if (type == TRANSFER_ENTRY)
            entry_check(&payload);
    return 0;
}
