/* An open checkpoint, and the steps that writing and reading any of its items share. */
#ifndef SELVI_IO_FILE_H
#define SELVI_IO_FILE_H

#include "io/output.h"
#include "io/transfer.h"

#include <selvage/file.h>

/* What a file that is being read holds, on every rank. */
typedef struct selvi_catalog {
    int64_t version;
    selvi_objects objects;
    selv_item_info *items;
    selv_member_info *members;
    size_t item_count;
} selvi_catalog;

struct selv_file {
    selv_context *context;
    bool writing;
    selvi_output output;
    selvi_failure failure; /* of the first write that has failed */
    selvi_raw_file input;
    selvi_catalog catalog;
};

/* Collective. It is to be finished even if this fails. */
selv_status selvi_catalog_load(selvi_catalog *catalog, selvi_world *world, const selvi_raw_file *file,
                               const selvi_facts *facts);
void selvi_catalog_finish(selvi_catalog *catalog);

/* Fails unless the file is open for reading and has the item. */
selv_status selvi_file_find(const selv_file *file, const char *name, const selv_item_info **info);

/* A dataset of an item, or with "" the item itself. NULL if there is none. */
const selvi_object *selvi_catalog_object(const selvi_catalog *catalog, const char *item, const char *member);

/* The format's word for a kind that is stored as a group. */
const char *selvi_kind_word(selv_item_kind kind);

/* One call that writes or reads an item. The caller sets the first three members, and zeroes the rest. */
typedef struct selvi_item {
    selv_file *file;
    const char *name;
    bool writing;
    selvi_world *world;
    selvi_facts facts;
    const selv_item_info *stored; /* when reading */
    selv_item_options options;
    selvi_io_members members;
} selvi_item;

/* If this sets `item->world`, the rank has to go on to the agreement whatever the status. */
selv_status selvi_item_open(selvi_item *item, selv_item_kind kind, const char *call);

static inline selv_status selvi_item_agree(const selvi_item *item, selv_status status) {
    return item->world ? selvi_agree(item->world, status, &item->facts) : status;
}

/* It takes a status on which the ranks agree, and returns it. */
selv_status selvi_item_close(selvi_item *item, selv_status status);

/* Checks an array that is to be written or read, and appends its members. */
selv_status selvi_item_add_array(selvi_item *item, const selv_array *array, const char *prefix,
                                 const char *what, const selv_stream *stream);

/* Reads the caller's options, once all members have been added. `natural` is the distribution that needs no
 * saying, if there is one. */
selv_status selvi_item_pick(selvi_item *item, const selv_item_options *options, selv_distribution natural);

/* Says that an item's datasets contradict its description. */
selv_status selvi_item_damaged(const selvi_item *item, const char *member, const char *cause);

/* Writing. The first two do nothing except on rank 0. */
selv_status selvi_item_write_group(const selvi_item *item, selv_item_kind kind, int axes,
                                   const int64_t *extent);
void selvi_item_path(const selvi_item *item, const char *member, char path[SELVI_OBJECT_PATH]);

/* Collective, and they fail on all ranks or on none. With `unordered`, the order of the cells means nothing.
 */
selv_status selvi_item_write_member(const selvi_item *item, selv_status status, selvi_transfer *transfer,
                                    const selvi_io_member *member, bool unordered);
selv_status selvi_item_write_members(const selvi_item *item, selv_status status, selvi_transfer *transfer,
                                     bool unordered);

/* Reading. This one fails unless the file has each member, with its type, for the cells of the map. */
selv_status selvi_item_check_members(const selvi_item *item, const selvi_cell_map *map);
selv_status selvi_item_check_member(const selvi_item *item, const selvi_cell_map *map,
                                    const selvi_io_member *member);

/* The dataset of a member that has been checked. */
selvi_dataset selvi_item_dataset(const selvi_item *item, const selvi_io_member *member);

/* Collective, and they fail on all ranks or on none. The first compares the checksums of a member. */
selv_status selvi_item_verify(const selvi_item *item, selv_status status, const selvi_io_member *member,
                              selvi_checksum ours, bool replicated);
selv_status selvi_item_read_members(const selvi_item *item, selvi_transfer *transfer,
                                    const selvi_io_members *members);

/* The same for a whole dataset, which rank 0 reads and sends to all. The caller frees `*values`. */
selv_status selvi_item_read_values(const selvi_item *item, selv_status status, const char *member,
                                   char **values);

#endif
