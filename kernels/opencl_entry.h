/* What the host and an OpenCL device have to agree on about the parameters of a kernel. */
#ifndef SELVI_KERNELS_OPENCL_ENTRY_H
#define SELVI_KERNELS_OPENCL_ENTRY_H

/* A block's local memory starts with so many bytes for folds. */
#define SELV_FOLD_BYTES_ 2048

/* Whether arguments can be passed by value, beside the tiles and the two pointers. */
#define SELV_FITS_(bytes, limit) ((bytes) + sizeof(selv_tile_list_) + 64 <= (limit))

#endif
