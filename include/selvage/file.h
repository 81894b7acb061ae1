/**
 * @file
 * Checkpoints: one HDF5 file that all ranks write, and that any number of ranks can read back.
 *
 * A file holds items, each under its own name. An item is an array, a swarm, a jagged array, a list of
 * numbers or a text. What is stored does not depend on the ranks, the layout, the memory space or the back
 * end, and leaves out ghost cells and ghost particles.
 *
 * @code
 * selv_file *file;
 * int64_t step = 100;
 * selv_file_create(ctx, "run.h5", &file);
 * selv_file_write(file, "u", u, NULL, stream);
 * selv_file_write_numbers(file, "step", SELV_TYPE_I64, &step, 1);
 * selv_file_close(file); // only now does it replace an older run.h5
 *
 * if (selv_file_open(ctx, "run.h5", &file) != SELV_OK) return; // `file` has not been set
 * selv_file_read(file, "u", u, NULL, stream);
 * selv_file_read_numbers(file, "step", SELV_TYPE_I64, &step, 1);
 * selv_file_close(file);
 * @endcode
 *
 * A name has from 1 to 255 bytes, which other programs will take for UTF-8. It may not contain a slash or a
 * control character, nor start with a dot.
 *
 * Only one thread at a time may use the files of a process, and no other may be calling HDF5 meanwhile. In a
 * build without HDF5, creating or opening a file gives SELV_ERR_UNAVAILABLE.
 *
 * @see <selvage/vtk.h>, for files that ParaView opens
 */
#ifndef SELVAGE_FILE_H
#define SELVAGE_FILE_H

#include <selvage/jagged.h>
#include <selvage/swarm.h>

/** A checkpoint that is being written, or one that is open for reading. */
typedef struct selv_file selv_file;

/** The version of the format that this library writes. It reads that one and all earlier ones. */
#define SELV_FILE_VERSION 1

/** How a container that belongs to no grid is spread over the ranks. */
typedef enum selv_distribution {
    /** For a grid's array, a swarm and a single value, which need no choice. */
    SELV_DISTRIBUTION_DEFAULT = 0,
    /** Every rank has the same contents, which writing verifies. The file holds one copy. */
    SELV_REPLICATED = 1,
    /**
     * Each rank has a part. The file holds the parts in the order of the ranks, joined along the last axis.
     */
    SELV_PARTITIONED = 2
} selv_distribution;

/** Options for writing or reading an array, a swarm or a jagged array. */
typedef struct selv_item_options {
    /** Required for a jagged array, and for an array that is neither on a grid nor a single value. */
    selv_distribution distribution;
    /**
     * The names of the members to write or read, such as "rho". The name of a nested struct, or of a swarm's
     * second or later array, stands for all that it contains. Default: whole elements.
     */
    const char *const *members;
    size_t member_count; /**< The number of `members`. */
} selv_item_options;

/** A selv_item_options literal: `&SELV_ITEM(.distribution = SELV_REPLICATED)`. */
#define SELV_ITEM(...) SELV_LITERAL_(selv_item_options, __VA_ARGS__)

/** What an item was written from. */
typedef enum selv_item_kind {
    SELV_ITEM_ARRAY = 1,
    SELV_ITEM_SWARM = 2,
    SELV_ITEM_JAGGED = 3,
    SELV_ITEM_NUMBERS = 4,
    SELV_ITEM_TEXT = 5
} selv_item_kind;

/** One member of an item in a file. */
typedef struct selv_member_info {
    const char *name;   /**< Such as "rho", or "psi.re" within a nested struct. */
    selv_type type;     /**< The type of its scalars. */
    int64_t components; /**< Its scalars in each element. */
} selv_member_info;

/** One item in a file. */
typedef struct selv_item_info {
    const char *name;
    selv_item_kind kind;
    int axes; /**< It is 1 for all but arrays. */
    /**
     * For an array, the cells of all ranks on each axis, as selv_grid_options takes them. Otherwise the first
     * entry is the number of particles, rows or numbers, or the bytes of a text without its final zero. The
     * entries from `axes` on are 0.
     */
    int64_t extent[SELV_AXIS_SLOTS];
    int staggered[SELV_AXIS_SLOTS];
    /**
     * For an array, the number of boxes that selv_file_read_boxes() gives. It is 1 if the array covers its
     * whole grid.
     */
    int64_t box_count;
    /** For a swarm that had a grid, the corners of that, as selv_swarm_options takes them. Otherwise 0. */
    double lo[SELV_AXIS_SLOTS], hi[SELV_AXIS_SLOTS];
    selv_type type;                  /**< For numbers, their type. */
    const selv_member_info *members; /**< In the order of their names. */
    size_t member_count;
} selv_item_info;

/** The result of selv_file_query(). */
typedef struct selv_file_info {
    int version;                 /**< The version of the file's format. */
    const selv_item_info *items; /**< In the order of their names. Borrowed until the file is closed. */
    size_t item_count;
} selv_file_info;

/** @name Creating, opening and closing @{ */

/**
 * Start writing a checkpoint. A file that is already at `path` stays untouched until selv_file_close().
 *
 * Meanwhile the new one is called `path` followed by ".partial-" and 16 hexadecimal digits. Such files that
 * earlier runs have left behind are removed.
 *
 * Collective. All ranks must see the same folder. The caller ends the file with selv_file_close() or
 * selv_file_discard().
 *
 * @retval SELV_ERR_FILE  the file cannot be created, or `path` is not a regular file
 */
SELV_API selv_status selv_file_create(selv_context *context, const char *path, selv_file **file);

/**
 * Open a checkpoint for reading. Collective. The caller ends the file with selv_file_close().
 *
 * @retval SELV_ERR_FILE    the file cannot be opened
 * @retval SELV_ERR_FORMAT  it is not a checkpoint, is truncated or damaged, or has a newer format
 */
SELV_API selv_status selv_file_open(selv_context *context, const char *path, selv_file **file);

/**
 * Close a file. One that was being written is flushed to the disk, and then takes its name in one step.
 *
 * If any write to the file has failed, for whatever reason, this call fails in the same way. It then removes
 * the incomplete file, and an older file of that name is still whole.
 *
 * Collective. The handle is freed even if the call fails. NULL is accepted.
 */
SELV_API selv_status selv_file_close(selv_file *file);

/**
 * Close a file without keeping what was written to it. An older file of that name stays. NULL is accepted.
 *
 * Local, and all ranks make the call in place of selv_file_close().
 */
SELV_API selv_status selv_file_discard(selv_file *file);

/** @} */

/**
 * @name Asking what a file holds
 * The calls in this group are for a file that is open for reading.
 * @{
 */

/** List a file's items. Local and thread-safe. */
SELV_API selv_status selv_file_query(const selv_file *file, selv_file_info *info);

/**
 * Describe one item. Its pointers are borrowed until the file is closed. Local and thread-safe.
 *
 * @retval SELV_ERR_ARGUMENT  the file has no item of that name
 */
SELV_API selv_status selv_file_find(const selv_file *file, const char *name, selv_item_info *info);

/**
 * Read the boxes that an array covers, as selv_grid_options takes them. For a level that does not cover its
 * grid, they are the boxes that it had, in their order. Otherwise there is one box of all the cells.
 *
 * Collective.
 *
 * @param boxes  a host array
 * @param count  its length, which must be the item's `box_count`
 */
SELV_API selv_status selv_file_read_boxes(selv_file *file, const char *name, selv_box *boxes, int64_t count);

/** @} */

/**
 * @name Writing
 * Every call in this group is collective, and fails on all ranks or on none. It follows the work already
 * queued on `stream`. When it returns, the program may change the data again. `options` may be NULL.
 *
 * A call gives SELV_ERR_FILE if the system refuses a write, as on a full disk. It gives SELV_ERR_MISMATCH if
 * the ranks differ in something that they should have in common. After any failure the file can no longer be
 * completed.
 * @{
 */

/** Write an array's owned cells, or a single value. */
SELV_API selv_status selv_file_write(selv_file *file, const char *name, const selv_array *array,
                                     const selv_item_options *options, selv_stream *stream);

/**
 * Write a swarm's particles. The members of its first array keep their names. Those of any other array are
 * called ARRAY.MEMBER, so these arrays need distinct names.
 */
SELV_API selv_status selv_file_write_swarm(selv_file *file, const char *name, const selv_swarm *swarm,
                                           const selv_item_options *options, selv_stream *stream);

/** Write a jagged array's rows and its count of dropped appends, but not the spare capacity of the rows. */
SELV_API selv_status selv_file_write_jagged(selv_file *file, const char *name, const selv_jagged *jagged,
                                            const selv_item_options *options, selv_stream *stream);

/** Write `count` numbers of one type from host memory. All ranks must give the same. */
SELV_API selv_status selv_file_write_numbers(selv_file *file, const char *name, selv_type type,
                                             const void *values, int64_t count);

/** Write a string. All ranks must give the same. */
SELV_API selv_status selv_file_write_text(selv_file *file, const char *name, const char *text);

/** @} */

/**
 * @name Reading
 * Every call in this group is collective, and fails on all ranks or on none. It follows the work already
 * queued on `stream`, and is complete when it returns. `options` may be NULL.
 *
 * Members are matched by name, and those that only the file has are ignored. A call gives SELV_ERR_ARGUMENT,
 * and changes nothing, if the item is missing or has another shape. It does so too if a member to be read is
 * missing, or has another type or number of components.
 *
 * A call gives SELV_ERR_FORMAT if the data do not have the checksum that was written. After that, or after a
 * failure of the disk, the memory or the device, the container's contents are unspecified.
 * @{
 */

/**
 * Read an array's owned cells, or a single value. Ghost cells are left alone, and so are the last points of
 * a staggered axis that another box owns, and members that are not picked.
 *
 * A grid's array must cover the same cells as the one that was written, in any boxes. The parts of a
 * partitioned array must add up to the stored extent. An array of no grid that is empty on all ranks is
 * resized to fit, and if it is partitioned the ranks get equal shares.
 */
SELV_API selv_status selv_file_read(selv_file *file, const char *name, selv_array *array,
                                    const selv_item_options *options, selv_stream *stream);

/**
 * Replace a swarm's particles with those of the file. Members that are not picked become zero.
 *
 * Each particle goes to the rank that owns its position, with the wrapping and dropping of
 * selv_swarm_migrate(). In a swarm without a grid the ranks get equal shares. Like a migration, the call
 * resizes the arrays, invalidates their views, and makes ghost plans stale.
 *
 * @retval SELV_ERR_ARGUMENT  the position is not picked, a particle lies outside the grid, or the grid
 *                            spans less space than the stored one
 */
SELV_API selv_status selv_file_read_swarm(selv_file *file, const char *name, selv_swarm *swarm,
                                          const selv_item_options *options, selv_stream *stream);

/**
 * Replace the rows of a jagged array with those of the file. They are full afterwards, its views are invalid,
 * and members that are not picked are zero.
 *
 * If it is partitioned, each rank keeps its number of rows, and these must add up to the stored number. If no
 * rank has any rows, they get equal shares. Rank 0 gets the count of dropped appends.
 */
SELV_API selv_status selv_file_read_jagged(selv_file *file, const char *name, selv_jagged *jagged,
                                           const selv_item_options *options, selv_stream *stream);

/** Read numbers into host memory on all ranks. The type and the count must be those that were written. */
SELV_API selv_status selv_file_read_numbers(selv_file *file, const char *name, selv_type type, void *values,
                                            int64_t count);

/** Read a string on all ranks, into a buffer of `size` bytes that also has room for its final zero. */
SELV_API selv_status selv_file_read_text(selv_file *file, const char *name, char *text, size_t size);

/** @} */
#endif
