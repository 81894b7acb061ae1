/* What the parts of selvage-place share. */
#ifndef TOOLS_PLACE_H
#define TOOLS_PLACE_H

#include <selvage.h>

#include <stdbool.h>

typedef struct plan {
    selv_topology *topology;
    selv_placement *places;
    size_t count;
} plan;

void check(selv_status status);
void draw(const plan *made, FILE *out);

static inline int count_of(const plan *made, selv_piece_kind kind) {
    int count = 0;
    check(selv_topology_count(made->topology, kind, &count));
    return count;
}

static inline selv_piece_info piece_of(const plan *made, selv_piece_kind kind, int index) {
    selv_piece_info info = SELV_INIT(selv_piece_info);
    check(selv_topology_query(made->topology, kind, index, &info));
    return info;
}

static inline int load_of(const plan *made, int gpu) {
    int load = 0;
    for (size_t r = 0; r < made->count; r++) load += made->places[r].device == gpu;
    return load;
}

#endif
