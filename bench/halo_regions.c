/* The regions and the messages of the baselines that pack by hand. */
#include "halo.h"

static int index_of(const problem *task, int towards, bool ghosts, int size[3]) {
    int lo[3];
    slab_of(&task->is, towards, ghosts, lo, size);
    return lo[0] + task->data.pitch * (lo[1] + task->data.pitch * lo[2]);
}

/* What is sent towards a direction arrives in the ghosts of the opposite one. */
int list_regions(const problem *task, int way, regions *list, message messages[MOST_PEERS]) {
    region *part = list->of;
    int peers = 0;
    for (int rank = 0; rank < task->ranks; rank++) {
        const int start = list->doubles;
        for (int sent = 0; sent < REGIONS; sent++) {
            const int towards = way == SEND ? sent : REGIONS - 1 - sent;
            if (neighbour(task, towards) != rank) continue;
            part->mirror = index_of(task, REGIONS - 1 - towards, way == SEND, part->size);
            part->corner = index_of(task, towards, way == RECEIVE, part->size);
            part->cells = part->size[0] * part->size[1] * part->size[2];
            part->start = list->doubles;
            list->doubles += part++->cells * task->data.count;
        }
        if (list->doubles > start) messages[peers++] = (message){rank, start, list->doubles - start};
    }
    return peers;
}
