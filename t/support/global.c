#include "embedded.h"

int32_t setting = 1;

SELV_TASK(read_global, SELV_OUT(selv_i32, out)) {
    SELV_VALUE(out, value) = setting;
}
