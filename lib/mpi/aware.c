/* Whether this MPI takes device memory. A wrong yes is a crash, so any doubt is a no. */
#include "base/settings.h"
#include "mpi/world.h"

#include <selvage/mpi.h>

#include <dlfcn.h>
#include <string.h>

typedef struct answer {
    bool aware;
    char reason[SELVI_REASON_SIZE - 32];
} answer;

static bool say(answer *given, bool aware, const char *source) {
    given->aware = aware;
    snprintf(given->reason, sizeof given->reason, "%s says that MPI %s device memory", source,
             aware ? "takes" : "does not take");
    return true;
}

/* Looked up when the program runs, because it may run with another build of MPI than it was linked with. */
static bool ask_function(answer *given, const char *name) {
    int (*query)(void) = NULL;
    *(void **)&query = dlsym(RTLD_DEFAULT, name);
    return query && say(given, query() == 1, name);
}

static bool ask_mpich(SELV_UNUSED_ answer *given, SELV_UNUSED_ bool cuda) {
#if defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    int supported = 0;
    if (MPIX_GPU_query_support(cuda ? MPIX_GPU_SUPPORT_CUDA : MPIX_GPU_SUPPORT_HIP, &supported) ==
        MPI_SUCCESS)
        return say(given, supported, "MPIX_GPU_query_support");
#endif
    return false;
}

/* A vendor's variable counts only under that vendor's MPI: it may be left over from another module. */
static bool ask_variable(answer *given, const char *vendor, const char *name) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    const selvi_setting value = selvi_setting_text(name);
    return *value.text && strstr(version, vendor) && say(given, strcmp(value.text, "1") == 0, name);
}

static bool ask_vendor(answer *given, bool cuda) {
    return ask_variable(given, "CRAY MPICH", "MPICH_GPU_SUPPORT_ENABLED") ||
           ask_variable(given, "MVAPICH", cuda ? "MV2_USE_CUDA" : "MV2_USE_ROCM") || ask_mpich(given, cuda) ||
           ask_function(given, cuda ? "MPIX_Query_cuda_support" : "MPIX_Query_rocm_support");
}

static answer ask(const selv_backend *backend, selv_choice override) {
    answer given = {
        false,
        "nothing says that MPI takes device memory; if you know that it does, set SELV_GPU_AWARE_MPI=yes"};
    if (backend->flags & SELV_BACKEND_HOST_MEMORY)
        return (answer){true, "the back end's memory is host memory"};
    if (override)
        say(&given, override == SELV_YES, "SELV_GPU_AWARE_MPI or its option");
    else if (selvi_capabilities_of(backend).mpi_memory)
        ask_vendor(&given, selvi_capabilities_of(backend).mpi_memory == SELVI_CUDA_MEMORY);
    return given;
}

selv_status selvi_decide_awareness(selvi_world *world, const selv_backend *backend, selv_choice override) {
    const answer ours = ask(backend, override);
    answer first = ours;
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

/* A back end that wants its buffers lent cannot see what the program gives to MPI. */
bool selvi_mpi_takes(const selvi_world *world, const selvi_device *device, selv_space space) {
    if (space <= SELV_SPACE_PINNED || device->ops->flags & SELV_BACKEND_HOST_MEMORY) return true;
    return world->gpu_aware && !device->ops->lend;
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
