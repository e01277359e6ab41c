/* Puts right the checksums of records, so that a fuzzer's changes reach the payloads. */
#pragma once

#include <zlib.h>

#include "records/frame.h"

static inline void checksums_mend(char *bytes, size_t length)
{
    struct frame frame;
    struct error error;
    for (size_t at = 0; at + 2 * (size_t)FRAME_HEADER <= length; at += frame.whole.length) {
        char *header =
            bytes + at + (memcmp(bytes + at, FRAME_MAGIC, FRAME_HEADER) ? 0 : FRAME_HEADER);
        header[7] = '\xa5';
        for (size_t i = 0; i < 7; i++)
            header[7] = (char)(header[7] ^ header[i]);
        if (frame_measure((struct span){bytes + at, length - at}, &frame, &error) <= 0 ||
            frame.whole.length > length - at)
            return;
        char *checksum = bytes + at + frame.whole.length - sizeof(uint32_t);
        uint32_t sum = (uint32_t)crc32(0, (Bytef *)header, (uInt)(checksum - header));
        memcpy(checksum, &sum, sizeof sum);
    }
}
