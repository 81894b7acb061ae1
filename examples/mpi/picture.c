#include "picture.h"

#ifdef HAVE_LIBPNG
#include <png.h>

#include <math.h>
#include <stdlib.h>

enum { LEAST_PIXELS = 256, MIDDLE = 127, SHADES = 2 * MIDDLE + 1 };

const bool can_write_pictures = true;

static void fill_palette(png_byte palette[SHADES][3]) {
    static const double ends[2][3] = {{30, 80, 160}, {180, 35, 45}};
    for (int shade = -MIDDLE; shade <= MIDDLE; shade++) {
        for (int c = 0; c < 3; c++)
            palette[MIDDLE + shade][c] =
                (png_byte)lround(255 + (ends[shade > 0][c] - 255) * fabs((double)shade / MIDDLE));
    }
}

/* Each value becomes a square of `zoom` by `zoom` indices into the palette. */
static void fill_pixels(png_byte *pixels, const double *values, long size, long zoom) {
    double most = 0;
    for (long n = 0; n < size * size; n++) most = fmax(most, fabs(values[n]));
    for (long y = size * zoom - 1; y >= 0; y--) {
        for (long x = 0; x < size * zoom; x++) {
            const double share = values[y / zoom * size + x / zoom] / most;
            *pixels++ = (png_byte)(MIDDLE + (isfinite(share) ? lround(MIDDLE * share) : 0));
        }
    }
}

bool write_picture(FILE *file, const double *values, long size) {
    const long zoom = (LEAST_PIXELS + size - 1) / size;
    const png_uint_32 edge = (png_uint_32)(size * zoom);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = edge,
                       .height = edge,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = SHADES};
    png_byte palette[SHADES][3], *const pixels = calloc(edge, edge);
    if (!pixels) return false;
    fill_palette(palette);
    fill_pixels(pixels, values, size, zoom);
    const bool written = png_image_write_to_stdio(&image, file, 0, pixels, 0, palette);
    free(pixels);
    return written;
}
#else
const bool can_write_pictures = false;

bool write_picture(FILE *file, const double *values, long size) {
    (void)file, (void)values, (void)size;
    return false;
}
#endif
