/* A swarm as VTK's UnstructuredGrid, in which each particle is a point and a cell of one vertex. */
#include "io/vtk.h"
#include "particles/swarm.h"

#include <string.h>

enum { VTK_VERTEX = 1 };

/* A transfer of made-up numbers: VTK_VERTEX if they are bytes, and otherwise their own indices. */
typedef struct numbering {
    selvi_transfer transfer;
    const selvi_staging *staging;
    int64_t first, end;
} numbering;

static selv_status write_numbers(selvi_transfer *transfer, const selvi_io_member *member,
                                 selvi_dataset *dataset) {
    const numbering *const it = (const numbering *)transfer;
    char *const values = it->staging->values;
    const int64_t most = it->staging->bytes / selvi_io_member_bytes(member);
    selv_status status = SELV_OK;
    for (int64_t first = it->first; !status && first < it->end; first += most) {
        const int64_t count = SELVI_MIN(most, it->end - first);
        if (member->type == SELV_TYPE_U8) memset(values, VTK_VERTEX, (size_t)count);
        for (int64_t n = first; member->type == SELV_TYPE_I64 && n < first + count; n++)
            memcpy(values + (size_t)(n - first) * sizeof n, &n, sizeof n);
        status = selvi_dataset_copy(dataset, first, values, count, false);
    }
    return status;
}

static selv_status write_cells(selvi_vtk *vtk, const selvi_transfer *particles, int64_t first,
                               int64_t count) {
    static const char *const counts[] = {SELVI_VTK_ROOT "/NumberOfPoints", SELVI_VTK_ROOT "/NumberOfCells",
                                         SELVI_VTK_ROOT "/NumberOfConnectivityIds"};
    static const selvi_io_member lists[] = {{"Connectivity", .type = SELV_TYPE_I64, .components = 1},
                                            {"Types", .type = SELV_TYPE_U8, .components = 1},
                                            {"Offsets", .type = SELV_TYPE_I64, .components = 1}};
    const int64_t total = particles->map.cells;
    numbering cells = {
        {.map = {1, .shape = {total}}, .run = write_numbers}, &particles->staging, first, first + count};
    selv_status status = SELV_OK;
    for (size_t n = 0; !status && n < SELVI_LENGTH(counts); n++)
        status = selvi_output_values(&vtk->output, counts[n], &(selvi_shape){SELV_TYPE_I64, 1, .extent = {1}},
                                     &total, false);
    status = selvi_vtk_write_field(vtk, status, SELVI_VTK_ROOT, &cells.transfer, &lists[0]);
    if (!status) status = selvi_vtk_write_field(vtk, SELV_OK, SELVI_VTK_ROOT, &cells.transfer, &lists[1]);
    cells.transfer.map.shape[0]++;
    cells.end += vtk->world->rank == vtk->world->ranks - 1;
    return status ? status : selvi_vtk_write_field(vtk, SELV_OK, SELVI_VTK_ROOT, &cells.transfer, &lists[2]);
}

/* The last of `members` is the points, and the others are the fields. */
static selv_status write_particles(selvi_vtk *vtk, const selv_swarm *swarm, const selvi_io_members *members) {
    static const char group[] = SELVI_VTK_ROOT "/PointData";
    const selvi_io_members fields = {members->at, members->count - 1, 0};
    const selv_box own = selvi_box_line(selvi_swarm_owned(swarm));
    selvi_transfer transfer = {.world = vtk->world};
    int64_t first = 0, total = 0;
    selv_status status = selvi_join_ranks(vtk->world, own.hi[0], &first, &total);
    if (!status) status = selvi_cell_map_of_stretch(&transfer.map, 1, &own, first, total);
    status = selvi_transfer_open(&transfer, status, members, vtk->stream);
    if (!status)
        status = selvi_vtk_write_field(vtk, SELV_OK, SELVI_VTK_ROOT, &transfer, &members->at[fields.count]);
    if (!status) status = write_cells(vtk, &transfer, first, own.hi[0]);
    if (!status) status = selvi_agree(vtk->world, selvi_output_group(&vtk->output, group), &vtk->facts);
    for (size_t f = 0; !status && f < fields.count; f++)
        status = selvi_vtk_write_field(vtk, SELV_OK, group, &transfer, &fields.at[f]);
    if (!status) status = selvi_vtk_mark_vectors(vtk, group, &fields);
    selvi_transfer_close(&transfer);
    return status;
}

static selv_status list_members(selvi_vtk *vtk, const selv_swarm *swarm, selvi_io_members *members) {
    if (!swarm) return SELVI_GIVEN(swarm);
    if (!swarm->grid)
        return SELVI_FAIL(SELV_ERR_STATE, "the swarm was created without a grid, so it has no positions");
    const selvi_run position = {swarm->position.type, swarm->position.offset, swarm->domain.axes};
    const selvi_io_member points = {"Points", swarm->arrays[0], .type = position.type, .components = 3};
    selv_status status = selvi_swarm_check_lengths(swarm);
    for (size_t i = 0; !status && i < swarm->count; i++)
        status = selvi_vtk_add_fields(vtk, members, swarm->arrays[i], "swarm");
    if (!status) status = selvi_members_pick(members, vtk->options.members, vtk->options.member_count);
    if (!status) status = SELVI_PUSH(members, points);
    selvi_fact_hashed(&vtk->facts, "the swarm", swarm->serial);
    selvi_fact_hashed(&vtk->facts, "the fields", selvi_members_hash(members));
    return status ? status : SELVI_PUSH(&members->at[members->count - 1].runs, position);
}

selv_status selv_vtk_write_swarm(const char *path, const selv_swarm *swarm, const selv_vtk_options *options,
                                 selv_stream *stream) {
    selvi_vtk vtk = {0};
    selvi_io_members members = {0};
    selv_status status = selvi_vtk_open(&vtk, options, stream, __func__);
    if (!status) status = list_members(&vtk, swarm, &members);
    status = selvi_still_failed(status, selvi_vtk_create(&vtk, status, path, "UnstructuredGrid"));
    if (!status) status = write_particles(&vtk, swarm, &members);
    selvi_members_finish(&members);
    return SELVI_RESULT(selvi_vtk_close(&vtk, status));
}
