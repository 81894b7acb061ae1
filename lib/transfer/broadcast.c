/* Broadcasting a whole container. The ranks agree before the header, before the pieces, and at the end. */
#include "base/options.h"
#include "transfer/payload.h"

#include <selvage/mpi.h>

static selv_status move_pieces(selvi_payload *payload, const selvi_world *world, int root) {
    selv_status status = SELV_OK;
    for (selv_span piece; (piece = selvi_payload_next(payload, &status)).bytes;) {
        const int previous = selvi_device_enter(&world->context->device);
        const selv_status sent =
            SELVI_MPI(MPI_Bcast, (void *)piece.start, (int)piece.bytes, MPI_BYTE, root, world->post);
        selvi_device_leave(&world->context->device, previous);
        if (!status) status = sent ? sent : selvi_payload_store(payload);
    }
    return status;
}

static selv_status broadcast(selvi_payload payload, int root) {
    selvi_facts facts = selvi_facts_of("a broadcast");
    selvi_world *world = NULL;
    selv_status status = selvi_payload_world(&payload, &world);
    if (status) return status;
    payload.sending = root == world->rank;
    payload.for_mpi = true;
    selvi_fact(&facts, "root", root);
    status = selvi_check_range("root", root, world->ranks - 1);
    status = selvi_agree(world, status ? status : selvi_payload_check(&payload), &facts);
    if (status || world->ranks == 1) return status;
    selvi_header header = payload.header;
    status = SELVI_MPI(MPI_Bcast, &header, sizeof header, MPI_BYTE, root, world->post);
    status =
        selvi_agree(world, status ? status : selvi_payload_prepare(&payload, world, &header, root), &facts);
    if (!status) status = selvi_agree(world, move_pieces(&payload, world, root), &facts);
    return selvi_payload_finish(&payload, status);
}

selv_status selv_array_broadcast(selv_array *array, int root, selv_stream *stream) {
    return SELVI_RESULT(broadcast((selvi_payload){stream, .array = array}, root));
}

selv_status selv_jagged_broadcast(selv_jagged *jagged, int root, selv_stream *stream) {
    return SELVI_RESULT(broadcast((selvi_payload){stream, .is_jagged = true, .jagged = jagged}, root));
}
