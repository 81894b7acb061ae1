#include "base/options.h"

#include <inttypes.h>

selv_status selvi_check_range(const char *name, int64_t value, int64_t most) {
    if (value >= 0 && value <= most) return SELV_OK;
    return SELVI_INVALID("%s is %" PRId64 ", outside 0 to %" PRId64, name, value, most);
}
