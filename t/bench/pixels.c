/* pixels IMAGE: prints a picture's pixels as lines of red,green,blue. */
#include "../unit/check.h"
#include "image/image_file.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2, "usage: pixels IMAGE");
    struct image image = {0};
    struct error error;
    CHECK(image_read(argv[1], &image, &error) == 0, "%s", error.text);
    struct image rgb = image_convert(&image, 3, 1);
    for (size_t i = 0; i < image_pixels(&rgb); i++)
        printf("%u,%u,%u\n", image_get(&rgb, i, 0), image_get(&rgb, i, 1), image_get(&rgb, i, 2));
    image_free(&rgb);
    image_free(&image);
    return 0;
}
