/* Draws a plan: the ranks on the left, and on the right a panel for each set of CPUs with what is local to
 * it. */
#include "place.h"

#include <string.h>

enum {
    ROW = 34,
    BOX = 26,
    MARGIN = 16,
    RANK_WIDTH = 230,
    PANEL_LEFT = 400,
    PANEL_WIDTH = 440,
    MOST_GPUS = 128
};

static void put_text(FILE *out, const char *text, int most) {
    for (const char *c = text; *c && c < text + most; c++) {
        if (*c == '<' || *c == '&' || *c == '>')
            fprintf(out, "&#%d;", *c);
        else
            fputc(*c < ' ' || *c > '~' ? '?' : *c, out);
    }
    if ((int)strlen(text) > most) fputs("...", out);
}

static void put_box(FILE *out, int x, int y, int width, const char *fill, const char *label) {
    fprintf(out,
            "<rect x='%d' y='%d' width='%d' height='%d' rx='4' fill='%s' stroke='#555'/><text x='%d' y='%d'>",
            x, y, width, BOX, fill, x + 8, y + 17);
    put_text(out, label, width / 7 - 5);
    fputs("</text>\n", out);
}

static const selv_piece_kind kinds[] = {SELV_PIECE_NUMA, SELV_PIECE_GPU, SELV_PIECE_NIC};
enum { KINDS = sizeof kinds / sizeof *kinds };

/* Whether no earlier piece has the same CPUs. */
static bool opens_panel(const plan *made, int kind, int index) {
    const char *const cpus = piece_of(made, kinds[kind], index).cpus;
    for (int k = 0; k <= kind; k++) {
        for (int n = 0; n < (k == kind ? index : count_of(made, kinds[k])); n++) {
            if (strcmp(piece_of(made, kinds[k], n).cpus, cpus) == 0) return false;
        }
    }
    return true;
}

/* With no file it only measures. Gives the panel's bottom. */
static int put_contents(const plan *made, FILE *out, const char *cpus, int y, int gpu_rows[MOST_GPUS]) {
    for (int k = 0; k < KINDS; k++) {
        for (int n = 0; n < count_of(made, kinds[k]); n++) {
            const selv_piece_info piece = piece_of(made, kinds[k], n);
            const bool gpu = kinds[k] == SELV_PIECE_GPU, idle = gpu && !load_of(made, n);
            char label[200];
            if (strcmp(piece.cpus, cpus) != 0) continue;
            if (gpu)
                snprintf(label, sizeof label, "GPU %d%s %s %s", n, idle ? " (idle)" : "", piece.pci_id,
                         piece.name);
            if (!gpu) snprintf(label, sizeof label, "%s%s %s", k ? "network " : "", piece.name, piece.pci_id);
            y += ROW;
            if (gpu) gpu_rows[n] = y + BOX / 2;
            if (out)
                put_box(out, PANEL_LEFT + 10, y, PANEL_WIDTH - 20,
                        idle  ? "#ffffff"
                        : gpu ? "#b9e0b0"
                        : k   ? "#d9e4f5"
                              : "#f3e6c4",
                        label);
        }
    }
    return y + ROW;
}

static int put_panels(const plan *made, FILE *out, int gpu_rows[MOST_GPUS]) {
    int y = MARGIN;
    for (int k = 0; k < KINDS; k++) {
        for (int n = 0; n < count_of(made, kinds[k]); n++) {
            const char *const cpus = piece_of(made, kinds[k], n).cpus;
            if (!opens_panel(made, k, n)) continue;
            const int bottom = put_contents(made, NULL, cpus, y - 8, gpu_rows);
            if (out) {
                fprintf(out,
                        "<rect x='%d' y='%d' width='%d' height='%d' rx='6' fill='#f4f4f4' "
                        "stroke='#aaa'/><text x='%d' y='%d'>CPUs ",
                        PANEL_LEFT, y, PANEL_WIDTH, bottom - y, PANEL_LEFT + 10, y + 18);
                put_text(out, cpus, 50);
                fputs("</text>\n", out);
                put_contents(made, out, cpus, y - 8, gpu_rows);
            }
            y = bottom + MARGIN / 2;
        }
    }
    return y;
}

void draw(const plan *made, FILE *out) {
    int gpu_rows[MOST_GPUS] = {0};
    const int panels = put_panels(made, NULL, gpu_rows), ranks = (int)made->count;
    const int pitch = panels / ranks > ROW ? panels / ranks : ROW,
              bottom = MARGIN + (panels > pitch * ranks ? panels : pitch * ranks);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='monospace' "
            "font-size='12'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            PANEL_LEFT + PANEL_WIDTH + MARGIN, bottom + ROW);
    put_panels(made, out, gpu_rows);
    for (int r = 0; r < ranks; r++) {
        const selv_placement *const place = &made->places[r];
        const int y = MARGIN + r * pitch + (pitch - ROW) / 2;
        char label[300];
        snprintf(label, sizeof label, "rank %d: %s", r, place->cpus);
        put_box(out, MARGIN, y, RANK_WIDTH, "#ffffff", label);
        if (place->device >= 0)
            fprintf(out, "<path d='M%d %d L%d %d' stroke-width='2' stroke=%s/>\n", MARGIN + RANK_WIDTH,
                    y + BOX / 2, PANEL_LEFT + 10, gpu_rows[place->device],
                    place->locality == SELV_LOCAL ? "'#2b7a2b'" : "'#c0392b' stroke-dasharray='6 4'");
    }
    fprintf(out,
            "<text x='%d' y='%d'>A solid line leads to a local GPU, and a dashed one to a remote "
            "GPU.</text>\n</svg>\n",
            MARGIN, bottom + 16);
}
