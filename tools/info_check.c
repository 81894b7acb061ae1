/* selvage-info --check: the steps, their cures and the verdict. A step prints a fixed number of lines,
 * whatever the job's size. */
#include "info.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { STEP_SECONDS = 20 };
static const char memory_cure[] = "free some memory, since the test needs about 30 MiB on each rank";

typedef struct job {
    int rank, ranks, failures;
    selv_context *context;
    selv_context_info info;
    selv_mpi_info mpi;
} job;

__attribute__((format(printf, 2, 3))) static void say(const job *it, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!it->rank) vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

static void give_up(SELV_UNUSED_ int signal) {
    static const char text[] = "FAILED: that step hangs\nverdict: FAILED\n";
    _exit(write(STDOUT_FILENO, text, sizeof text - 1) < 0 ? 2 : EXIT_FAILURE);
}

/* No rank starts before the name is out. The launcher ends the other ranks if rank 0 gives up. */
static void announce(const job *it, const char *step, const char *cure) {
    say(it, "trying %s; if the job stops here, %s\n", step, cure);
    if (!it->rank) alarm(STEP_SECONDS);
    MPI_Barrier(MPI_COMM_WORLD);
}

int count_texts(char text[TEXT_SIZE]) {
    int count = *text != 0, first = INT_MAX;
    if (count) MPI_Comm_rank(MPI_COMM_WORLD, &first);
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (count) MPI_Bcast(text, TEXT_SIZE, MPI_CHAR, first, MPI_COMM_WORLD);
    return count;
}

static void fail(job *it, const char *step, const char *problem, const char *cure) {
    it->failures++;
    say(it, "FAILED  %s: %s\n        cure: %s\n", step, problem, cure);
}

/* Reports the ranks of which something holds, with the first of them as an example. */
static int report_ranks(job *it, bool holds, bool fails, const char *what, const char *cure) {
    selv_placement place = SELV_INIT(selv_placement);
    char host[MPI_MAX_PROCESSOR_NAME] = "", example[TEXT_SIZE] = "", problem[2 * TEXT_SIZE];
    int length = 0;
    selv_context_placement(it->context, &place);
    MPI_Get_processor_name(host, &length);
    if (holds) snprintf(example, sizeof example, "rank %d on %.64s: %s", it->rank, host, place.reason);
    const int count = count_texts(example);
    snprintf(problem, sizeof problem, "%d of %d ranks %s, such as %s", count, it->ranks, what, example);
    if (count && fails) fail(it, "placement", problem, cure);
    if (count && !fails) say(it, "note    placement: %s\n        cure: %s\n", problem, cure);
    return count;
}

static bool is_set(const char *name, char value[32]) {
    const char *const text = getenv(name);
    return text && sscanf(text, "%31s", value) == 1 && strcasecmp(value, "auto") != 0;
}

static void check_placement(job *it) {
    selv_placement place = SELV_INIT(selv_placement);
    char backend[32];
    selv_context_placement(it->context, &place);
    const bool built_for_gpu = strcmp(selv_backend_name(0), "cpu") != 0, shares = place.sharers > 1;
    int found =
        report_ranks(it, built_for_gpu && place.device < 0 && !is_set("SELV_BACKEND", backend), true,
                     "have no GPU", "ask the batch system for GPUs, try --early, or set SELV_BACKEND=cpu");
    found += report_ranks(it, shares && place.idle, true, "share a GPU while another is idle",
                          "unset SELV_DEVICE, and let each rank see all the GPUs of its node");
    found += report_ranks(it, shares && !place.idle, false, "share a GPU",
                          "start one rank for each GPU, and let each see all the GPUs of its node");
    found += report_ranks(it, place.locality == SELV_REMOTE, false, "are remote from their GPU",
                          "spread the ranks over the sockets, or set SELV_BIND=yes");
    if (!found) say(it, "ok      placement\n");
}

static const char *cure_of_crash(const job *it, selv_transport transport) {
    if (transport == SELV_TRANSPORT_PEER) return "set SELV_TRANSPORT=staged";
    if (transport == SELV_TRANSPORT_NCCL) return "unset SELV_TRANSPORT";
    return transport == SELV_TRANSPORT_DIRECT && !it->info.host_memory ? "set SELV_GPU_AWARE_MPI=no"
                                                                       : "test MPI without Selvage";
}

/* By the words of the library's messages. */
static const char *cure_of(const char *problem, const char *otherwise) {
    static const char *const cures[][2] = {
        {"SELV_TRANSPORT", "give SELV_TRANSPORT another value, the same on all ranks, or unset it"},
        {"disagree on the transport", "give all ranks the same SELV_TRANSPORT"},
        {"transport nccl", "run on GPUs with NCCL in LD_LIBRARY_PATH, or unset SELV_TRANSPORT"},
        {"ulimit", "raise that limit"},
        {"different containers", "start the ranks of a node in one container, or set SELV_TRANSPORT=staged"},
        {"does not arrive",
         "turn off PCIe ACS and put the IOMMU in passthrough mode, or set SELV_TRANSPORT=staged"},
        {"fall back", "let each rank see all the GPUs of its node, with srun's --gpu-bind=none or "
                      "--gres-flags=allow-task-sharing, or set SELV_TRANSPORT=staged"}};
    for (size_t n = 0; n < sizeof cures / sizeof *cures; n++) {
        if (strstr(problem, cures[n][0])) return cures[n][1];
    }
    return otherwise;
}

/* `peer` is not forced, so that the library says why it falls back. */
static bool check_transport(job *it, const ring *among, selv_transport transport, bool within,
                            const char *obstacle) {
    char step[64], problem[TEXT_SIZE];
    link_figures figures = {0};
    snprintf(step, sizeof step, "%s %s nodes", selv_transport_name(transport), within ? "within" : "between");
    if (obstacle) {
        say(it, "unused  %s: %s\n", step, obstacle);
        return true;
    }
    announce(it, step, cure_of_crash(it, transport));
    const selv_transport option = transport == SELV_TRANSPORT_PEER || transport == SELV_TRANSPORT_SELF
                                      ? SELV_TRANSPORT_AUTO
                                      : transport;
    const selv_status status = test_links(it->context, among, option, &figures, problem);
    if (!status)
        say(it, "ok      %s: latency %.1f us, bandwidth %.2f GB/s\n", step, 1e6 * figures.latency,
            1e-9 * figures.bandwidth);
    if (status && count_texts(problem))
        fail(it, step, problem,
             status == SELV_ERR_MEMORY ? memory_cure : cure_of(problem, cure_of_crash(it, transport)));
    selv_allocator_trim(selv_context_allocator(it->context, SELV_SPACE_DEVICE), 0);
    return !status;
}

/* SELV_TRANSPORT is a cure, so with it only that transport counts. */
static bool is_tried(selv_transport transport, bool within) {
    char name[32];
    if (is_set("SELV_TRANSPORT", name)) return strcasecmp(name, selv_transport_name(transport)) == 0;
    return transport != SELV_TRANSPORT_SELF && transport != SELV_TRANSPORT_NCCL &&
           (within || transport != SELV_TRANSPORT_PEER);
}

static void check_transports(job *it, bool within) {
    static const selv_transport transports[] = {SELV_TRANSPORT_SELF, SELV_TRANSPORT_PEER,
                                                SELV_TRANSPORT_STAGED, SELV_TRANSPORT_DIRECT,
                                                SELV_TRANSPORT_NCCL};
    ring among = {MPI_COMM_NULL, 0, 0};
    MPI_Comm_split(MPI_COMM_WORLD, within ? it->mpi.node_leader : it->mpi.node_rank, it->rank, &among.comm);
    MPI_Comm_rank(among.comm, &among.rank);
    MPI_Comm_size(among.comm, &among.ranks);
    int largest = among.ranks;
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (largest < 2)
        say(it, "unused  transports %s\n",
            within ? "within nodes: each node has one rank" : "between nodes: the job has one node");
    bool maps = true;
    for (size_t n = 0; largest > 1 && n < sizeof transports / sizeof *transports; n++) {
        const selv_transport transport = transports[n];
        const char *obstacle = NULL;
        char setting[32];
        if (transport == SELV_TRANSPORT_PEER && strcmp(it->info.backend, "opencl") == 0 &&
            !is_set("SELV_TRANSPORT", setting))
            obstacle = "OpenCL maps no memory between processes";
        if (transport == SELV_TRANSPORT_DIRECT)
            obstacle = !it->mpi.gpu_aware ? it->mpi.gpu_aware_reason
                       : !maps            ? "MPI would need the mappings that have failed"
                                          : NULL;
        if (is_tried(transport, within) && !check_transport(it, &among, transport, within, obstacle) &&
            transport == SELV_TRANSPORT_PEER)
            maps = it->info.host_memory;
    }
    MPI_Comm_free(&among.comm);
}

/* An exchange that sends nothing shows whether the library takes the settings that only exchanges read. */
static selv_status open_context(job *it, char problem[TEXT_SIZE]) {
    link_figures figures = {0};
    if (count_texts(problem)) return SELV_ERR_SETTING;
    selv_status status = selv_context_create_mpi(MPI_COMM_WORLD, NULL, &it->context);
    if (status) snprintf(problem, TEXT_SIZE, "%s", selv_error_message());
    if (!status)
        status =
            test_links(it->context, &(ring){MPI_COMM_SELF, 0, 1}, SELV_TRANSPORT_AUTO, &figures, problem);
    count_texts(problem);
    return status;
}

static void check_context(job *it) {
    selv_context_query(it->context, &it->info);
    selv_context_query_mpi(it->context, &it->mpi);
    int nodes = !it->mpi.node_rank;
    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &it->info.host_memory, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    say(it, "ok      context: %d rank%s on %d node%s; rank 0 uses %s\n", it->ranks, it->ranks > 1 ? "s" : "",
        nodes, nodes > 1 ? "s" : "", it->info.backend);
    check_placement(it);
    check_transports(it, true);
    check_transports(it, false);
}

/* An MPI that does not understand the launcher runs each rank as a job of its own. */
static bool started_apart(const job *it) {
    char tasks[32];
    return it->ranks == 1 && is_set("SLURM_STEP_NUM_TASKS", tasks) && strcmp(tasks, "1") != 0;
}

int check_job(char early_failure[TEXT_SIZE]) {
    job it = {.info = SELV_INIT(selv_context_info), .mpi = SELV_INIT(selv_mpi_info)};
    MPI_Comm_rank(MPI_COMM_WORLD, &it.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &it.ranks);
    signal(SIGALRM, give_up);
    say(&it, "Selvage %s\n", selv_version());
    if (started_apart(&it))
        fail(&it, "launch", "srun has started several tasks, but MPI has only one rank",
             "add --mpi=pmi2 or --mpi=pmix to srun");
    announce(&it, "to create a context", "look at the nodes' GPUs and drivers");
    const selv_status status = open_context(&it, early_failure);
    if (status)
        fail(
            &it, "context", early_failure,
            status == SELV_ERR_MEMORY
                ? memory_cure
                : cure_of(early_failure,
                          "correct the setting that is named, or look at the GPU of the rank that is named"));
    else
        check_context(&it);
    selv_context_destroy(it.context);
    alarm(0);
    say(&it, "verdict: %s\n", it.failures ? "FAILED" : "passed");
    return it.failures ? EXIT_FAILURE : 0;
}
