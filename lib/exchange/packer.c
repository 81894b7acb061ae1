#include "exchange/packer.h"

#include <limits.h>

selv_status selvi_berth_size(selvi_berth *berth, int64_t bytes, int rank) {
    if (bytes / (int64_t)sizeof(uint64_t) >= INT_MAX)
        return SELVI_FAIL(SELV_ERR_OVERFLOW, "the message for rank %d would exceed 16 GiB", rank);
    berth->bytes = bytes > INT_MAX ? (int64_t)selvi_round_up((size_t)bytes, sizeof(uint64_t)) : bytes;
    return SELV_OK;
}

void selvi_cargo_finish(selvi_cargo *cargo) {
    for (int step = 0; step < SELVI_STEPS; step++) {
        free(cargo->pieces[step].at);
        selvi_move_destroy(&cargo->moves[step]);
    }
    for (size_t n = 0; n < cargo->held.count; n++) selv_array_release(cargo->held.at[n]);
    free(cargo->held.at);
    free(cargo->layout.yarns.at);
}
