/* The pixels are indices into a palette, and are stored without compression, so no library is needed. */
#include "picture.h"

#include <math.h>
#include <stdint.h>

enum { LEAST_PIXELS = 256, MIDDLE = 127, ADLER_MODULUS = 65521 };

typedef struct writer {
    FILE *file;
    uint32_t crc, adler[2];
} writer;

static void put(writer *out, uint32_t byte) {
    fputc((int)(byte & 255), out->file);
    out->crc ^= byte & 255;
    for (int bit = 0; bit < 8; bit++) out->crc = out->crc >> 1 ^ (out->crc & 1 ? 0xedb88320U : 0);
}

static void put_word(writer *out, uint32_t word) {
    for (int shift = 24; shift >= 0; shift -= 8) put(out, word >> shift);
}

static void begin_chunk(writer *out, const char *type, long bytes) {
    put_word(out, (uint32_t)bytes);
    out->crc = UINT32_MAX;
    while (*type) put(out, (unsigned char)*type++);
}

static void end_chunk(writer *out) {
    put_word(out, ~out->crc);
}

static void write_palette(writer *out) {
    static const double ends[2][3] = {{30, 80, 160}, {180, 35, 45}};
    begin_chunk(out, "PLTE", 3L * (2 * MIDDLE + 1));
    for (int shade = -MIDDLE; shade <= MIDDLE; shade++) {
        for (int c = 0; c < 3; c++)
            put(out, (uint32_t)lround(255 + (ends[shade > 0][c] - 255) * fabs((double)shade / MIDDLE)));
    }
    end_chunk(out);
}

static void put_pixel(writer *out, uint32_t byte) {
    put(out, byte);
    out->adler[0] = (out->adler[0] + byte) % ADLER_MODULUS;
    out->adler[1] = (out->adler[1] + out->adler[0]) % ADLER_MODULUS;
}

/* A zlib stream with a stored block for each row, which starts with the filter 0. */
static void write_pixels(writer *out, const double *values, long size, long zoom) {
    const long pixels = size * zoom;
    const uint32_t row = (uint32_t)pixels + 1;
    double most = 0;
    for (long n = 0; n < size * size; n++) most = fmax(most, fabs(values[n]));
    begin_chunk(out, "IDAT", 2 + pixels * (5 + (long)row) + 4);
    put(out, 0x78);
    put(out, 0x01);
    for (long y = pixels - 1; y >= 0; y--) {
        const uint32_t head[] = {y == 0, row, row >> 8, ~row, ~row >> 8};
        for (int n = 0; n < 5; n++) put(out, head[n]);
        put_pixel(out, 0);
        for (long x = 0; x < pixels; x++) {
            const double share = values[y / zoom * size + x / zoom] / most;
            put_pixel(out, (uint32_t)(MIDDLE + (isfinite(share) ? lround(MIDDLE * share) : 0)));
        }
    }
    put_word(out, out->adler[1] << 16 | out->adler[0]);
    end_chunk(out);
}

bool write_picture(FILE *file, const double *values, long size) {
    const long zoom = (LEAST_PIXELS + size - 1) / size;
    writer out = {file, 0, {1, 0}};
    fputs("\x89PNG\r\n\x1a\n", file);
    begin_chunk(&out, "IHDR", 13);
    for (int side = 0; side < 2; side++) put_word(&out, (uint32_t)(size * zoom));
    put(&out, 8);
    put_word(&out, 3U << 24);
    end_chunk(&out);
    write_palette(&out);
    write_pixels(&out, values, size, zoom);
    begin_chunk(&out, "IEND", 0);
    end_chunk(&out);
    return !ferror(file);
}
