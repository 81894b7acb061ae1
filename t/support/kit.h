/* One object of each kind, for the tests that go through the whole interface. */
#ifndef T_SUPPORT_KIT_H
#define T_SUPPORT_KIT_H

#include "cells.h"

#include <selvage/backend.h>
#include <selvage/mpi.h>

enum { KIT_CELLS = 40, KIT_SIDE = 4, KIT_BLOCK = 4096 };

typedef struct objects {
    selv_context *context;
    selv_stream *stream;
    selv_event *event;
    selv_allocator *allocator, *arena;
    selv_array *line, *twin, *order, *value, *field;
    selv_jagged *jagged;
    selv_grid *grid;
    selv_plan *plan, *lists;
    selv_exchange *exchange;
    selv_swarm *swarm;
    selv_graph *graph;
    selv_file *file;
    selv_topology *topology;
    selv_work *work;
    selv_message message;
    selv_mpi_buffer buffer;
    void *block; /* of the kit's allocator */
} objects;

/*
 * `line` has KIT_CELLS numbered cells, which are the swarm's; `twin` has the same in AoS, and `jagged` in 4
 * rows. `field` lies on a periodic grid of KIT_SIDE^3 cells a rank. `lists` makes the element 3 the ghost of
 * the next rank's element 0. `made` is for what a test creates.
 */
extern objects kit, made;

/* Both are collective. The second also destroys what is in `made`. */
void kit_open(selv_context *context);
void kit_close(void);

/* Collective. Writes the items "field", "line", "swarm", "rows", "step" and "title", and closes the file. */
selv_status kit_write(const char *path);

/* Whether the cells of the kit's arrays are as they were. */
bool kit_is_intact(void);

#endif
