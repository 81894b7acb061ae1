/* Prints a PNG file's width and height, and then a line "x y red green blue" for each pixel, from the top. */
#include <png.h>

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    png_color *pixels = NULL;
    if (argc == 2 && png_image_begin_read_from_file(&image, argv[1]))
        pixels = calloc((size_t)image.width * image.height, sizeof *pixels);
    image.format = PNG_FORMAT_RGB;
    if (!pixels || !png_image_finish_read(&image, NULL, pixels, 0, NULL)) {
        fprintf(stderr, "decode-png: %s\n", image.message);
        free(pixels);
        return EXIT_FAILURE;
    }
    printf("%u %u\n", image.width, image.height);
    for (unsigned n = 0; n < image.width * image.height; n++)
        printf("%u %u %d %d %d\n", n % image.width, n / image.width, pixels[n].red, pixels[n].green,
               pixels[n].blue);
    free(pixels);
    return 0;
}
