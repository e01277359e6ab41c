/* Fuzzes the Netpbm reader: whatever it takes must come back the same from what is then written. */
#include "image/codecs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct image image = {0}, again = {0};
    struct buffer file = {0};
    struct error error;
    if (pnm_decode((struct span){(const char *)data, size}, &image, &error) == 0) {
        (image_has_alpha(&image) ? pam_encode : pnm_encode)(&image, &file, &error);
        if (pnm_decode(buffer_span(&file), &again, &error) < 0 || again.width != image.width ||
            again.height != image.height || again.channels != image.channels ||
            again.depth != image.depth ||
            memcmp(again.bytes, image.bytes, image.height * image_row_bytes(&image)) != 0)
            abort();
    }
    buffer_free(&file);
    image_free(&image);
    image_free(&again);
    return 0;
}
