#include "mpi/vendors.h"

#include "base/settings.h"

#include <dlfcn.h>
#include <mpi.h>
#include <string.h>

selvi_answer selvi_answer_of(bool aware, const char *source) {
    selvi_answer given = {aware, ""};
    selvi_append(given.reason, sizeof given.reason, "%s says that MPI %s device memory", source,
                 aware ? "takes" : "does not take");
    return given;
}

/* Each of the functions that ask says whether it has got an answer. */
static bool say(selvi_answer *given, bool aware, const char *source) {
    *given = selvi_answer_of(aware, source);
    return true;
}

/* Looked up when the program runs, because it may run with another build of MPI than it was linked with. */
static bool ask_function(selvi_answer *given, const char *name) {
    int (*query)(void) = NULL;
    *(void **)&query = dlsym(RTLD_DEFAULT, name);
    return query && say(given, query() == 1, name);
}

static bool ask_mpich(SELV_UNUSED_ selvi_answer *given, SELV_UNUSED_ bool cuda) {
#if defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
    int supported = 0;
    if (MPIX_GPU_query_support(cuda ? MPIX_GPU_SUPPORT_CUDA : MPIX_GPU_SUPPORT_HIP, &supported) ==
        MPI_SUCCESS)
        return say(given, supported, "MPIX_GPU_query_support");
#endif
    return false;
}

static bool is_from(const char *vendor) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    return strstr(version, vendor);
}

/* A vendor's variable counts only under that vendor's MPI: it may be left over from another module. */
static bool ask_variable(selvi_answer *given, const char *vendor, const char *name) {
    const selvi_setting value = selvi_setting_text(name);
    return *value.text && is_from(vendor) && say(given, strcmp(value.text, "1") == 0, name);
}

static bool read_cuda_support(void) {
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    int index = 0, count = 0;
    int64_t value = 0; /* room for a bool or an int */
    if (MPI_T_cvar_get_index("opal_cuda_support", &index) != MPI_SUCCESS ||
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) != MPI_SUCCESS)
        return true;
    const bool read = count == 1 && MPI_T_cvar_read(handle, &value) == MPI_SUCCESS;
    MPI_T_cvar_handle_free(&handle);
    return !read || value;
}

/* Open MPI 4 answers its query by how it was built, even if this parameter has turned the support off. It
 * also takes the thread level of the tools interface for its own. */
static bool cuda_support_is_on(void) {
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    if (MPI_T_init_thread(level, &level) != MPI_SUCCESS) return true;
    const bool on = read_cuda_support();
    MPI_T_finalize();
    return on;
}

static bool has_item(const char *list, const char *item) {
    for (size_t length = 0; *list; list += length) {
        list += strspn(list, ", \\");
        length = strcspn(list, ", ");
        if (length == strlen(item) && strncmp(list, item, length) == 0) return true;
    }
    return false;
}

/* UCX knows a GPU's pointers only through that GPU's copy transport. A list that starts with ^ names what is
 * left out. */
static bool ucx_has_gpu(bool cuda) {
    const char *list = getenv("UCX_TLS");
    if (!list || !*(list += strspn(list, " "))) return true;
    const bool excludes = *list == '^';
    list += excludes;
    return excludes != (has_item(list, "all") || has_item(list, cuda ? "cuda" : "rocm") ||
                        has_item(list, cuda ? "cuda_copy" : "rocm_copy"));
}

selvi_answer selvi_ask_mpi(selvi_mpi_memory memory) {
    const bool cuda = memory == SELVI_CUDA_MEMORY;
    selvi_answer given = {
        false,
        "nothing says that MPI takes device memory; if you know that it does, set SELV_GPU_AWARE_MPI=yes"};
    if (!memory || ask_variable(&given, "CRAY MPICH", "MPICH_GPU_SUPPORT_ENABLED")) return given;
    const bool answered = ask_mpich(&given, cuda) ||
                          ask_function(&given, cuda ? "MPIX_Query_cuda_support" : "MPIX_Query_rocm_support");
    /* MVAPICH's variable may be set for a build that has no GPU support, so a query's no outranks it. */
    if (given.aware || !answered) ask_variable(&given, "MVAPICH", cuda ? "MV2_USE_CUDA" : "MV2_USE_ROCM");
    if (given.aware && !ucx_has_gpu(cuda))
        say(&given, false, cuda ? "UCX_TLS, which leaves out cuda," : "UCX_TLS, which leaves out rocm,");
    if (given.aware && cuda && is_from("Open MPI") && !cuda_support_is_on())
        say(&given, false, "opal_cuda_support");
    return given;
}
