/* Fuzzes the search for a JPEG's orientation: whatever its Exif holds, the picture is read. */
#include "image/codecs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char start[] = "\xff\xd8\xff\xe1", name[] = "Exif\0";
    struct image stored = {3, 2, 1, 1, (uint8_t[6]){0}}, image = {0};
    struct buffer plain = {0}, file = {0};
    struct error error;
    size_t length = MIN(2 + sizeof name + size, UINT16_MAX);
    if (jpeg_file_encode(&stored, &plain, &error) < 0)
        abort();
    buffer_put_text(&file, start);
    buffer_put_u8(&file, (uint8_t)(length >> 8));
    buffer_put_u8(&file, (uint8_t)length);
    buffer_put(&file, name, sizeof name);
    buffer_put(&file, data, length - 2 - sizeof name);
    buffer_put(&file, plain.data + 2, plain.length - 2);
    if (jpeg_file_decode(buffer_span(&file), &image, &error) < 0 || image_pixels(&image) != 6)
        abort();
    buffer_free(&plain);
    buffer_free(&file);
    image_free(&image);
    return 0;
}
