/* Whether the ranks give device memory to MPI. */
#include "mpi/vendors.h"
#include "mpi/world.h"

#include <selvage/mpi.h>

static selvi_answer ask(const selv_backend *backend, selv_choice override) {
    if (backend->flags & SELV_BACKEND_HOST_MEMORY)
        return (selvi_answer){true, "the back end's memory is host memory"};
    /* MPI would send a copy that the driver keeps on the host, so no setting overrides this. */
    if (selvi_capabilities_of(backend).mpi_memory == SELVI_OPENCL_MEMORY)
        return (selvi_answer){false, "MPI cannot reach the memory of an OpenCL device"};
    return override ? selvi_answer_of(override == SELV_YES, "SELV_GPU_AWARE_MPI or its option")
                    : selvi_ask_mpi(selvi_capabilities_of(backend).mpi_memory);
}

selv_status selvi_decide_awareness(selvi_world *world, const selv_backend *backend, selv_choice override) {
    const selvi_answer ours = ask(backend, override);
    selvi_answer first = ours;
    int first_unaware = ours.aware ? world->ranks : world->rank;
    selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &first_unaware, 1, MPI_INT, MPI_MIN, world->comm);
    world->gpu_aware = first_unaware == world->ranks;
    if (!status && !world->gpu_aware)
        status = SELVI_MPI(MPI_Bcast, &first, sizeof first, MPI_BYTE, first_unaware, world->comm);
    if (world->gpu_aware == ours.aware)
        snprintf(world->gpu_aware_reason, sizeof world->gpu_aware_reason, "%s", ours.reason);
    else
        snprintf(world->gpu_aware_reason, sizeof world->gpu_aware_reason, "on rank %d, %s", first_unaware,
                 first.reason);
    return status;
}

static bool is_host_memory(const selvi_device *device, selv_space space) {
    return space <= SELV_SPACE_PINNED || device->ops->flags & SELV_BACKEND_HOST_MEMORY;
}

/* A back end that wants its buffers lent cannot see what the program gives to MPI. Managed memory needs a
 * switch of its own in some MPIs, and others make its pages migrate. */
bool selvi_mpi_takes_space(const selvi_world *world, const selvi_device *device, selv_space space) {
    return is_host_memory(device, space) ||
           (space == SELV_SPACE_DEVICE && world->gpu_aware && !device->ops->lend);
}

bool selvi_mpi_takes(const selvi_world *world, const selvi_device *device, selv_space space) {
    return world->stages_on_node ? is_host_memory(device, space)
                                 : selvi_mpi_takes_space(world, device, space);
}

selv_status selv_mpi_takes(selv_context *context, const void *pointer, int *takes) {
    selvi_world *world = NULL;
    selv_pointer_info info = {0};
    selv_status status = selvi_world_of(context, &world);
    if (!status) status = SELVI_GIVEN(takes);
    if (status) return SELVI_RESULT(status);
    const selv_allocator *const allocator = selvi_pointer_describe(&context->device, pointer, &info);
    const bool foreign =
        allocator && allocator->device->ops != context->device.ops && info.space > SELV_SPACE_PINNED;
    *takes = foreign ? selvi_host_reaches(allocator->device, SELV_SPACE_DEVICE)
                     : selvi_mpi_takes(world, &context->device, info.space);
    return SELV_OK;
}
