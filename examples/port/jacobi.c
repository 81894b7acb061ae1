/* After the port: the arrays are on the device, and the sweep overlaps the messages. */
#include "adoption.h"
#include "jacobi_kernels.h"

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    plate p = plate_open();
    const adoption it = adopt(&p);
    selv_stream *const stream = selv_context_stream(it.context);
    selv_array *u[2] = {NULL, NULL};
    selv_exchange *halo = NULL;
    double squares = 0;
    for (int level = 0; level < 2; level++)
        check(selv_array_clone(it.u[level], &SELV_CLONE(.space = SELV_SPACE_DEVICE), &u[level]));
    check(selv_exchange_create(it.plan, u, 1, NULL, &halo));
    for (int step = 0; step < STEPS; step++) {
        selv_array *now = u[step % 2], *next = u[1 - step % 2];
        check(selv_exchange_rebind(halo, &now, 1));
        check(selv_exchange_begin(halo, stream));
        check(relax(stream, selv_plan_core(it.plan), now, next));
        check(selv_exchange_end(halo, stream));
        check(relax(stream, selv_plan_rim(it.plan), now, next));
    }
    check(compare(stream, selv_array_owned(u[0]), u[0], u[1], &squares));
    check(selv_exchange_destroy(halo));
    for (int level = 0; level < 2; level++) check(selv_array_release(u[level]));
    give_back(&it);
    plate_close(&p, squares);
    return MPI_Finalize();
}
