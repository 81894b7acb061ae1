#include "place/launcher.h"

#include "base/host.h"
#include "base/settings.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* -1 if it is unset or malformed. */
static int number_in(const char *name) {
    int64_t number = -1;
    return !name || selvi_setting_number(name, INT_MAX / 2, &number) ? -1 : (int)number;
}

/* Slurm writes "4(x2),3" for two nodes of four tasks and one of three. */
static int slurm_node_ranks(void) {
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long node = number_in("SLURM_NODEID"); list && node >= 0; list = strchr(list, ',')) {
        char *end = NULL;
        const long tasks = strtol(list + (*list == ','), &end, 10);
        const long nodes = strncmp(end, "(x", 2) == 0 ? strtol(end + 2, &end, 10) : 1;
        if (nodes < 1 || tasks < 1 || tasks > INT_MAX / 2) return 0;
        if (node < nodes) return (int)tasks;
        node -= nodes;
        list = end;
    }
    return 0;
}

static void read_slurm(selvi_launcher *launcher) {
    launcher->node_ranks = slurm_node_ranks();
    if (strncmp(selvi_setting_text("SLURM_CPU_BIND_TYPE").text, "mask_cpu", strlen("mask_cpu")) == 0)
        launcher->masks = getenv("SLURM_CPU_BIND_LIST");
}

selvi_launcher selvi_launcher_read(void) {
    /* Slurm comes last, because another launcher inside a Slurm job inherits its variables with wrong values.
     */
    static const struct {
        const char *rank, *ranks;
    } names[] = {{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                 {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                 {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE"},
                 {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                 {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
                 {"FLUX_TASK_LOCAL_ID", NULL},
                 {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE"},
                 {"SLURM_LOCALID", NULL}};
    for (size_t n = 0; n < SELVI_LENGTH(names); n++) {
        selvi_launcher found = {number_in(names[n].rank), number_in(names[n].ranks), names[n].rank, NULL};
        if (found.node_rank < 0) continue;
        if (n + 1 == SELVI_LENGTH(names)) read_slurm(&found);
        if (found.node_ranks > found.node_rank) return found;
        return (selvi_launcher){found.node_rank, 0, found.source, NULL};
    }
    return (selvi_launcher){.node_rank = -1};
}

/* Slurm starts again at the first mask if there are fewer masks than tasks. */
selv_status selvi_launcher_cpus(const selvi_launcher *launcher, int node_rank, selvi_cpus *cpus) {
    const char *mask = launcher->masks;
    for (; node_rank > 0; node_rank--) mask = strchr(mask, ',') ? strchr(mask, ',') + 1 : launcher->masks;
    char text[sizeof "0x" + SELVI_MOST_CPUS / 4];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(mask, ","), mask);
    if (strncmp(text, "0x", 2) != 0) return SELVI_INVALID("\"%.64s\" is not a mask of CPUs", text);
    selvi_cpus all;
    memset(&all, 0xff, sizeof all);
    return selvi_cpus_parse(text, &all, "CPU", cpus);
}
