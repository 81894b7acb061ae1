/* Adopted memory that the program's OpenMP or OpenACC directives may have mapped to a device. */
#ifndef SELVI_CONTAINER_MAPPED_H
#define SELVI_CONTAINER_MAPPED_H

#include "container/array.h"

/* If the array is to be on a device and the buffer is mapped host memory, turns it into the device's copy. */
selv_status selvi_mapped_follow(const selv_array *array, selv_span *buffer);

/* Once the buffers are known: sets the array's `mappable_cell`, and checks it. */
selv_status selvi_mapped_watch(selv_array *array, const selv_array_options *options);

#endif
