/* Halfway: the program keeps its arrays and loops, and Selvage fills the ghosts. */
#include "adoption.h"

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    plate p = plate_open();
    const adoption it = adopt(&p);
    selv_exchange *halo = NULL;
    double squares = 0;
    check(selv_exchange_create(it.plan, it.u, 1, NULL, &halo));
    for (int step = 0; step < STEPS; step++) {
        check(selv_exchange_rebind(halo, &it.u[step % 2], 1));
        check(selv_exchange_run(halo, selv_context_stream(it.context)));
        squares = plate_sweep(&p, step % 2);
    }
    check(selv_exchange_destroy(halo));
    give_back(&it);
    plate_close(&p, squares);
    return MPI_Finalize();
}
