/* A packer moves the picked scalars of an exchange's arrays into the messages of a channel, and out of them.
 */
#ifndef SELVI_EXCHANGE_PACKER_H
#define SELVI_EXCHANGE_PACKER_H

#include "move/entries.h"
#include "plan/plan.h"
#include "transport/channel.h"

/* Scalars of one array that are wanted on the same sides. */
typedef struct selvi_item {
    uint32_t array;
    selvi_run run;
    selvi_sides sides;
} selvi_item;

typedef SELVI_LIST(selvi_item) selvi_items;

selv_status selvi_items_pick(selv_array *const *arrays, size_t count, const selv_exchange_options *options,
                             bool combines, selvi_items *items);

/* All about an exchange that does not depend on its transports. */
typedef struct selvi_exchange_spec {
    selv_plan *plan;
    selvi_world *world;
    selvi_items items;
    bool reverse;
    selv_op op;     /* with which the unpacking combines */
    size_t sources; /* in a copy between grids, the first of the arrays that are read, which are the second
                       half */
    bool on_host, buffer_self;
    bool shifted[SELV_MAX_EXCHANGE_ARRAYS]; /* whether each array has positions that a ghost plan shifts */
    bool any_shifted;
    size_t count, slot_count;
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS];
    /* The first `slot_count` are the arrays' buffers. For each step, those of the channel are put after them.
     */
    selv_span slots[SELV_MAX_EXCHANGE_ARRAYS + SELVI_CHANNEL_SLOTS];
} selvi_exchange_spec;

/* The array that has one side of an item's regions: SELVI_CELLS or SELVI_GHOSTS. */
static inline size_t selvi_item_array(const selvi_exchange_spec *spec, const selvi_item *item, int side) {
    return item->array + (side == SELVI_CELLS ? spec->sources : 0);
}

/* The head is the part of the packing that the channel wants first. SELF copies within the rank, with no
 * buffer. */
typedef enum selvi_step {
    SELVI_STEP_HEAD,
    SELVI_STEP_PACK,
    SELVI_STEP_SELF,
    SELVI_STEP_UNPACK,
    SELVI_STEPS
} selvi_step;

/* Each kind of packer has a struct that starts with this. */
typedef struct selvi_packer {
    const struct selvi_pack_ops *ops;
    const selvi_exchange_spec *spec;
} selvi_packer;

typedef struct selvi_pack_ops {
    size_t bytes; /* of that struct, which comes zeroed */
    /* Lists the links, with the sizes of their messages, and offers those in place that lie in an array as
     * they are. */
    selv_status (*size)(selvi_packer *packer, selvi_links *links);
    /* Plans the steps, once the channel has said where each message lies. */
    selv_status (*plan)(selvi_packer *packer, const selvi_channel *channel);
    /* Queues a step on the buffers of even or odd rounds. The runner's touched spans are the slots. */
    selv_status (*run)(selvi_packer *packer, selvi_step step, unsigned parity, selvi_runner *runner);
    void (*finish)(selvi_packer *packer);
} selvi_pack_ops;

/* For plans of boxes, and for index plans. */
extern const selvi_pack_ops selvi_box_pack_ops, selvi_index_pack_ops;

#endif
