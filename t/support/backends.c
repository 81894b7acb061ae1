/* Lists the back ends that have a device here. */
#include "tap.h"

int main(void) {
    for (int b = 0; selv_backend_name(b); b++) {
        int devices = 0;
        must(selv_device_count(selv_backend_name(b), &devices));
        if (devices) puts(selv_backend_name(b));
    }
    return 0;
}
