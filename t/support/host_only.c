#include "embedded.h"

#include <stdlib.h>

SELV_TASK(host_only, SELV_OUT(selv_i32, out)) {
    SELV_VALUE(out, value) = (int32_t)strtol("42", NULL, 10);
}
