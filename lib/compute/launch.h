/* The parts of a launch of a user's kernel. */
#ifndef SELVI_COMPUTE_LAUNCH_H
#define SELVI_COMPUTE_LAUNCH_H

#include "container/jagged.h"

#include <selvage/kernel.h>

enum { SELVI_ARGUMENT_ALIGNMENT = 64 };

/* What the loops around a kernel on the host call for each of their parts. */
typedef struct selvi_part_runner {
    const selv_kernel_ *kernel;
    void (*run)(const void *arguments, const selv_box *part);
    size_t scratch_bytes;
    selv_fault_ *fault; /* NULL unless the scratch memory has guards */
} selvi_part_runner;

/* Runs the kernel with its scratch memory. `arguments` is the thread's own copy. */
void selvi_run_part(const selvi_part_runner *runner, char *arguments, const selv_box *part);

/* A call as a back end runs it. */
typedef struct selvi_launch {
    const selv_call_ *call;
    selv_work work;      /* if its arguments are not the call's, they are to be free()d */
    size_t header;       /* the bytes of those that come before the kernel's own */
    selvi_runner runner; /* has the spans that it touches, and its scratch memory */
    int instance;
    selvi_part_runner part;
    int64_t cells;
    int64_t tiles; /* of a GPU's blocks, or of teams; 0 if the host runs plain cells */
} selvi_launch;

/* The kernel's own arguments. */
static inline char *selvi_launch_arguments(const selvi_launch *launch) {
    return (char *)launch->work.arguments + launch->header;
}

static inline bool selvi_launch_has_blocks(const selvi_launch *launch) {
    return launch->runner.stream->device->can.thread_blocks;
}

/* Puts a loop around the kernel. The arguments are then `header`, which has SELVI_ARGUMENT_ALIGNMENT bytes,
 * the kernel's own, and `more` bytes that the caller fills in. */
selv_status selvi_launch_wrap(selvi_launch *launch, void (*run)(const void *, const selv_box *),
                              const void *header, size_t more);

/* `one` points at each parameter of a kernel in turn. */
#define SELVI_EACH_PARAMETER(one, kernel)                   \
    for (const selv_parameter_ *one = (kernel)->parameters; \
         one < (kernel)->parameters + (kernel)->parameter_count; one++)

/* The two parts of an array's view. */
static inline selv_view_map_ *selvi_map_in(const void *arguments, const selv_parameter_ *parameter) {
    return (selv_view_map_ *)(void *)((char *)arguments + parameter->offset);
}

static inline selv_view_checks_ *selvi_checks_in(const void *arguments, const selv_parameter_ *parameter) {
    return (selv_view_checks_ *)(void *)((char *)arguments + parameter->checks_offset);
}

/* Whether it has a partial result among the kernel's totals. */
static inline bool selvi_parameter_has_total(const selv_parameter_ *parameter) {
    return parameter->access >= SELV_ACCESS_SUM_ && parameter->access <= SELV_ACCESS_CUSTOM_;
}

static inline bool selvi_parameter_reduces(const selv_parameter_ *parameter) {
    return selvi_parameter_has_total(parameter) || parameter->access == SELV_ACCESS_SUMS_;
}

static inline bool selvi_kernel_has_teams(const selv_kernel_ *kernel) {
    return kernel->tile[0];
}

/* Checks a call's stream and objects. */
selv_status selvi_call_check(const selv_call_ *call);

/* The array of a parameter, which for a jagged array is the flat one; else NULL. */
const selv_array *selvi_call_array(const selv_call_ *call, size_t parameter);

/* Sets the instance, and the functions of the work. It may queue copies of small tables in another layout. */
selv_status selvi_launch_choose_instance(selvi_launch *launch);

/* The name of the instance that will run, for a profile. */
const char *selvi_launch_instance_name(const selvi_launch *launch);

/* Fails unless each many-box array has the boxes of the range. */
selv_status selvi_call_check_boxes(const selv_call_ *call, const selv_range *range);

/* Makes the launch run over the call's range of many boxes. It has room for one box. */
selv_status selvi_launch_over_boxes(selvi_launch *launch);

/* Makes the launch of a kernel of more than three axes on the host run over one line of all its cells. */
selv_status selvi_launch_over_line(selvi_launch *launch);

/* Lays out the scratch memory of a team kernel. */
selv_status selvi_launch_place_scratch(selvi_launch *launch);

/* Makes the launch of a team kernel run over the tiles of its boxes. */
selv_status selvi_launch_over_tiles(selvi_launch *launch);

/* On a back end that runs host code: queues the launch in `chunks` parts, each with its own partial results
 * if the kernel has any. 0 leaves the number open. */
selv_status selvi_launch_in_chunks(selvi_launch *launch, int64_t chunks);

/* For a checking back end: whether the many boxes of the range share this array, although they may write to
 * it or it is a field of another grid. */
bool selvi_call_watches_indexing(const selv_call_ *call, size_t parameter);

/* Fails if two of the boxes, which are not empty, overlap. Only a checking back end looks at a long list. */
selv_status selvi_check_boxes_apart(const selv_context *context, const selv_box *boxes, size_t count);

/* For a checking back end: fails if a pointer among the arguments is one that a GPU could not follow. */
selv_status selvi_check_pointers(const selv_call_ *call);

/* For the same, after the kernel: queues work that puts its name on any fault that it has left. */
selv_status selvi_stream_signature(const selv_call_ *call);

#endif
