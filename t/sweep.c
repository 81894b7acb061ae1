/* Fails each host allocation and back-end call of one rank in turn, through creating and using each kind of
 * object. */
#include "context/context.h"
#include "support/axes_kernels.h"
#include "support/capable.h"
#include "support/faulty.h"
#include "support/files.h"
#include "support/kit.h"
#include "support/reducing_kernels.h"

/* A step that WRITES may leave its data half written if the device fails, though not for want of memory. One
 * that RECEIVES may after any failure in transit. With SUCCESS_WRITES, no failure changes the data. One that
 * KEEPS an exchange leaves it to the context. */
enum { LOCAL = 0, COLLECTIVE = 1, WRITES = 2, PAIRED = 4, RECEIVES = 8, SUCCESS_WRITES = 16, KEEPS = 32 };

static selv_context_options options;
static selv_context *context;
static MPI_Comm cart;

typedef struct trial {
    const char *call;
    int kind;
    long number, faults;
} trial;

static void judge(const trial *it, selv_status status, fault struck) {
    char text[2048];
    int all[] = {(int)status, -(int)status, (int)struck};
    snprintf(text, sizeof text, "at fault %ld of %.60s: %s, %s", it->number, it->call,
             selv_status_name(status), selv_error_message());
    if (it->kind & PAIRED && rank == 2) all[0] = all[1] = -99;
    MPI_Allreduce(MPI_IN_PLACE, all, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    const bool alike = all[0] == -all[1] || !(it->kind & (COLLECTIVE | PAIRED));
    const bool explained =
        !status || (all[2] && (status == SELV_ERR_PEER || strstr(text, "a planted fault") ||
                               strstr(text, "the host has no memory")));
    const bool may_differ = it->kind & RECEIVES || (it->kind & SUCCESS_WRITES && !status) ||
                            (it->kind & WRITES && (!status || all[2] == OPERATION_FAULT));
    selv_box last = {{0}, {0}};
    must(selv_jagged_row(kit.jagged, selv_jagged_rows(kit.jagged).box.hi[0] - 1, &last, kit.stream));
    t_expect(last.lo[0] >= 0 && last.hi[0] <= length_of(selv_jagged_flat(kit.jagged)), "a row is astray", 0,
             text);
    t_expect(alike, "the ranks' statuses differ", 0, text);
    t_expect(explained, "the failure has another cause", 0, text);
    t_expect(may_differ || kit_is_intact(), "data has changed", 0, text);
}

/* Ends a trial, and says whether there is a next: the fault has struck, so the call may have more to fail. */
static bool goes_on(trial *it, selv_status status) {
    const fault struck = fault_that_struck();
    int any = struck != NO_FAULT;
    judge(it, status, struck);
    kit_close();
    t_expect(it->kind & KEEPS || !has_live_blocks(context), "blocks are left", 0, it->call);
    must(selv_context_destroy(context));
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return any;
}

/* A rank that is short of memory gives its neighbours a second to unmap its buffers. Here they never do. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names
bool __real_selvi_ipc_is_unmapped(selvi_ipc *ipc, const void *start, double deadline),
    __wrap_selvi_ipc_is_unmapped(selvi_ipc *ipc, const void *start, double deadline);

bool __wrap_selvi_ipc_is_unmapped(selvi_ipc *ipc, const void *start, double deadline) {
    return __real_selvi_ipc_is_unmapped(ipc, start, SELVI_MIN(deadline, selvi_seconds() + 1e-3));
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

static long planted, blocks_before;

static void start_trial(trial *it) {
    blocks_before = live_host_blocks();
    must(selv_context_create_mpi(MPI_COMM_WORLD, &options, &context));
    kit_open(context);
    it->number++;
    planted++;
    plant_fault(rank == 1 ? it->number : 0);
}

#define SWEEP(kind, call)                                                                       \
    for (trial it = {#call, kind, 0, 1}; it.faults;) {                                          \
        start_trial(&it);                                                                       \
        it.faults = goes_on(&it, call);                                                         \
        t_expect(live_host_blocks() == blocks_before, "the host leaks", (int)it.number, #call); \
    }

static cell cells[KIT_CELLS];
static const int64_t sizes[] = {3, 0, 9};
#define RHO SELV_MEMBER(cell, rho)
#define ID SELV_MEMBER(cell, id)
#define ON kit.stream

/* The block comes from the oldest context, which is the trial's. */
static selv_status allocate_managed(void) {
    void *block = NULL;
    const selv_status status = selv_managed_alloc(3 << 20, 0, &block);
    return status ? status : selv_managed_free(block);
}

static void memory(void) {
    void *block = NULL;
    SWEEP(LOCAL, selv_context_create(&options, &made.context))
    SWEEP(COLLECTIVE, selv_context_create_mpi(MPI_COMM_WORLD, &options, &made.context))
    SWEEP(LOCAL, selv_stream_create(context, &made.stream))
    SWEEP(LOCAL, selv_event_create(context, &made.event))
    SWEEP(LOCAL, selv_stream_wrap_openacc(context, 1, &made.stream))
    selvi_context_unlist(ctx);
    SWEEP(LOCAL, allocate_managed())
    selvi_context_list(ctx);
    SWEEP(LOCAL, selv_allocator_create(
                     context, &SELV_ALLOCATOR(.name = "own", .kind = SELV_ALLOCATOR_ARENA, .limit = 999),
                     &made.arena))
    SWEEP(LOCAL, selv_alloc(kit.allocator, 3 << 20, &SELV_BLOCK(.name = "large", .zero = 1), ON, &block))
    SWEEP(LOCAL, selv_alloc(kit.arena, 8, NULL, ON, &block))
    SWEEP(LOCAL, selv_realloc(kit.allocator, 3 << 20, ON, &kit.block))
    SWEEP(LOCAL, selv_allocator_reserve(kit.allocator, 1))
#ifdef SELVI_WITH_HWLOC
    SWEEP(LOCAL, selv_topology_load(NULL, &made.topology))
#endif
}

static void arrays(void) {
    double rho[KIT_CELLS] = {0};
    const selv_buffer own = {.data = rho, .stride = {16}};
    SWEEP(LOCAL, selv_array_create(context,
                                   &SELV_ARRAY(.record = &cell_record, .extent = {9, 2}, .structs = cells,
                                               .name = "new", .space = SELV_SPACE_MANAGED,
                                               .policy = SELV_POLICY_DEVICE_RESIDENT),
                                   &made.line))
    SWEEP(LOCAL,
          selv_array_create(context,
                            &SELV_ARRAY(.record = &selv_f64_record, .extent = {9}, .space = SELV_SPACE_HOST,
                                        .adopt = &SELV_ADOPTION(.buffers = &own, .count = 1)),
                            &made.line))
    SWEEP(LOCAL, selv_value_create(context, &SELV_ARRAY(.record = &cell_record, .fill = cells), &made.value))
    SWEEP(LOCAL,
          selv_array_clone(kit.line, &SELV_CLONE(.layout = SELV_AOSOA, .space = SELV_SPACE_HOST), &made.line))
    SWEEP(LOCAL, selv_array_slice(kit.line, &(selv_box){{1}, {9}}, &made.line))
    SWEEP(LOCAL, selv_array_create_nested(context, (selv_array *[]){kit.line, kit.twin}, 2, NULL, &made.line))
    SWEEP(LOCAL, selv_array_convert(kit.line, SELV_AOSOA, ON))
    SWEEP(LOCAL, selv_array_reserve(kit.line, 999, ON))
    SWEEP(WRITES, selv_array_resize(kit.line, (int64_t[]){999}, ON))
    SWEEP(WRITES, selv_array_copy(kit.twin, kit.line, ON))
    SWEEP(WRITES, selv_array_import(kit.line, NULL, cells, ON))
    SWEEP(LOCAL, selv_array_export_member(kit.line, RHO, NULL, rho, ON))
}

static void algorithms(void) {
    selv_reduction sum = {.member = RHO, .op = SELV_OP_SUM};
    double total = 0;
    SWEEP(LOCAL, harmonic(ON, selv_range_1d(99), &total))
    SWEEP(WRITES, copy_whole(ON, selv_array_owned(kit.line), kit.line, kit.twin))
    SWEEP(WRITES, selv_array_fill(kit.line, NULL, cells, ON))
    SWEEP(WRITES, selv_array_copy_member(kit.line, RHO, kit.twin, ID, ON))
    SWEEP(WRITES, selv_array_scan(kit.line, RHO, kit.twin, RHO, SELV_SCAN_INCLUSIVE, ON))
    SWEEP(WRITES, selv_array_sort(kit.line, SELV_MEMBER(cell, flag), kit.order, ON))
    SWEEP(WRITES, selv_array_permute(kit.line, kit.line, kit.order, ON))
    SWEEP(WRITES, selv_array_compact(kit.line, kit.order, SELV_WHOLE, NULL, ON))
    SWEEP(LOCAL,
          selv_array_bin(kit.line, &SELV_BINS(.cells = {3}, .position = RHO, .hi = {9}), ON, &made.jagged))
    SWEEP(COLLECTIVE, selv_array_reduce_mpi(kit.line, NULL, &sum, 1, ON))
}

/* The fault is not for the arrays. */
static selv_status use_levels(const trial *it, int what) {
    int32_t counts[97] = {0};
    double sums[6] = {0};
    selv_extremum peak = {0};
    int64_t number = 0;
    plant_fault(0);
    must(selv_array_create(context, &SELV_ARRAY(.record = &selv_f64_record, .extent = {9, 4}), &made.line));
    must(selv_array_clone(made.line, NULL, &made.twin));
    must(selv_array_create(context, &SELV_ARRAY(.record = &selv_i64_record, .extent = {1}), &made.order));
    must(selv_array_create_nested(context, &made.line, 1, NULL, &made.value));
    const selv_range range = selv_range_accumulate(selv_array_owned(made.line));
    plant_fault(rank == 1 ? it->number : 0);
    return what == 0   ? histograms(ON, selv_range_all_ranks(range), made.line, 97, 0, counts, NULL, sums)
           : what == 1 ? tile_statistics(ON, range, made.line, made.twin, &number, &peak, sums)
           : what == 2 ? pour_and_count(ON, range, made.line, made.order, &number)
                       : selv_array_clone(made.value, NULL, &made.field);
}

static selv_status create_with_layouts(void) {
    setenv("SELV_LAYOUT", "cell:aos", 1);
    const selv_status status = selv_context_create(&options, &made.context);
    unsetenv("SELV_LAYOUT");
    return status;
}

static void reductions_teams_and_scatters(void) {
    SWEEP(COLLECTIVE, use_levels(&it, 0))
    SWEEP(LOCAL, use_levels(&it, 1))
    SWEEP(LOCAL, use_levels(&it, 2))
    SWEEP(LOCAL, use_levels(&it, 3))
    SWEEP(LOCAL, create_with_layouts())
}

static void jagged_arrays(void) {
    SWEEP(LOCAL, selv_jagged_create(context, &SELV_ROWS(.counts = kit.order, .empty = 1),
                                    &SELV_ARRAY(.record = &cell_record), &made.jagged))
    SWEEP(LOCAL,
          selv_jagged_create_over(kit.twin, &SELV_ROWS(.count = 2, .each = KIT_CELLS / 2), ON, &made.jagged))
    SWEEP(LOCAL, selv_jagged_clone(kit.jagged, NULL, &made.jagged))
    SWEEP(LOCAL, selv_jagged_convert(kit.jagged, SELV_AOS, ON))
    SWEEP(WRITES, selv_jagged_reshape(kit.jagged, &SELV_ROWS(.count = 3, .sizes = sizes, .each = 30), ON))
    SWEEP(WRITES, selv_jagged_make_room(kit.jagged, 5, ON))
}

static selv_status pass_rows_on(void) {
    return rank == 0   ? selv_jagged_send(kit.jagged, 1, 0, ON)
           : rank == 1 ? selv_jagged_receive(kit.jagged, 0, 0, ON)
                       : SELV_OK;
}

static selv_status pass_cells_back(void) {
    return selv_array_send_receive(kit.line, rank == 1 ? 0 : MPI_PROC_NULL, kit.twin,
                                   rank == 0 ? 1 : MPI_PROC_NULL, 0, ON);
}

/* The fault is not for the opening. */
static selv_status close_buffer(const trial *it) {
    plant_fault(0);
    must(selv_array_open_buffer(kit.line, &SELV_MPI_BUFFER(.use = SELV_MPI_RECEIVE), &made.buffer, ON));
    plant_fault(rank == 1 ? it->number : 0);
    return selv_mpi_buffer_close(&made.buffer, ON);
}

static void buffers(void) {
    int counts[4], displacements[4];
    SWEEP(LOCAL, selv_array_open_buffer(kit.line, NULL, &made.buffer, ON))
    SWEEP(LOCAL, selv_jagged_open_buffer(kit.jagged, &SELV_MPI_BUFFER(.use = SELV_MPI_SEND), counts,
                                         displacements, &made.buffer, ON))
    SWEEP(LOCAL, close_buffer(&it))
}

static void transfers(void) {
    SWEEP(LOCAL, selv_array_message(kit.line, &SELV_PART(.box = &(selv_box){{1}, {9}}), &made.message))
    SWEEP(COLLECTIVE | (rank == 1 ? 0 : RECEIVES), selv_array_broadcast(kit.line, 1, ON))
    SWEEP(COLLECTIVE | (rank == 0 ? 0 : RECEIVES), selv_jagged_broadcast(kit.jagged, 0, ON))
    SWEEP(PAIRED | (rank == 1 ? RECEIVES : 0), pass_rows_on())
    SWEEP(PAIRED | (rank == 0 ? RECEIVES : 0), pass_cells_back())
    /* Round a ring, the two halves of each call fail independently. */
    SWEEP(RECEIVES, selv_array_send_receive(kit.line, rank_above(), kit.line, rank_below(), 0, ON))
    SWEEP(RECEIVES, selv_jagged_send_receive(kit.jagged, rank_above(), kit.jagged, rank_below(), 0, ON))
}

static selv_status create_exchange(const selv_plan *plan, selv_array *array, selv_op reverse,
                                   selv_transport transport) {
    return selv_exchange_create(plan, &array, 1, &SELV_EXCHANGE(.reverse = reverse, .transport = transport),
                                &made.exchange);
}

/* A neighbour's failure may show only at the next wait, and shows there again if it has spoilt an earlier
 * round. */
static selv_status awaited(selv_status status) {
    stop_faults();
    const selv_status waited = selv_context_synchronize(context);
    return waited ? waited : status;
}

static void plans_and_exchanges(void) {
    const selv_list next = {(rank + 1) % ranks, .count = 3, .indices = sizes},
                    last = {(rank + 2) % ranks, .count = 3, .first = 10};
    const int64_t ids[] = {rank, (rank + 1) % ranks};
    SWEEP(COLLECTIVE,
          selv_grid_create(context, &SELV_GRID(.extent = {3}, .box = &(selv_box){{rank}, {rank + 1}}),
                           &made.grid))
    SWEEP(COLLECTIVE, selv_grid_create_cart(context, cart, &SELV_GRID(.extent = {9}), &made.grid))
    SWEEP(COLLECTIVE, selv_grid_coarsen(kit.grid, NULL, &made.grid))
    SWEEP(COLLECTIVE, selv_plan_create_halo(kit.grid, &SELV_HALO(.width = {1}), &made.plan))
    SWEEP(COLLECTIVE,
          selv_plan_create_lists(
              context, &SELV_LISTS(.sends = &next, .send_count = 1, .receives = &last, .receive_count = 1),
              &made.plan))
    SWEEP(COLLECTIVE,
          selv_plan_create_ids(context,
                               &SELV_IDS(.owned_count = 1, .owned = ids, .ghost_count = 1, .ghosts = ids + 1),
                               &made.plan))
    SWEEP(COLLECTIVE, create_exchange(kit.plan, kit.field, SELV_OP_SUM, SELV_TRANSPORT_AUTO))
    SWEEP(COLLECTIVE, create_exchange(kit.lists, kit.line, SELV_OP_MAX, SELV_TRANSPORT_STAGED))
    SWEEP(COLLECTIVE, selv_exchange_tune(kit.exchange, ON))
    SWEEP(LOCAL, awaited(selv_exchange_run(kit.exchange, ON)))
    SWEEP(KEEPS, awaited(selv_array_fill_ghosts(kit.field, ON)))
    SWEEP(COLLECTIVE | WRITES, selv_jagged_exchange(kit.jagged, kit.lists, ON))
}

/* The rank with the fault has two boxes, and another has none. The fault is not for the setting up. */
static selv_array *boxes_of_doubles(const trial *it) {
    const selv_box boxes[] = {
        {{0}, {2, KIT_SIDE, 1}}, {{2}, {KIT_SIDE, KIT_SIDE, 1}}, {{0, 0, 1}, {2, 2, 2}}};
    plant_fault(0);
    must(selv_grid_create(context,
                          &SELV_GRID(.extent = {KIT_SIDE, KIT_SIDE, (int64_t)KIT_SIDE * ranks},
                                     .boxes = boxes, .box_count = 3, .owners = (int[]){1, 1, 0}),
                          &made.grid));
    must(selv_grid_array_create(made.grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1}),
                                &made.field));
    plant_fault(rank == 1 ? it->number : 0);
    return made.field;
}

static selv_status use_boxes(const trial *it) {
    selv_array *const boxes = boxes_of_doubles(it);
    double sum = 0;
    selv_status status = selv_array_clone(boxes, NULL, &made.line);
    if (!status) status = selv_array_convert(made.line, SELV_AOS, ON);
    if (!status && rank < 2) status = selv_array_box(boxes, 0, &made.twin);
    if (!status) status = selv_array_copy_member(made.line, SELV_WHOLE, boxes, SELV_WHOLE, ON);
    if (!status) status = selv_array_reduce(boxes, NULL, &(selv_reduction){.op = SELV_OP_SUM}, 1, ON);
    return status ? status : harmonic(ON, selv_array_owned(boxes), &sum);
}

static selv_status adopt_boxes(const trial *it) {
    static double blocks[2][KIT_SIDE][KIT_SIDE];
    const selv_buffer buffers[] = {{.data = blocks[0]}, {.data = blocks[1]}};
    const selv_adoption adoptions[] = {{buffers, 1, .order = SELV_ORDER_C},
                                       {buffers + 1, 1, .order = SELV_ORDER_C}};
    const int64_t count = about(boxes_of_doubles(it)).own_boxes;
    return selv_grid_array_create(made.grid,
                                  &SELV_ARRAY(.record = &selv_f64_record, .space = SELV_SPACE_HOST,
                                              .adopt = adoptions, .adopt_count = count),
                                  &made.line);
}

static selv_status coarsen_boxes(const trial *it) {
    selv_grid *coarse = NULL;
    boxes_of_doubles(it);
    const selv_status status = selv_grid_coarsen(made.grid, NULL, &coarse);
    must(selv_grid_destroy(coarse));
    return status;
}

static void many_boxes(void) {
    SWEEP(COLLECTIVE, selv_grid_create(context, &SELV_GRID(.extent = {9}, .max_box = {2}), &made.grid))
    SWEEP(COLLECTIVE,
          selv_grid_create(context, &SELV_GRID(.extent = {9}, .boxes = &(selv_box){{1}, {3}}, .box_count = 1),
                           &made.grid))
    SWEEP(COLLECTIVE, coarsen_boxes(&it))
    SWEEP(LOCAL, use_boxes(&it))
    SWEEP(LOCAL, adopt_boxes(&it))
    SWEEP(COLLECTIVE,
          selv_array_redistribute(boxes_of_doubles(&it), kit.field, &SELV_COPY(.to_ghost = {1}), ON))
}

/* The particles have to be at home first, which the fault is not for. */
static selv_status add_ghosts(const trial *it) {
    plant_fault(0);
    must(selv_array_clone(kit.line, NULL, &made.line));
    must(selv_swarm_create(context, &made.line, 1,
                           &SELV_SWARM(.grid = kit.grid, .position = SELV_MEMBER(cell, u)), &made.swarm));
    must(selv_swarm_migrate(made.swarm, ON));
    plant_fault(rank == 1 ? it->number : 0);
    return selv_swarm_add_ghosts(made.swarm, 1.5, ON, &made.plan);
}

/* Nor is it for the first ghosts. Those have to be as they were after a failure, and their exchange has to
 * work. */
static selv_status renew_ghosts(const trial *it) {
    static cell before[30 * KIT_CELLS], after[30 * KIT_CELLS];
    must(add_ghosts(&(trial){0}));
    must(selv_exchange_create(made.plan, &made.line, 1, NULL, &made.exchange));
    must(selv_array_reserve(made.line, LENGTH(before), ON));
    must(selv_swarm_renew_ghosts(made.swarm, 0.5, made.plan, &made.exchange, 1, ON));
    must(selv_array_export(made.line, NULL, before, ON));
    plant_fault(rank == 1 ? it->number : 0);
    const selv_status status = selv_swarm_renew_ghosts(made.swarm, 1.5, made.plan, &made.exchange, 1, ON);
    stop_faults();
    must(selv_array_export(made.line, NULL, after, ON));
    for (int64_t i = 0; status && i < length_of(made.line); i++)
        expect(before[i].id == after[i].id && before[i].u[0] == after[i].u[0]);
    must(selv_exchange_run(made.exchange, ON));
    return status;
}

static selv_status record(void) {
    selv_status status = selv_graph_begin(ON);
    if (status) return status;
    status = selv_array_copy(kit.twin, kit.line, ON);
    if (!status) status = harmonic(ON, selv_range_1d(99), kit.block);
    if (!status) status = selv_exchange_run(kit.exchange, ON);
    if (status) stop_faults();
    const selv_status ended = selv_graph_end(ON, &made.graph);
    return status ? status : ended;
}

/* The fault is not for the recording, which is local. The second launch has to follow the first, on another
 * stream. */
static selv_status launch_twice(const trial *it) {
    plant_fault(0);
    must(record());
    must(selv_stream_create(context, &made.stream));
    plant_fault(rank == 1 ? it->number : 0);
    const selv_status status = selv_graph_launch(made.graph, made.stream);
    return awaited(status ? status : selv_graph_launch(made.graph, ON));
}

static void graphs_and_reductions(void) {
    SWEEP(LOCAL, record())
    SWEEP(WRITES, launch_twice(&it))
    SWEEP(WRITES, selv_allreduce(kit.block, 2, SELV_TYPE_U8, SELV_OP_MAX, ON))
}

static void swarms(void) {
    SWEEP(COLLECTIVE,
          selv_swarm_create(context, &kit.twin, 1,
                            &SELV_SWARM(.grid = kit.grid, .position = SELV_MEMBER(cell, u)), &made.swarm))
    SWEEP(COLLECTIVE | SUCCESS_WRITES, selv_swarm_migrate(kit.swarm, ON))
    SWEEP(COLLECTIVE | SUCCESS_WRITES, selv_swarm_migrate_to(kit.swarm, kit.order, SELV_WHOLE, ON))
    SWEEP(COLLECTIVE, add_ghosts(&it))
    SWEEP(COLLECTIVE, renew_ghosts(&it))
}

/* One member is enough. Rank 0 has work of its own, so it gets the faults of creating and of the small items.
 */
#define ONLY_U(how) (&SELV_ITEM(.distribution = (how), .members = (const char *[]){"u"}, .member_count = 1))

static selv_file *file_without_fault(const trial *it, bool writing) {
    plant_fault(0);
    must(writing ? selv_file_create(context, path_of("new.h5"), &made.file)
                 : selv_file_open(context, path_of("kit.h5"), &made.file));
    plant_fault(rank == 1 ? it->number : 0);
    return made.file;
}

static selv_status use_file_on_rank_0(const trial *it) {
    selv_file *file = NULL;
    plant_fault(rank ? 0 : it->number);
    selv_status status = selv_file_create(context, path_of("new.h5"), &file);
    if (!status) selv_file_write_text(file, "title", "kit");
    if (!status) status = selv_file_close(file);
    if (!status) status = selv_file_open(context, path_of("new.h5"), &made.file);
    return status ? status : selv_file_read_text(made.file, "title", (char[4]){0}, 4);
}

/* Its boxes leave gaps, and their short rows go through aggregators. */
static selv_status pass_level(const trial *it) {
    selv_array *const boxes = boxes_of_doubles(it);
    selv_file *file = NULL;
    selv_status status = selv_file_create(context, path_of("new.h5"), &file);
    if (!status) selv_file_write(file, "level", boxes, NULL, ON);
    if (!status) status = selv_file_close(file);
    if (!status) status = selv_file_open(context, path_of("new.h5"), &made.file);
    return status ? status : selv_file_read(made.file, "level", boxes, NULL, ON);
}

static selv_status create_phase_space(int64_t max_box) {
    return selv_grid_create(
        context, &SELV_GRID(.extent = {2, 2, 2, 2, 2, 6}, .periodic = {[3] = 1}, .max_box = {[5] = max_box}),
        &made.grid);
}

/* The fault is not for the setting up. */
static selv_array *phase_space(const trial *it, int64_t max_box) {
    plant_fault(0);
    must(create_phase_space(max_box));
    must(selv_grid_array_create(made.grid, &SELV_ARRAY(.record = &phase_record, .ghost = {1, 1, 1, 1, 1, 1}),
                                &made.field));
    plant_fault(rank == 1 ? it->number : 0);
    return made.field;
}

static selv_status label_phase_space(const trial *it, int64_t max_box) {
    selv_array *const f = phase_space(it, max_box);
    return label_6d(ON, selv_array_owned(f), f);
}

/* Its moves have more loops than a segment. */
static selv_status exchange_phase_space(const trial *it) {
    static const selv_offset offsets[] = {{[3] = 1}, {[5] = -1}};
    selv_array *const f = phase_space(it, 0);
    const selv_status status = selv_plan_create_halo(
        made.grid, &SELV_HALO(.width = {[3] = 1, [5] = 1}, .offsets = offsets, .offset_count = 2),
        &made.plan);
    return status ? status : selv_exchange_create(made.plan, &f, 1, NULL, &made.exchange);
}

static void six_axes(void) {
    SWEEP(COLLECTIVE, create_phase_space(0))
    SWEEP(LOCAL, label_phase_space(&it, 0))
    SWEEP(LOCAL, label_phase_space(&it, 1))
    SWEEP(LOCAL, selv_array_convert(phase_space(&it, 0), SELV_AOSOA, ON))
    SWEEP(COLLECTIVE, exchange_phase_space(&it))
}

static void files(void) {
    const selv_vtk_options ids = SELV_VTK(.members = (const char *[]){"id"}, .member_count = 1);
    kit_open(ctx);
    must(kit_write(path_of("kit.h5")));
    kit_close();
    SWEEP(COLLECTIVE, use_file_on_rank_0(&it))
    SWEEP(COLLECTIVE, pass_level(&it))
    SWEEP(COLLECTIVE, selv_file_write_swarm(file_without_fault(&it, true), "swarm", kit.swarm, ONLY_U(0), ON))
    SWEEP(COLLECTIVE, selv_file_write_jagged(file_without_fault(&it, true), "rows", kit.jagged,
                                             ONLY_U(SELV_PARTITIONED), ON))
    SWEEP(COLLECTIVE | RECEIVES,
          selv_file_read(file_without_fault(&it, false), "line", kit.twin, ONLY_U(SELV_REPLICATED), ON))
    SWEEP(COLLECTIVE | RECEIVES,
          selv_file_read_swarm(file_without_fault(&it, false), "swarm", kit.swarm, ONLY_U(0), ON))
    SWEEP(COLLECTIVE | RECEIVES, selv_file_read_jagged(file_without_fault(&it, false), "rows", kit.jagged,
                                                       ONLY_U(SELV_PARTITIONED), ON))
    SWEEP(COLLECTIVE,
          selv_vtk_write(path_of("new.vtkhdf"), (selv_array *[]){boxes_of_doubles(&it)}, 1, NULL, ON))
    SWEEP(COLLECTIVE, selv_vtk_write_swarm(path_of("new.vtkhdf"), kit.swarm, &ids, ON))
    MPI_Barrier(MPI_COMM_WORLD);
    expect(!count_files("new.h5.") && !count_files("new.vtkhdf."));
}

static void faults_were_planted(void) {
    if (!rank) printf("# %ld trials\n", planted);
    expect(planted > 500);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    folder = argv[1];
    const selv_backend table =
        faulty_backend("faulty", backend_is("cpu") ? &selvi_cpu_backend : &selvi_strict_backend);
    /* With a GPU-aware MPI it plays a device without flags and graphs. */
    register_with(&table, getenv("SELV_GPU_AWARE_MPI") ? NULL : table.capabilities_);
    options = SELV_CONTEXT(.backend = "faulty");
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){0}, 0, &cart);
    test(memory, "a fault in contexts and allocators fails cleanly");
    test(arrays, "a fault in arrays leaves them as they were");
    test(algorithms, "a fault in a kernel or an algorithm fails cleanly");
    test(reductions_teams_and_scatters,
         "so does one in a reduction over all ranks, a team kernel, a scatter or a nested clone");
    test(six_axes, "so does one in a grid, a launch or a halo of six axes");
    test(jagged_arrays, "a fault in jagged arrays leaves them as they were");
    test(buffers, "a fault in opening or closing an MPI buffer leaves the array as it was");
    test(transfers, "a fault in a transfer fails it at both ends");
    test(plans_and_exchanges, "a fault in grids, plans and exchanges fails their creation on all ranks");
    test(many_boxes,
         "a fault with many boxes fails cleanly, and one in a copy between grids does on all ranks");
    test(swarms, "a fault in a swarm fails it on all ranks, and changes no particle");
    test(graphs_and_reductions, "a fault in recording, launching or reducing fails cleanly");
    test_if(strstr(selv_build_summary(), "HDF5: yes") && !getenv("SELV_GPU_AWARE_MPI"),
            "no HDF5, or the same as without a GPU-aware MPI", files,
            "a fault in writing or reading a file fails it on all ranks, and leaves no partial file");
    test(faults_were_planted, "the faults reach the library");
    MPI_Comm_free(&cart);
    return done();
}
