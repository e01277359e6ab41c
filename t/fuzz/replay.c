/* In place of libFuzzer, under any compiler: gives a fuzz target each file that is named. */
#include "../unit/check.h"
#include "base/io.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct buffer input = {0};
        struct error error;
        CHECK(io_read_file(argv[i], SIZE_MAX, &input, &error) == 0, "%s", error.text);
        /* No room to spare, so that a sanitizer sees a read past the end. */
        input.data = memory_resize(input.data, input.length, 1);
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.length);
        buffer_free(&input);
    }
    return 0;
}
