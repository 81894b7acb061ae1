/* Starts kernels under OpenCL. Their parameters are those of SELV_OPENCL_ENTRY_() in kernels/opencl.h. */
#include "backend/cache.h"
#include "backend/opencl.h"
#include "backend/tiling.h"
#include "base/arith.h"
#include "move.h"
#include "opencl_entry.h"

#include <string.h>

static selv_status write_own_source(const selvi_own_kernel *kernel, selvi_source *source) {
    const char *const slash = strrchr(kernel->file, '/');
    const selv_status status = selvi_source_begin(&selvi_opencl_compiler, selvi_own_sources, source);
    if (status) return status;
    fprintf(source->main.out, "#include \"%s\"\nSELVI_OWN_ENTRY(%s)\n", slash ? slash + 1 : kernel->file,
            kernel->name);
    return selvi_text_close(&source->main);
}

static selv_status build_own(selvi_opencl *it, const selvi_own_kernel *kernel) {
    char folder[PATH_MAX];
    selvi_build build = {&selvi_opencl_compiler, it, .folder = folder};
    selvi_opencl_own made = {.kernel = kernel};
    selvi_cache_find(folder);
    selv_status status = write_own_source(kernel, &build.source);
    if (!status) status = selvi_build_run(&build, &made.module);
    if (!status && (status = SELVI_PUSH(&it->own, made))) selvi_opencl_compiler.unload(it, made.module);
    selvi_build_free(&build);
    return status ? SELVI_FAIL(status, "building the library's kernel %s: %s", kernel->name, selvi_cause())
                  : SELV_OK;
}

static selv_status find_own(selvi_opencl *it, const selvi_own_kernel *kernel, selvi_module *module) {
    size_t n = 0;
    pthread_mutex_lock(&it->building);
    while (n < it->own.count && it->own.at[n].kernel != kernel) n++;
    const selv_status status = n < it->own.count ? SELV_OK : build_own(it, kernel);
    if (!status) *module = it->own.at[n].module;
    pthread_mutex_unlock(&it->building);
    return status;
}

/* Arguments that are too long go into a buffer, which the queued launch keeps alive. */
static selv_status set_arguments(const selvi_opencl *it, cl_kernel kernel, const selv_work *work,
                                 cl_mem *buffer) {
    const uint64_t unused = 0;
    cl_int error = 0;
    if (!SELV_FITS_(work->arguments_size, it->most_argument_bytes))
        *buffer = selvi_cl.CreateBuffer(it->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                        work->arguments_size, (void *)work->arguments, &error);
    selv_status status = selvi_opencl_status(error, "clCreateBuffer");
    if (!status)
        status = SELVI_CL(SetKernelArg, kernel, 1, *buffer ? sizeof unused : work->arguments_size,
                          *buffer ? &unused : work->arguments);
    if (!status) status = SELVI_CL(SetKernelArg, kernel, 2, sizeof(cl_mem), buffer);
    return status
               ? status
               : SELVI_CL(SetKernelArg, kernel, 3, SELV_FOLD_BYTES_ + work->gpu_shape_.scratch_bytes, NULL);
}

/* The driver cannot see the pointers among the arguments, nor those that they lead to. */
static selv_status declare_memory(const selvi_opencl *it, selvi_opencl_kernel *kernel) {
    if (kernel->declared == it->changes) return SELV_OK;
    const selv_status status = SELVI_CL(SetKernelExecInfo, kernel->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                        it->allocations.count * sizeof(void *), it->allocations.at);
    if (!status) kernel->declared = it->changes;
    return status;
}

static selv_status enqueue(const selvi_tiler *tiler, int launcher, const selv_blocks_ *tiles) {
    selvi_opencl *const it = tiler->state;
    selvi_opencl_kernel *const kernel = tiler->work->gpu_functions_[launcher];
    const size_t threads = selv_threads_of_(tiles), all = threads * tiles->blocks;
    cl_mem buffer = NULL;
    pthread_mutex_lock(&it->lock);
    selv_status status =
        SELVI_CL(SetKernelArg, kernel->kernel, 0,
                 launcher == SELV_FOR_LIST_ ? sizeof(selv_tile_list_) : sizeof(selv_tiles_), tiles);
    if (!status) status = set_arguments(it, kernel->kernel, tiler->work, &buffer);
    if (!status) status = declare_memory(it, kernel);
    if (!status)
        status = SELVI_CL(EnqueueNDRangeKernel, tiler->stream, kernel->kernel, 1, NULL, &all, &threads, 0,
                          NULL, NULL);
    pthread_mutex_unlock(&it->lock);
    if (buffer) selvi_cl.ReleaseMemObject(buffer);
    /* NVIDIA's driver runs more threads than it reports, so only a refusal counts. */
    if (status == SELV_ERR_DEVICE && threads > kernel->most_threads)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "the kernel has %zu threads in a team, but \"%s\" promises only %zu: %s", threads,
                          it->info.name, kernel->most_threads, selvi_cause());
    return status;
}

static selv_status run_tiles(selvi_opencl *it, cl_command_queue queue, const selv_work *work) {
    return selvi_tiler_run(
        &(selvi_tiler){work,
                       it,
                       queue,
                       enqueue,
                       {work->gpu_functions_[SELV_FOR_ONE_BOX_], work->gpu_functions_[SELV_FOR_LIST_]}});
}

/* OpenCL promises no block a sight of what another has written, so a second launch does the last block's
 * fold. */
static selv_status run_users(selvi_opencl *it, cl_command_queue queue, selv_work work) {
    const selv_status status = run_tiles(it, queue, &work);
    if (status || !work.gpu_shape_.finish.finished) return status;
    work.box_count = 0;
    work.gpu_shape_.blocks = 1;
    return run_tiles(it, queue, &work);
}

/* The library's kernels that ask for more threads than usual work with any number. */
static selv_status run_own(selvi_opencl *it, cl_command_queue queue, selv_work work) {
    selvi_module module = {0};
    const selv_status status = find_own(it, work.own_, &module);
    work.gpu_functions_ = module.functions;
    work.gpu_shape_.warps = SELVI_MIN(work.gpu_shape_.warps, SELV_TILE_THREADS_ / SELV_LANES_);
    return status ? status : run_tiles(it, queue, &work);
}

selv_status selvi_opencl_launch(void *state, void *stream, const selv_work *work) {
    if (!work->own_ && !work->gpu_functions_)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE,
                          "the kernel has no source for opencl to compile: build its file, which has to be "
                          "C, through selvage-embed, or set SELV_BACKEND=cpu");
    const selv_status status = (work->own_ ? run_own : run_users)(state, stream, *work);
    return status ? status : SELVI_CL(Flush, stream);
}

selv_status selvi_opencl_move(void *state, void *stream, const selv_work *work) {
    const selv_work move = selvi_move_on_device(work->arguments);
    return selvi_opencl_launch(state, stream, &move);
}
