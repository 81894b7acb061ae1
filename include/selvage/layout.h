/**
 * @file
 * The layouts in which an array can store its elements.
 *
 * The layout affects speed only. Kernels and all other calls work unchanged in each of them.
 *
 * @see selv_array_convert(), <selvage/view.h>
 */
#ifndef SELVAGE_LAYOUT_H
#define SELVAGE_LAYOUT_H

/** The number of elements in one tile of an AoSoA array. It is the same on every back end. */
#define SELV_TILE 32
#define SELV_TILE_BITS_ 5

/** A `row_alignment` that the library chooses, to suit the device and the array. */
#define SELV_ALIGN_AUTO (-2)

/** How the scalars of an array's elements are arranged in memory. */
typedef enum selv_layout {
    SELV_LAYOUT_DEFAULT = 0, /**< SoA, unless the call names another default. */
    SELV_AOS = 1,            /**< Array of structs: one whole element after another. */
    SELV_SOA = 2,            /**< Struct of arrays: each scalar of the record has a contiguous array. */
    SELV_AOSOA = 3,          /**< Tiles of SELV_TILE elements, each of which is stored as SoA. */
    SELV_STRIDED = 4,        /**< Only in results: adopted memory that fits none of the above. */
    /**
     * Only in options and conversions: the layout that the variable SELV_LAYOUT gives for the array's name,
     * or else the library's choice. A new array also gets SELV_ALIGN_AUTO, unless it has a `row_alignment` or
     * is a clone.
     */
    SELV_LAYOUT_AUTO = 5
} selv_layout;

#endif
