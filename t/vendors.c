/* The answers of other MPIs, which this program gives in their place. */
#include "mpi/vendors.h"
#include "support/tap.h"

#include <selvage/mpi.h>

static const char *version = "Open MPI v4.1.6";
static int query = 1;
static bool cuda_support = true;

#define EXPORTED __attribute__((visibility("default")))
EXPORTED int MPIX_Query_cuda_support(void), MPIX_Query_rocm_support(void);

int MPIX_Query_cuda_support(void) {
    return query;
}

int MPIX_Query_rocm_support(void) {
    return query;
}

#ifdef MPIX_GPU_SUPPORT_CUDA
int MPIX_GPU_query_support(int gpu_type, int *is_supported) {
    (void)gpu_type;
    *is_supported = query;
    return MPI_SUCCESS;
}
#endif

int MPI_Get_library_version(char *text, int *length) {
    *length = sprintf(text, "%s", version);
    return MPI_SUCCESS;
}

/* Only an Open MPI has the parameter, and gets this far. */
int MPI_T_cvar_read(MPI_T_cvar_handle handle, void *buf) {
    const int error = PMPI_T_cvar_read(handle, buf);
    *(bool *)buf = cuda_support;
    return error;
}

static bool says(selvi_mpi_memory memory, bool aware, const char *source) {
    const selvi_answer answer = selvi_ask_mpi(memory);
    return answer.aware == aware && strstr(answer.reason, source);
}

static void open_mpis_switch_counts(void) {
    int level = 0;
    expect(says(SELVI_CUDA_MEMORY, true, "MPIX_"));
    cuda_support = false;
    expect(says(SELVI_CUDA_MEMORY, false, "opal_cuda_support") && says(SELVI_ROCM_MEMORY, true, "MPIX_"));
    MPI_Query_thread(&level);
    expect(level == threading);
}

static void ucx_needs_the_gpu(void) {
    static const struct {
        const char *list;
        bool cuda, rocm;
    } cases[] = {{"", 1, 1},
                 {"all", 1, 1},
                 {"rc,sm,self", 0, 0},
                 {"rc,cuda", 1, 0},
                 {" dc, rocm_copy ,rocm_ipc", 0, 1},
                 {"rc,cuda_ipc,gdr_copy", 0, 0},
                 {"\\cuda_copy", 1, 0},
                 {"^cuda_ipc", 1, 1},
                 {"^tcp,cuda", 0, 1},
                 {"^rocm_copy", 1, 0}};
    version = "MPICH Version: 4.2";
    for (size_t n = 0; n < LENGTH(cases); n++) {
        setenv("UCX_TLS", cases[n].list, 1);
        t_expect(says(SELVI_CUDA_MEMORY, cases[n].cuda, cases[n].cuda ? "MPIX_" : "UCX_TLS") &&
                     says(SELVI_ROCM_MEMORY, cases[n].rocm, cases[n].rocm ? "MPIX_" : "UCX_TLS"),
                 __FILE__, __LINE__, cases[n].list);
    }
    unsetenv("UCX_TLS");
}

static void variables_count_under_their_vendor(void) {
    setenv("MV2_USE_CUDA", "1", 1), setenv("MV2_USE_ROCM", "0", 1),
        setenv("MPICH_GPU_SUPPORT_ENABLED", "0", 1);
    version = "MVAPICH2 Version: 2.3.7";
    expect(says(SELVI_CUDA_MEMORY, true, "MV2_USE_CUDA") && says(SELVI_ROCM_MEMORY, false, "MV2_USE_ROCM"));
    version = "MPI VERSION : CRAY MPICH version 8.1";
    expect(says(SELVI_CUDA_MEMORY, false, "MPICH_GPU_SUPPORT_ENABLED"));
    version = "MVAPICH2 Version: 2.3.7";
    query = 0;
    expect(says(SELVI_CUDA_MEMORY, false, "MPIX_"));
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    unsetenv("UCX_TLS");
#ifdef OPEN_MPI
    const bool open_mpi = true;
#else
    const bool open_mpi = false;
#endif
    test_if(open_mpi, "needs Open MPI", open_mpis_switch_counts,
            "opal_cuda_support=0 outranks Open MPI's yes");
    test(ucx_needs_the_gpu, "so does a UCX_TLS that leaves out the GPU");
    test(variables_count_under_their_vendor,
         "a vendor's variable counts under its MPI, and MVAPICH's not against a query's no");
    return done();
}
