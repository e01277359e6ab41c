/* JPEG, through libjpeg. */
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "picture/codecs.h"

enum { QUALITY = 95, EXIF_MARKER = JPEG_APP0 + 1, EXIF_ORIENTATION = 0x112, EXIF_ENTRY = 12 };

struct faults {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer to it is one to the whole */
    jmp_buf escape;
    struct error *error;
};

static void fault_raise(j_common_ptr codec)
{
    struct faults *faults = (struct faults *)codec->err;
    char message[JMSG_LENGTH_MAX];
    faults->manager.format_message(codec, message);
    error_describe(faults->error, false, "JPEG: %s", message);
    longjmp(faults->escape, 1);
}

/* Of a cut or damaged file libjpeg only warns, and makes up the rest of the picture. */
static void warning_raise(j_common_ptr codec, int level)
{
    if (level < 0)
        fault_raise(codec);
}

static struct jpeg_error_mgr *faults_start(struct faults *faults, struct error *error)
{
    jpeg_std_error(&faults->manager);
    faults->manager.error_exit = fault_raise;
    faults->manager.emit_message = warning_raise;
    faults->error = error;
    return &faults->manager;
}

/* 0 past the end. */
static size_t tiff_number(struct span tiff, size_t at, size_t bytes)
{
    size_t value = 0;
    for (size_t i = 0; at + bytes <= tiff.length && i < bytes; i++)
        value = value << 8 | (uint8_t)tiff.data[at + (tiff.data[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

/* A camera stores rows as its sensor lay, and notes which way was up. 0 if there is no note. */
static unsigned orientation_find(jpeg_saved_marker_ptr marker)
{
    for (; marker; marker = marker->next) {
        if (marker->data_length < 6 || memcmp(marker->data, "Exif\0", 6) != 0)
            continue;
        struct span tiff = {(const char *)marker->data + 6, marker->data_length - 6};
        size_t directory = tiff_number(tiff, 4, 4);
        for (size_t i = 0; i < tiff_number(tiff, directory, 2); i++)
            if (tiff_number(tiff, directory + 2 + i * EXIF_ENTRY, 2) == EXIF_ORIENTATION)
                return (unsigned)tiff_number(tiff, directory + 2 + i * EXIF_ENTRY + 8, 2);
    }
    return 0;
}

static int pixels_read(j_decompress_ptr codec, struct faults *faults, struct span file,
                       struct image *image)
{
    if (setjmp(faults->escape))
        return -1;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, (const unsigned char *)file.data, file.length);
    jpeg_save_markers(codec, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space != JCS_GRAYSCALE && codec->out_color_space != JCS_RGB)
        return error_set(faults->error, "JPEG: only grey and RGB pictures can be read, not CMYK");
    *image = (struct image){codec->image_width, codec->image_height,
                            (unsigned)codec->num_components, 1, NULL};
    if (image_allocate(image, faults->error) < 0)
        return -1;
    jpeg_start_decompress(codec);
    while (codec->output_scanline < image->height) {
        JSAMPROW row = image->bytes + codec->output_scanline * image_row_bytes(image);
        jpeg_read_scanlines(codec, &row, 1);
    }
    image_orient(image, orientation_find(codec->marker_list));
    jpeg_finish_decompress(codec);
    return 0;
}

int jpeg_file_decode(struct span file, struct image *image, struct error *error)
{
    struct faults faults;
    struct jpeg_decompress_struct codec = {.err = faults_start(&faults, error)};
    int result = pixels_read(&codec, &faults, file, image);
    jpeg_destroy_decompress(&codec);
    return result;
}

static int pixels_write(j_compress_ptr codec, struct faults *faults, const struct image *image,
                        unsigned char **bytes, unsigned long *length)
{
    if (setjmp(faults->escape))
        return -1;
    jpeg_create_compress(codec);
    jpeg_mem_dest(codec, bytes, length);
    codec->image_width = (JDIMENSION)image->width;
    codec->image_height = (JDIMENSION)image->height;
    codec->input_components = (int)image->channels;
    codec->in_color_space = image->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    /* Colour at full resolution keeps the edges of regions sharp. */
    codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(codec, TRUE);
    while (codec->next_scanline < image->height) {
        JSAMPROW row = image->bytes + codec->next_scanline * image_row_bytes(image);
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    return 0;
}

int jpeg_file_encode(const struct image *image, struct buffer *out, struct error *error)
{
    struct faults faults;
    struct jpeg_compress_struct codec = {.err = faults_start(&faults, error)};
    unsigned char *bytes = NULL;
    unsigned long length = 0;
    int result = pixels_write(&codec, &faults, image, &bytes, &length);
    if (result == 0)
        buffer_put(out, bytes, length);
    jpeg_destroy_compress(&codec);
    free(bytes);
    return result;
}
