/* selvage-info --check: the steps, their cures and the verdict. A step prints a fixed number of lines,
 * whatever the job's size. */
#include "info.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { STEP_SECONDS = 20 };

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

/* Counts the ranks that have a text, and gives all ranks that of the lowest. */
static int count_texts(const job *it, char text[TEXT_SIZE]) {
    int count = *text != 0, first = count ? it->rank : it->ranks;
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
    const int count = count_texts(it, example);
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
    const int before = it->failures;
    report_ranks(it, built_for_gpu && place.device < 0 && !is_set("SELV_BACKEND", backend), true,
                 "have no GPU", "ask the batch system for GPUs, try --early, or set SELV_BACKEND=cpu");
    report_ranks(it, shares && place.idle, true, "share a GPU while another is idle",
                 "unset SELV_DEVICE, and let each rank see all the GPUs of its node");
    report_ranks(it, shares && !place.idle, false, "share a GPU",
                 "start one rank for each GPU, and let each see all the GPUs of its node");
    report_ranks(it, place.locality == SELV_REMOTE, false, "are remote from their GPU",
                 "spread the ranks over the sockets, or set SELV_BIND=yes");
    if (it->failures == before) say(it, "ok      placement\n");
}

static const char *cure_for(selv_transport transport, bool within) {
    if (transport == SELV_TRANSPORT_PEER)
        return within ? "let each rank see all the GPUs of its node (srun --gpu-bind=none, or "
                        "--gres-flags=allow-task-sharing), "
                        "raise the limit that is named, or set SELV_TRANSPORT=staged"
                      : "unset SELV_TRANSPORT";
    return transport == SELV_TRANSPORT_DIRECT ? "set SELV_GPU_AWARE_MPI=no"
                                              : "mend MPI's own settings, since it fails with host memory";
}

static bool check_transport(job *it, const ring *among, selv_transport transport, bool within,
                            const char *obstacle) {
    const char *const cure = cure_for(
        it->info.host_memory && transport == SELV_TRANSPORT_DIRECT ? SELV_TRANSPORT_STAGED : transport,
        within);
    char step[64], problem[TEXT_SIZE];
    link_figures figures = {0};
    snprintf(step, sizeof step, "%s %s nodes", selv_transport_name(transport), within ? "within" : "between");
    if (obstacle) {
        say(it, "unused  %s: %s\n", step, obstacle);
        return true;
    }
    announce(it, step, transport == SELV_TRANSPORT_PEER && within ? "set SELV_TRANSPORT=staged" : cure);
    const bool good = test_links(it->context, among, transport, &figures, problem);
    if (good)
        say(it, "ok      %s: latency %.1f us, bandwidth %.2f GB/s\n", step, 1e6 * figures.latency,
            1e-9 * figures.bandwidth);
    if (!good && count_texts(it, problem)) fail(it, step, problem, cure);
    return good;
}

/* SELV_TRANSPORT is a cure, so with it only that transport counts. */
static void check_transports(job *it, bool within) {
    static const selv_transport transports[] = {SELV_TRANSPORT_PEER, SELV_TRANSPORT_STAGED,
                                                SELV_TRANSPORT_DIRECT};
    char name[32] = "";
    const bool forced = is_set("SELV_TRANSPORT", name);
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
        if (forced ? strcasecmp(name, selv_transport_name(transport)) != 0
                   : transport == SELV_TRANSPORT_PEER && !within)
            continue;
        if (!forced && transport == SELV_TRANSPORT_DIRECT)
            obstacle = !it->mpi.gpu_aware ? it->mpi.gpu_aware_reason
                       : !maps            ? "MPI would need the mappings that have failed"
                                          : NULL;
        if (!check_transport(it, &among, transport, within, obstacle) && transport == SELV_TRANSPORT_PEER)
            maps = it->info.host_memory;
    }
    MPI_Comm_free(&among.comm);
}

/* A plan of no ghosts shows whether the library takes the settings that only exchanges read. */
static selv_status check_settings(const job *it) {
    selv_plan *plan = NULL;
    selv_array *array = NULL;
    selv_exchange *exchange = NULL;
    selv_status status = selv_plan_create_lists(it->context, NULL, &plan);
    if (status) return status;
    selv_array_create(it->context, &SELV_ARRAY(.record = &selv_i64_record, .extent = {1}), &array);
    status = selv_exchange_create(plan, &array, 1, NULL, &exchange);
    selv_exchange_destroy(exchange);
    selv_array_release(array);
    selv_plan_destroy(plan);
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

int check_job(void) {
    job it = {.info = SELV_INIT(selv_context_info), .mpi = SELV_INIT(selv_mpi_info)};
    MPI_Comm_rank(MPI_COMM_WORLD, &it.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &it.ranks);
    signal(SIGALRM, give_up);
    say(&it, "Selvage %s\n", selv_version());
    if (started_apart(&it))
        fail(&it, "launch", "srun has started several tasks, but MPI has only one rank",
             "add --mpi=pmi2 or --mpi=pmix to srun");
    announce(&it, "to create a context", "look at the nodes' GPUs and drivers, or try --early");
    if (selv_context_create_mpi(MPI_COMM_WORLD, NULL, &it.context) || check_settings(&it))
        fail(&it, "context", selv_error_message(),
             "change the setting, or leave out the node, that the message names");
    else
        check_context(&it);
    selv_context_destroy(it.context);
    alarm(0);
    say(&it, "verdict: %s\n", it.failures ? "FAILED" : "passed");
    return it.failures ? EXIT_FAILURE : 0;
}
