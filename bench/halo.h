/* One standard case, and the ways of exchanging its halo. */
#ifndef BENCH_HALO_H
#define BENCH_HALO_H

#include "../examples/common.h"
#include "halo_regions.h"

#include <stdbool.h>

typedef struct halo_case {
    const char *name;
    int n, width, fields;
} halo_case;

/* How a variant departs from a standard case. With a layout, the fields are the members of one array. */
typedef struct variant {
    selv_layout layout;
    bool floats, odd;
} variant;

/* All methods but PETSc and the variants work on the same memory: the storage of the arrays. */
typedef struct problem {
    halo_case is;
    variant as;
    int rank, ranks, split; /* the ranks stand in a ring along the axis `split` */
    bool gpu, host_memory, gpu_aware, one_node;
    selv_context *context;
    selv_stream *stream;
    selv_grid *grid;
    int array_count;
    selv_array *arrays[MOST_FIELDS];
    fields data;
} problem;

/* Gives a problem its grid and arrays, or takes them away. */
void create_fields(problem *task);
void release_fields(const problem *task);

/* Gives the owned cells values that differ from trial to trial, and spoils the ghosts. */
void paint_fields(const problem *task, int trial);
int64_t wrong_scalars(const problem *task, int trial);

/* The cases `boxes`, `transpose` and `axes`. */
void time_boxes(const problem *task, long repeats, bool tsv);
void time_transpositions(const problem *task, long repeats, bool tsv);
void time_axes(const problem *task, long repeats, bool tsv);

/* One row of the output. `ours` is the library's time for the same case. */
void print_time(const char *in_case, const char *way, double microseconds, double ours, bool tsv);

typedef struct state state;

/* The exchanges before each wait, with --queued. */
enum { QUEUED = 50 };

typedef struct method {
    const char *name;
    bool (*usable)(const problem *task);
    state *(*open)(const problem *task);
    void (*run)(const problem *task, state *own);
    void (*close)(state *own);
    /* For a method with arrays of its own: copies the fields in, or back out. Not timed. */
    void (*mirror)(const problem *task, state *own, bool in);
    const variant *as; /* then it is given a problem of its own */
    bool whole_queue;  /* one call of `run` is QUEUED exchanges */
    bool yardstick;    /* it fills no ghosts */
} method;

extern const method selvage_method, graph_method, buffered_method, direct_method, staged_method;
extern const method aos_method, aosoa_method, odd_method, float_method;
extern const method datatypes_method, packed_method, petsc_method, copy_method;
extern const method ipc_method, fused_method, fused_staged_method, source_to_ghosts_method,
    pack_unpack_method;

static inline bool always(__attribute__((unused)) const problem *task) {
    return true;
}

static inline bool alone(const problem *task) {
    return task->gpu && task->ranks == 1;
}

static inline bool in_company(const problem *task) {
    return task->gpu && task->ranks > 1;
}

static inline bool on_host(const problem *task) {
    return task->host_memory;
}

/* The step along each axis that the direction 0 to 25 stands for. Opposite ones add up to 25. */
static inline int step_of(int towards, int axis) {
    const int code = towards + (towards >= REGIONS / 2);
    return (axis == 0 ? code : axis == 1 ? code / 3 : code / 9) % 3 - 1;
}

static inline int neighbour(const problem *task, int towards) {
    return (task->rank + step_of(towards, task->split) + task->ranks) % task->ranks;
}

/* The ghosts in a direction, or the owned cells next to them; `lo` counts from the first ghost. */
static inline void slab_of(const halo_case *is, int towards, bool ghosts, int lo[3], int size[3]) {
    for (int a = 0; a < 3; a++) {
        const int step = step_of(towards, a);
        size[a] = step ? is->width : is->n;
        lo[a] = (step > 0 ? is->n : is->width) + (ghosts ? step * is->width : 0);
    }
}

enum { SEND, RECEIVE };

/* A stretch of a packed buffer. */
typedef struct message {
    int rank, start, doubles;
} message;

/* Lists what is sent or received, with one message for each peer, this rank included. Returns their number.
 */
int list_regions(const problem *task, int way, regions *list, message messages[MOST_PEERS]);

#endif
