/* JPEG, through libjpeg. */
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

#include "image/codecs.h"

enum { QUALITY = 95, EXIF_MARKER = JPEG_APP0 + 1, EXIF_ORIENTATION = 0x112, EXIF_ENTRY = 12 };

struct faults {
    struct jpeg_error_mgr manager; /* first, so that libjpeg's pointer to it is one to the whole */
    jmp_buf escape;
    struct error *error;
    struct span file; /* that is being read */
};

static void fault_raise(j_common_ptr codec)
{
    struct faults *faults = (struct faults *)codec->err;
    char message[JMSG_LENGTH_MAX];
    faults->manager.format_message(codec, message);
    error_describe(faults->error, false, "JPEG: %s", message);
    longjmp(faults->escape, 1);
}

/*
 * Whether the bytes that were skipped before a marker are padding. Damage may also leave bytes
 * over at the end of a scan, but those are not all alike.
 */
static bool is_padding(j_common_ptr common)
{
    const struct faults *faults = (const struct faults *)common->err;
    j_decompress_ptr codec = (j_decompress_ptr)common;
    if (!codec->input_scan_number)
        return true;
    size_t count = (size_t)common->err->msg_parm.i[0];
    const JOCTET *end = codec->src->next_input_byte;
    if (count > (size_t)(end - (const JOCTET *)faults->file.data))
        return false;
    return count < 2 || memcmp(end - count, end - count + 1, count - 1) == 0;
}

/*
 * libjpeg only warns about a cut or damaged file, and invents the rest. This makes it an error.
 * Padding before a marker and an unknown version lose nothing, and pass.
 */
static void warning_raise(j_common_ptr codec, int level)
{
    int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR &&
        !(code == JWRN_EXTRANEOUS_DATA && is_padding(codec)))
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

/* Returns 0 for a number that lies past the end. */
static size_t tiff_number(struct span tiff, size_t at, size_t bytes)
{
    size_t value = 0;
    for (size_t i = 0; at + bytes <= tiff.length && i < bytes; i++)
        value = value << 8 | (uint8_t)tiff.data[at + (tiff.data[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

/* The Exif orientation, which says how the camera was held; 0 if the file has none. */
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

/* Adobe's files hold the light that each ink leaves, and others the ink. */
static void inks_to_colours(struct image *image, bool inverted)
{
    for (size_t pixel = 0; pixel < image_pixels(image); pixel++) {
        unsigned flip = inverted ? 0 : 255, black = image->bytes[4 * pixel + 3] ^ flip;
        for (size_t c = 0; c < 3; c++)
            image->bytes[3 * pixel + c] =
                (uint8_t)(((image->bytes[4 * pixel + c] ^ flip) * black + 127) / 255);
    }
    image->channels = 3;
}

static int pixels_read(j_decompress_ptr codec, struct faults *faults, struct span file,
                       struct image *image)
{
    if (setjmp(faults->escape))
        return -1;
    faults->file = file;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, (const unsigned char *)file.data, file.length);
    jpeg_save_markers(codec, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space == JCS_UNKNOWN)
        return error_set(faults->error, "JPEG: only grey, RGB and CMYK pictures can be read");
    *image = (struct image){codec->image_width, codec->image_height,
                            (unsigned)codec->num_components, 1, NULL};
    if (image_allocate(image, faults->error) < 0)
        return -1;
    jpeg_start_decompress(codec);
    while (codec->output_scanline < image->height) {
        JSAMPROW row = image->bytes + codec->output_scanline * image_row_bytes(image);
        jpeg_read_scanlines(codec, &row, 1);
    }
    if (codec->out_color_space == JCS_CMYK)
        inks_to_colours(image, codec->saw_Adobe_marker);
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
