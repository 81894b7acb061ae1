/**
 * @file
 * The layouts of an array's elements in memory.
 */
#ifndef SELVAGE_LAYOUT_H
#define SELVAGE_LAYOUT_H

/** The elements in one tile of an AoSoA array, on every back end. */
#define SELV_TILE 32
#define SELV_TILE_BITS_ 5

typedef enum selv_layout {
    SELV_LAYOUT_DEFAULT = 0, /**< SoA, unless the call says otherwise */
    SELV_AOS = 1,
    SELV_SOA = 2,
    SELV_AOSOA = 3,
    SELV_STRIDED = 4 /**< only in results: adopted memory that is none of the above */
} selv_layout;

#endif
