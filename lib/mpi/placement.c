/* The collective form of placement: each node's first rank decides for the node. */
#include "backend/registry.h"
#include "mpi/world.h"
#include "place/place.h"

static selv_status make_claim(const selvi_setup *setup, selvi_claim *claim) {
    selvi_claim_cpus(claim);
    const bool fixed = setup->device >= 0;
    for (int d = fixed ? setup->device : 0;
         d < (fixed ? setup->device + 1 : SELVI_MIN(setup->devices, SELVI_PLACE_DEVICES)); d++) {
        selv_device_info info;
        const selv_status status = selvi_backend_describe(setup->backend, d, &info);
        if (status) return status;
        selvi_sighting *const seen = &claim->sees[claim->count++];
        seen->index = d;
        seen->key =
            selvi_mix_text(selvi_mix_text(selvi_mix_text(0, setup->backend->name), info.pci_id), info.uuid);
        if (!*info.pci_id && !*info.uuid) seen->key += (uint64_t)d;
        snprintf(seen->pci_id, sizeof seen->pci_id, "%.19s", info.pci_id);
    }
    return SELV_OK;
}

static void accept(const selvi_verdict *verdict, selvi_setup *setup) {
    static const char *const where[] = {[SELVI_LOCAL] = "is local to this rank's CPUs",
                                        [SELVI_UNKNOWN] = "follows from an even spread over the node's ranks",
                                        [SELVI_REMOTE] =
                                            "is remote from this rank's CPUs, to keep the loads even"};
    char *const reason = setup->device_reason;
    if (setup->device < 0)
        snprintf(reason, sizeof setup->device_reason, "device %d %s", verdict->index,
                 setup->devices == 1 ? "is the only one visible" : where[verdict->locality]);
    if (verdict->sharers > 1 && setup->backend != &selvi_cpu_backend)
        selvi_append(reason, sizeof setup->device_reason, "; %d ranks share it", verdict->sharers);
    setup->device = verdict->index;
}

static selv_status decide_on_node(MPI_Comm node, const selvi_world *world, selvi_setup *setup) {
    const selvi_facts facts = selvi_facts_of("placement");
    const size_t gathered = world->node_rank == 0 ? (size_t)world->node_ranks : 0;
    selvi_claim claim = {0}, *claims = NULL;
    selvi_verdict verdict = {0}, *verdicts = NULL;
    selv_status status = make_claim(setup, &claim);
    if (!status) status = SELVI_NEW(claims, gathered);
    if (!status) status = SELVI_NEW(verdicts, gathered);
    status = selvi_agree(node, status, &facts);
    if (!status)
        status =
            SELVI_MPI(MPI_Gather, &claim, sizeof claim, MPI_BYTE, claims, sizeof claim, MPI_BYTE, 0, node);
    if (!status) status = selvi_agree(node, selvi_place(claims, gathered, verdicts), &facts);
    if (!status)
        status = SELVI_MPI(MPI_Scatter, verdicts, sizeof verdict, MPI_BYTE, &verdict, sizeof verdict,
                           MPI_BYTE, 0, node);
    if (!status) accept(&verdict, setup);
    free(claims);
    free(verdicts);
    return status;
}

selv_status selvi_choose_device(selvi_world *world, selvi_setup *setup) {
    MPI_Comm node = MPI_COMM_NULL;
    if (SELVI_MPI(MPI_Comm_split_type, world->comm, MPI_COMM_TYPE_SHARED, world->rank, MPI_INFO_NULL, &node))
        return SELV_ERR_MPI;
    MPI_Comm_rank(node, &world->node_rank);
    MPI_Comm_size(node, &world->node_ranks);
    const selv_status status = decide_on_node(node, world, setup);
    MPI_Comm_free(&node);
    return status;
}
