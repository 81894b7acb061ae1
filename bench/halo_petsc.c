/* The PETSc baseline: DMLocalToLocal() in place, on a DMDA with a degree of freedom for each field. */
#include "halo.h"

#include <petscdmda.h>

struct state {
    DM grid;
    Vec local;
};

static void must(PetscErrorCode error) {
    if (error) die("PETSc failed");
}

static state *open_petsc(const problem *task) {
    state *const own = allocate(1, sizeof *own);
    int parts[] = {1, 1, 1};
    const int n = task->is.n;
    parts[task->split] = task->ranks;
    must(PetscInitializeNoArguments());
    must(DMDACreate3d(MPI_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC,
                      DMDA_STENCIL_BOX, n * parts[0], n * parts[1], n * parts[2], parts[0], parts[1],
                      parts[2], task->is.fields, task->is.width, NULL, NULL, NULL, &own->grid));
    must(DMSetUp(own->grid));
    must(DMCreateLocalVector(own->grid, &own->local));
    return own;
}

static void run_petsc(__attribute__((unused)) const problem *task, state *own) {
    must(DMLocalToLocalBegin(own->grid, own->local, INSERT_VALUES, own->local));
    must(DMLocalToLocalEnd(own->grid, own->local, INSERT_VALUES, own->local));
}

static void mirror_petsc(const problem *task, state *own, bool in) {
    const fields *const data = &task->data;
    PetscScalar *theirs = NULL;
    must(VecGetArray(own->local, &theirs));
    for (ptrdiff_t cell = 0; cell < (ptrdiff_t)data->pitch * data->pitch * data->pitch; cell++) {
        for (int f = 0; f < data->count; f++) {
            if (in) theirs[cell * data->count + f] = data->data[f][cell];
            if (!in) data->data[f][cell] = theirs[cell * data->count + f];
        }
    }
    must(VecRestoreArray(own->local, &theirs));
}

static void close_petsc(state *own) {
    must(VecDestroy(&own->local));
    must(DMDestroy(&own->grid));
    must(PetscFinalize());
    free(own);
}

const method petsc_method = {"petsc", on_host, open_petsc, run_petsc, close_petsc, .mirror = mirror_petsc};
