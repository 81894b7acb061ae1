/* Every public function with NULL, zero, negative and huge arguments, one at a time, alike on two ranks. */
#include "support/files.h"
#include "support/kit.h"

#include <limits.h>
#include <math.h>

typedef enum spoil { ZERO, NEGATIVE, HUGE_ONE, SPOILS } spoil;

/* The marked argument `target` of the call is spoilt; with -1, none is. */
static struct {
    int target, seen;
    spoil how;
    bool must_fail;
} turn;

static bool is_spoilt(bool as_zero, bool zero_fails, bool others_fail) {
    if (turn.seen++ != turn.target || (turn.how == ZERO && !as_zero)) return false;
    turn.must_fail = turn.how == ZERO ? zero_fails : others_fail;
    return true;
}

static const void *pointer_or_null(const void *given, bool needed) {
    if (!is_spoilt(true, needed, needed)) return given;
    turn.how = HUGE_ONE; /* a pointer is spoilt in one way only */
    return NULL;
}

static int64_t number_or_other(int64_t given, int64_t most, bool as_zero, bool refused) {
    return !is_spoilt(as_zero, false, refused) ? given
           : turn.how == ZERO                  ? 0
           : turn.how == NEGATIVE              ? -9
                                               : most;
}

static double real_or_other(double given) {
    return !is_spoilt(true, false, true) ? given
           : turn.how == ZERO            ? 0
           : turn.how == NEGATIVE        ? -9
                                         : INFINITY;
}

/* A pointer that is needed, and one that may be NULL. A number that may be neither negative nor huge, one
 * that may, and one that is never made 0 because the peer would then wait. */
#define P(x) ((__typeof__(&*(x)))pointer_or_null(x, true))
#define MAYBE(x) ((__typeof__(&*(x)))pointer_or_null(x, false))
#define NUMBER(type, x, as_zero, refused) \
    ((type)number_or_other((int64_t)(x), sizeof(type) == 8 ? INT64_MAX : INT_MAX, as_zero, refused))
#define N(type, x) NUMBER(type, x, true, true)
#define ANY(type, x) NUMBER(type, x, true, false)
#define RANK(x) NUMBER(int, x, false, true)
#define MEMBER(m) selv_member_at(N(size_t, offsetof(cell, m)), N(size_t, sizeof(((cell *)0)->m)))
#define BOX(end) MAYBE((&(selv_box){{0}, {N(int64_t, end)}}))
#define ON P(kit.stream)
#define CTX P(ctx)

static void begin_turn(void) {
    kit_open(ctx);
    turn.seen = 0;
    turn.must_fail = false;
}

/* Says whether there is another. */
static bool end_turn(selv_status status, const char *call, int line) {
    char text[2048];
    snprintf(text, sizeof text, "%.40s with the argument %d spoilt in the way %d gave %s: %s", call,
             turn.target, turn.how, selv_status_name(status), status ? selv_error_message() : "");
    t_expect(turn.target < 0 ? !status : status || !turn.must_fail, __FILE__, line, text);
    t_expect(!status || (strncmp(selv_error_message(), "selv_", 5) == 0 && kit_is_intact()), __FILE__, line,
             text);
    kit_close();
    if (turn.target >= 0 && ++turn.how < SPOILS) return true;
    turn.how = ZERO;
    return ++turn.target < turn.seen;
}

#define TRY(...)      \
    turn.target = -1; \
    do begin_turn();  \
    while (end_turn((__VA_ARGS__), #__VA_ARGS__, __LINE__))
#define INFO(type) P(&(type)SELV_INIT(type))

static cell cells[KIT_CELLS];
static int64_t numbers[KIT_CELLS];
static int flag, ints[4];
static FILE *sink;
#define SINK ((FILE *)pointer_or_null(sink, true))

static void contexts(void) {
    char text[9];
    TRY(selv_device_count(P("cpu"), P(&flag)));
    TRY(selv_device_query(P("cpu"), N(int, 0), INFO(selv_device_info)));
    TRY(selv_device_choose(MAYBE(&SELV_CONTEXT(.backend = "cpu", .bind = N(selv_choice, SELV_NO))),
                           MAYBE(&(selv_placement)SELV_INIT(selv_placement))));
    TRY(selv_context_create(MAYBE(&SELV_CONTEXT(.backend = "strict", .device = N(int, 1),
                                                .pool = N(selv_choice, 1), .check = N(selv_choice, 0))),
                            P(&made.context)));
    TRY(selv_context_create_mpi(MAYBE(&flag) ? MPI_COMM_WORLD : MPI_COMM_NULL,
                                MAYBE(&SELV_CONTEXT(.gpu_aware_mpi = N(selv_choice, SELV_NO))),
                                P(&made.context)));
    TRY(selv_context_query(CTX, INFO(selv_context_info)));
    TRY(selv_context_query_mpi(CTX, INFO(selv_mpi_info)));
    TRY(selv_context_placement(CTX, INFO(selv_placement)));
    TRY(selv_context_synchronize(CTX));
    TRY(selv_context_report(CTX, SINK));
    TRY(selv_context_report_mpi(CTX, SINK));
    TRY(selv_context_compile_log(CTX, P(text), ANY(size_t, sizeof text)));
    TRY(selv_stream_create(CTX, P(&made.stream)));
    TRY(selv_stream_wrap(CTX, NULL, P(&made.stream)));
    TRY(selv_stream_synchronize(ON));
    TRY(selv_stream_wait(ON, P(kit.event)));
    TRY(selv_event_create(CTX, P(&made.event)));
    TRY(selv_event_record(P(kit.event), ON));
    TRY(selv_event_test(P(kit.event), P(&flag)));
    TRY(selv_event_synchronize(P(kit.event)));
}

/* What selv_managed_alloc() has given, if anything, is freed again. */
static selv_status allocate_managed(size_t bytes, size_t alignment, bool has_output) {
    void *block = NULL;
    const selv_status status = selv_managed_alloc(bytes, alignment, has_output ? &block : NULL);
    return status ? status : selv_managed_free(block);
}

/* They would make the context's own stream blocking. */
static selv_context *serial_context(void) {
    must(selv_context_create(&SELV_CONTEXT(.backend = "strict"), &made.context));
    return made.context;
}

static void other_languages(void) {
    TRY(allocate_managed(N(size_t, 100), N(size_t, 512), P(&flag)));
    refused(selv_managed_free(&flag), SELV_ERR_ARGUMENT, "not a live block");
    TRY(selv_context_use_openmp(P(serial_context())));
    TRY(selv_context_use_openacc(P(serial_context())));
    TRY(selv_stream_wrap_openacc(P(serial_context()), ANY(int, 1), P(&made.stream)));
    selv_cleanup_end();
    selv_cleanup_begin();
    selv_cleanup_end();
    kit_open(ctx);
    must(selv_exchange_begin(kit.exchange, kit.stream));
    refused(selv_exchange_destroy(kit.exchange), SELV_ERR_STATE, "in flight");
    must(selv_exchange_end(kit.exchange, kit.stream));
    refused(selv_managed_free(kit.block), SELV_ERR_ARGUMENT, "not a live block");
    kit_close();
}

static void run_nothing(const void *arguments, const selv_box *part) {
    (void)arguments, (void)part;
}

static void back_ends(void) {
    const selv_work work = {.name = "nothing", .run = run_nothing};
    TRY(selv_work_run(P(&work)));
    TRY(selv_work_copy(P(&work), P(&made.work)));
    refused(selv_backend_register(NULL), SELV_ERR_ARGUMENT, "NULL");
    refused(selv_backend_register(&SELV_BACKEND(.name = "")), SELV_ERR_ARGUMENT, "name");
    const char *volatile const no_format = NULL;
    expect(selv_backend_fail(SELV_ERR_DEVICE, no_format, 0) == SELV_ERR_DEVICE);
}

static selv_topology *node(void) {
    must(selv_topology_load(NULL, &kit.topology));
    return kit.topology;
}

static void topologies(void) {
    TRY(selv_topology_load(NULL, P(&made.topology)));
    TRY(selv_topology_count(P(node()), N(selv_piece_kind, SELV_PIECE_NUMA), P(&flag)));
    TRY(selv_topology_query(P(node()), N(selv_piece_kind, SELV_PIECE_NUMA), N(int, 0),
                            INFO(selv_piece_info)));
    TRY(selv_topology_place(P(node()), P(&(selv_planned_rank){0}), N(size_t, 1), INFO(selv_placement)));
}

static void memory(void) {
    void *block = NULL;
    size_t mark = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    TRY(selv_allocator_create(
        CTX,
        MAYBE(&SELV_ALLOCATOR(.kind = N(selv_allocator_kind, SELV_ALLOCATOR_ARENA),
                              .space = N(selv_space, SELV_SPACE_HOST), .limit = N(size_t, 999))),
        P(&made.allocator)));
    TRY(selv_alloc(P(kit.allocator), N(size_t, 8),
                   MAYBE(&SELV_BLOCK(.alignment = N(size_t, 512), .policy = N(unsigned, 0))),
                   MAYBE(kit.stream), P(&block)));
    TRY(selv_realloc(P(kit.allocator), N(size_t, 8), MAYBE(kit.stream), P(&kit.block)));
    TRY(selv_free(P(kit.allocator), MAYBE((char *)kit.block), MAYBE(kit.stream)));
    TRY(selv_free_after_request(P(kit.allocator), MAYBE((char *)kit.block), P(&request)));
    TRY(selv_copy(P((char *)kit.block), P(cells), N(size_t, 8), ON));
    TRY(selv_fill(P((char *)kit.block), ANY(unsigned char, 1), N(size_t, 8), ON));
    kit_open(ctx);
    refused(selv_fill((char *)kit.block + 1, 0, KIT_BLOCK, stream), SELV_ERR_ARGUMENT,
            "past the end of their block");
    refused(selv_copy(cells, (char *)kit.block + KIT_BLOCK - 1, 2, stream), SELV_ERR_ARGUMENT,
            "past the end of their block");
    kit_close();
    TRY(selv_pointer_query(CTX, MAYBE(cells), INFO(selv_pointer_info)));
    TRY(selv_mpi_takes(CTX, MAYBE(cells), P(&flag)));
    TRY(selv_allocator_query(P(kit.allocator), INFO(selv_allocator_info)));
    TRY(selv_allocator_set_limit(P(kit.allocator), ANY(size_t, 1 << 30)));
    TRY(selv_allocator_reserve(P(kit.allocator), N(size_t, 8)));
    TRY(selv_allocator_trim(P(kit.allocator), ANY(size_t, 8)));
    TRY(selv_allocator_report(P(kit.allocator), SINK));
    TRY(selv_arena_mark(P(kit.arena), P(&mark)));
    TRY(selv_arena_rewind(P(kit.arena), N(size_t, 0), MAYBE(kit.stream)));
}

static selv_array *managed(void) {
    must(selv_array_clone(kit.line, &SELV_CLONE(.space = SELV_SPACE_MANAGED), &made.line));
    return made.line;
}

static selv_jagged *managed_rows(void) {
    must(selv_jagged_clone(kit.jagged, &SELV_CLONE(.space = SELV_SPACE_MANAGED), &made.jagged));
    return made.jagged;
}

#define PAGES P((char *)about(managed()).data), N(size_t, 8)
#define PLACE N(int, SELV_LOCATION_HOST)
#define ADVICE N(selv_advice, SELV_ADVISE_PREFERRED_LOCATION), PLACE
#define PART MAYBE(&SELV_PART(.member = MEMBER(rho), .box = BOX(2)))

static void hints(void) {
    TRY(selv_prefetch(PAGES, PLACE, ON));
    TRY(selv_advise(CTX, PAGES, ADVICE));
    TRY(selv_hints_query(CTX, PAGES, INFO(selv_hints)));
    TRY(selv_array_prefetch(P(managed()), PART, PLACE, ON));
    TRY(selv_array_advise(P(managed()), PART, ADVICE));
    TRY(selv_jagged_prefetch(P(managed_rows()), PLACE, ON));
    TRY(selv_jagged_advise(P(managed_rows()), ADVICE));
}

#define LINE P(kit.line)
#define INDEX P((int64_t[]){N(int64_t, 3)})
#define CLONE                                                                 \
    MAYBE(&SELV_CLONE(.layout = N(selv_layout, 1), .space = N(selv_space, 1), \
                      .contents = N(selv_contents, 1), .policy = N(unsigned, 0)))

#define CLONE_ON_DEVICE MAYBE(&SELV_CLONE(.layout = N(selv_layout, 1), .contents = N(selv_contents, 1)))

static selv_array *nested(void) {
    must(selv_array_create_nested(ctx, &kit.line, 1, NULL, &made.line));
    return made.line;
}

static void arrays(void) {
    selv_view view;
    TRY(selv_array_create(
        CTX,
        P(&SELV_ARRAY(.record = P(&selv_f64_vector_record), .components = N(int, 2), .axes = N(int, 2),
                      .extent = {N(int64_t, 9), N(int64_t, 9)}, .ghost = {ANY(int, 1), 1 << 9},
                      .layout = N(selv_layout, 1), .space = N(selv_space, 1), .contents = N(selv_contents, 1),
                      .row_alignment = N(int, 4))),
        P(&made.line)));
    TRY(selv_array_create(
        ctx,
        &SELV_ARRAY(.record = &cell_record, .extent = {N(int64_t, 9)}, .space = SELV_SPACE_HOST,
                    .adopt = &SELV_ADOPTION(.buffers = P((&(selv_buffer){P(cells), .stride = {N(int64_t, 0)},
                                                                         .scalar_stride = N(int64_t, 0)})),
                                            .count = N(size_t, 1), .order = N(selv_order, 0))),
        &made.line));
    TRY(selv_array_create_nested(CTX, P((selv_array *[]){LINE}), N(size_t, 1), NULL, P(&made.line)));
    TRY(selv_array_clone(LINE, CLONE, P(&made.line)));
    TRY(selv_array_inner(P(nested()), N(int64_t, 0), P(&made.twin)));
    TRY(selv_array_clone(P(nested()), CLONE_ON_DEVICE, P(&made.twin)));
    TRY(selv_array_export(P(nested()), BOX(1), P(cells), ON));
    TRY(selv_array_owned_shape(LINE, INFO(selv_shape)));
    TRY(selv_array_slice(LINE, BOX(2), P(&made.line)));
    TRY(selv_array_retain(made.line = LINE));
    TRY(selv_array_query(LINE, INFO(selv_array_info)));
    TRY(selv_array_query_member(P(kit.twin), MEMBER(rho), INFO(selv_strided_member)));
    TRY(selv_array_view(LINE, P(&cell_record), P(&view)));
    TRY(selv_array_use(LINE, ON));
    TRY(selv_array_convert(LINE, N(selv_layout, SELV_AOS), ON));
    TRY(selv_array_resize(LINE, INDEX, ON));
    TRY(selv_array_reserve(LINE, N(int64_t, 99), ON));
    TRY(selv_array_zero(LINE, ON));
    TRY(selv_array_copy(LINE, P(kit.twin), ON));
    TRY(selv_array_import(LINE, BOX(2), P(cells), ON));
    TRY(selv_array_export(LINE, BOX(2), P(cells), ON));
    TRY(selv_array_import_member(LINE, MEMBER(id), BOX(2), P(cells), ON));
    TRY(selv_array_export_member(LINE, MEMBER(id), BOX(2), P(cells), ON));
    TRY(selv_array_get(LINE, INDEX, P(cells), ON));
    TRY(selv_array_set(LINE, INDEX, P(cells), ON));
    TRY(selv_array_swap(LINE, INDEX, P(cells), ON));
    TRY(selv_value_create(CTX, P(&SELV_ARRAY(.record = &cell_record)), P(&made.value)));
    TRY(selv_value_get(P(kit.value), P(cells), ON));
    TRY(selv_value_set(P(kit.value), P(cells), ON));
}

#define QUESTION P((&(selv_reduction){MEMBER(rho), .op = N(selv_op, SELV_OP_SUM)})), N(size_t, 1)

static void algorithms(void) {
    TRY(selv_array_fill(LINE, PART, P(cells), ON));
    TRY(selv_array_copy_member(LINE, MEMBER(rho), P(kit.twin), MEMBER(id), ON));
    TRY(selv_array_reduce(LINE, BOX(2), QUESTION, ON));
    TRY(selv_array_reduce_mpi(LINE, BOX(2), QUESTION, ON));
    TRY(selv_array_scan(LINE, MEMBER(rho), P(kit.twin), MEMBER(id), N(selv_scan_kind, 1), ON));
    TRY(selv_array_sort(LINE, MEMBER(rho), MAYBE(kit.order), ON));
    TRY(selv_array_permute(LINE, P(kit.twin), P(kit.order), ON));
    TRY(selv_array_compact(LINE, P(kit.twin), MEMBER(flag), MAYBE(numbers), ON));
    TRY(selv_array_bin(
        LINE, P(&SELV_BINS(.cells = {N(int64_t, 3)}, .position = MEMBER(rho), .hi = {real_or_other(9)})), ON,
        P(&made.jagged)));
}

#define JAGGED P(kit.jagged)
#define ROWS                                                                         \
    MAYBE(&SELV_ROWS(.count = N(int64_t, 2), .sizes = (int64_t[]){N(int64_t, 1), 1}, \
                     .each = N(int64_t, KIT_CELLS / 2 - 1)))

static void jagged_arrays(void) {
    selv_view view;
    selv_rows_view rows;
    TRY(selv_jagged_create(CTX, ROWS, P(&SELV_ARRAY(.record = &cell_record)), P(&made.jagged)));
    TRY(selv_jagged_create_over(P(kit.twin), ROWS, ON, P(&made.jagged)));
    TRY(selv_jagged_clone(JAGGED, CLONE, P(&made.jagged)));
    TRY(selv_jagged_retain(made.jagged = JAGGED));
    TRY(selv_jagged_query(JAGGED, INFO(selv_jagged_info)));
    TRY(selv_jagged_view(JAGGED, P(&cell_record), P(&view), P(&rows)));
    TRY(selv_jagged_use(JAGGED, ON));
    TRY(selv_jagged_sizes(JAGGED, P(numbers), ON));
    TRY(selv_jagged_row(JAGGED, N(int64_t, 1), P(&(selv_box){0}), ON));
    TRY(selv_jagged_overflow(JAGGED, P(numbers), ON));
    TRY(selv_jagged_reshape(JAGGED, ROWS, ON));
    TRY(selv_jagged_compact(JAGGED, ON));
    TRY(selv_jagged_make_room(JAGGED, N(int64_t, 1), ON));
    TRY(selv_jagged_clear(JAGGED, ON));
    TRY(selv_jagged_convert(JAGGED, N(selv_layout, SELV_AOS), ON));
}

static selv_mpi_buffer *open_buffer(void) {
    must(selv_array_open_buffer(kit.line, NULL, &made.buffer, kit.stream));
    return &made.buffer;
}

#define USE .use = N(selv_mpi_use, SELV_MPI_RECEIVE)

static void messages(void) {
    int displacements[4];
    TRY(selv_array_open_buffer(LINE, MAYBE(&SELV_MPI_BUFFER(.member = MEMBER(rho), .box = BOX(2), USE)),
                               P(&made.buffer), ON));
    TRY(selv_jagged_open_buffer(JAGGED, MAYBE(&SELV_MPI_BUFFER(.member = MEMBER(rho), USE)), P(ints),
                                P(displacements), P(&made.buffer), ON));
    TRY(selv_mpi_buffer_close(MAYBE(open_buffer()), ON));
    TRY(selv_array_message(LINE, PART, P(&made.message)));
    TRY(selv_jagged_message(JAGGED, N(int64_t, 1), MEMBER(rho), P(&made.message), ON));
    TRY(selv_jagged_message_counts(JAGGED, MEMBER(rho), P(ints), P(displacements), P(&made.message), ON));
    TRY(rank ? selv_array_send(LINE, RANK(0), N(int, 1), ON)
             : selv_array_receive(LINE, RANK(1), N(int, 1), ON));
    TRY(rank ? selv_jagged_send(JAGGED, RANK(0), N(int, 1), ON)
             : selv_jagged_receive(JAGGED, RANK(1), N(int, 1), ON));
    TRY(selv_array_send_receive(LINE, RANK(!rank), P(kit.twin), RANK(!rank), N(int, 1), ON));
    TRY(selv_jagged_send_receive(JAGGED, RANK(!rank), JAGGED, RANK(!rank), N(int, 1), ON));
    TRY(selv_array_broadcast(LINE, N(int, 1), ON));
    TRY(selv_jagged_broadcast(JAGGED, N(int, 1), ON));
}

#define GRID P(kit.grid)
#define EXCHANGE P(kit.exchange)

static selv_array *spare_field(void) {
    must(selv_array_clone(kit.field, NULL, &made.field));
    return made.field;
}

static selv_plan *copy_plan(void) {
    must(selv_plan_create_copy(kit.grid, kit.grid, NULL, &made.plan));
    return made.plan;
}

static selv_exchange *copy_exchange(void) {
    must(selv_exchange_create_copy(copy_plan(), (selv_array *[]){spare_field()}, &kit.field, 1, NULL,
                                   &made.exchange));
    return made.exchange;
}

static void grids_and_plans(void) {
    MPI_Comm cart = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &ranks, (int[]){1}, 0, &cart);
    TRY(selv_grid_create(
        CTX,
        P(&SELV_GRID(.extent = {N(int64_t, 8)}, .periodic = {ANY(int, 1)}, .ranks = {N(int, 2)},
                     .splits = {(int64_t[]){N(int64_t, 3), 5}}, .cart_order = N(selv_order, 0))),
        P(&made.grid)));
    TRY(selv_grid_create_cart(CTX, MAYBE(&flag) ? cart : MPI_COMM_NULL,
                              P(&SELV_GRID(.extent = {N(int64_t, 8)}, .cart_order = N(selv_order, 1))),
                              P(&made.grid)));
    TRY(selv_grid_coarsen(GRID, MAYBE(&SELV_COARSEN(.factor = {N(int, 2)}, .offset = {N(int, 1)})),
                          P(&made.grid)));
    TRY(selv_grid_create(CTX, P(&SELV_GRID(.extent = {8}, .max_box = {ANY(int64_t, 3)})), P(&made.grid)));
    TRY(selv_grid_create(CTX,
                         &SELV_GRID(.extent = {8},
                                    .boxes = P((&(selv_box){{N(int64_t, 1)}, {N(int64_t, 4)}})),
                                    .box_count = N(int64_t, 1), .owners = (int[]){N(int, 1)}),
                         P(&made.grid)));
    TRY(selv_grid_own_box(GRID, N(int64_t, 0), INFO(selv_box_info)));
    TRY(selv_grid_numbered_box(GRID, N(int64_t, 1), INFO(selv_box_info)));
    TRY(selv_array_box(P(kit.field), N(int64_t, 0), P(&made.field)));
    TRY(selv_range_of_box(selv_array_owned(P(kit.field)), N(int64_t, 0), P(&(selv_range){0})));
    TRY(selv_plan_create_copy(
        GRID, GRID,
        MAYBE(&SELV_COPY(.axes = {N(int, 0), 1, 2}, .shift = {ANY(int64_t, 1)}, .to_ghost = {N(int, 1)},
                         .periodic = {N(selv_choice, 1)}, .op = N(selv_op, 1))),
        P(&made.plan)));
    TRY(selv_array_redistribute(P(spare_field()), P(kit.field), MAYBE(&SELV_COPY(.from_ghost = {N(int, 0)})),
                                ON));
    TRY(selv_exchange_create_copy(P(copy_plan()), P((selv_array *[]){spare_field()}),
                                  (selv_array *[]){P(kit.field)}, N(size_t, 1), NULL, P(&made.exchange)));
    TRY(selv_exchange_rebind_copy(P(copy_exchange()), P(&made.field), P(&kit.field), N(size_t, 1)));
    TRY(selv_grid_query(GRID, INFO(selv_grid_info)));
    TRY(selv_grid_box(GRID, N(int, 1), P(&(selv_box){0})));
    TRY(selv_grid_array_create(
        GRID, P(&SELV_ARRAY(.record = &cell_record, .extent = {N(int64_t, 0)}, .ghost = {N(int, 1), 1 << 9})),
        P(&made.field)));
    TRY(selv_plan_create_halo(
        GRID, MAYBE(&SELV_HALO(.width = {ANY(int, 1)}, .sides = N(selv_sides, SELV_SIDES_FACES))),
        P(&made.plan)));
    TRY(selv_plan_create_halo(GRID,
                              &SELV_HALO(.width = {1, [5] = N(int, 0)},
                                         .offsets = P(((selv_offset[]){{N(int, 1), [5] = N(int, 0)}})),
                                         .offset_count = N(size_t, 1)),
                              P(&made.plan)));
    TRY(selv_grid_create(CTX,
                         &SELV_GRID(.extent = {2, 2, 2, 2, 2, N(int64_t, 4)}, .ranks = {[5] = N(int, 2)}),
                         P(&made.grid)));
    TRY(selv_array_create(CTX,
                          &SELV_ARRAY(.record = &cell_record, .extent = {2, 2, 2, 2, 2, N(int64_t, 4)},
                                      .ghost = {[5] = N(int, 1)}),
                          P(&made.field)));
    TRY(selv_plan_create_lists(
        CTX,
        MAYBE(&SELV_LISTS(.sends =
                              P((&(selv_list){RANK(!rank), .count = N(int64_t, 2), .first = N(int64_t, 1)})),
                          .send_count = N(size_t, 1),
                          .receives = P((&(selv_list){!rank, .count = N(int64_t, 2),
                                                      .indices = (int64_t[]){N(int64_t, 5), 6}})),
                          .receive_count = N(size_t, 1))),
        P(&made.plan)));
    TRY(selv_plan_create_owners(
        CTX,
        MAYBE(&SELV_OWNERS(.ghost_count = N(int64_t, 1), .ranks = P((int[]){N(int, 1)}), .indices = INDEX,
                           .first = N(int64_t, 9))),
        P(&made.plan)));
    TRY(selv_plan_create_ids(
        CTX,
        MAYBE(&SELV_IDS(.owned_count = N(int64_t, 1), .owned = P((int64_t[]){rank}),
                        .ghost_count = N(int64_t, 1), .ghosts = P((int64_t[]){N(int64_t, 1)}),
                        .ghost_places = (int64_t[]){N(int64_t, 3)})),
        P(&made.plan)));
    MPI_Comm_free(&cart);
}

static selv_exchange *begun(void) {
    must(selv_exchange_begin(kit.exchange, kit.stream));
    return kit.exchange;
}

static selv_swarm *at_home(void) {
    must(selv_array_clone(kit.line, NULL, &made.line));
    must(selv_swarm_create(ctx, &made.line, 1,
                           &SELV_SWARM(.grid = kit.grid, .position = SELV_MEMBER(cell, u)), &made.swarm));
    must(selv_swarm_migrate(made.swarm, kit.stream));
    return made.swarm;
}

static selv_swarm *with_ghosts(void) {
    must(selv_swarm_add_ghosts(at_home(), 1, kit.stream, &made.plan));
    must(selv_exchange_create(made.plan, &made.line, 1, NULL, &made.exchange));
    return made.swarm;
}

static selv_status renew(selv_swarm *swarm) {
    return selv_swarm_renew_ghosts(P(swarm), real_or_other(1), P(made.plan), P(&made.exchange), N(size_t, 1),
                                   ON);
}

static selv_graph *a_graph(void) {
    must(selv_graph_begin(kit.stream));
    must(selv_exchange_run(kit.exchange, kit.stream));
    must(selv_graph_end(kit.stream, &made.graph));
    return made.graph;
}

static selv_status record_nothing(void) {
    const selv_status status = selv_graph_begin(ON);
    if (!status) must(selv_graph_end(kit.stream, &made.graph));
    return status;
}

/* Only a NULL stream leaves it recording. */
static selv_status end_recording(void) {
    must(selv_graph_begin(kit.stream));
    selv_stream *const given = ON;
    if (!given) must(selv_graph_end(kit.stream, &made.graph));
    return selv_graph_end(given, P(&made.graph));
}

static void graphs_and_reductions(void) {
    TRY(record_nothing());
    TRY(end_recording());
    TRY(selv_graph_launch(P(a_graph()), ON));
    TRY(selv_graph_query(P(a_graph()), INFO(selv_graph_info)));
    TRY(selv_graph_destroy(NULL));
    char *values = NULL;
    selv_allocator *const device = selv_context_allocator(ctx, SELV_SPACE_DEVICE);
    must(selv_alloc(device, KIT_BLOCK, NULL, NULL, (void **)&values));
    must(selv_fill(values, 0, KIT_BLOCK, stream));
    must(selv_stream_synchronize(stream));
    TRY(selv_allreduce(P(values), N(size_t, 2), N(selv_type, SELV_TYPE_U8), N(selv_op, SELV_OP_MAX), ON));
    must(selv_free(device, values, stream));
}

static void exchanges_and_swarms(void) {
    TRY(selv_exchange_create(
        P(kit.plan), P((selv_array *[]){P(kit.field)}), N(size_t, 1),
        MAYBE(&SELV_EXCHANGE(.picks = P((&(selv_pick){N(size_t, 0), .sides = N(selv_sides, 0)})),
                             .pick_count = N(size_t, 1), .reverse = N(selv_op, 1),
                             .transport = N(selv_transport, 0), .timed = N(selv_choice, 0))),
        P(&made.exchange)));
    TRY(selv_exchange_rebind(EXCHANGE, P((selv_array *[]){P(kit.field)}), N(size_t, 1)));
    TRY(selv_exchange_begin(EXCHANGE, ON));
    TRY(selv_exchange_test(P(begun()), P(&flag)));
    TRY(selv_exchange_end(P(begun()), ON));
    TRY(selv_exchange_run(EXCHANGE, ON));
    TRY(selv_exchange_tune(EXCHANGE, ON));
    TRY(selv_exchange_query(EXCHANGE, INFO(selv_exchange_info)));
    TRY(selv_exchange_peer_query(EXCHANGE, N(size_t, 1), INFO(selv_peer_info)));
    TRY(selv_exchange_report(EXCHANGE, SINK));
    TRY(selv_jagged_exchange(JAGGED, P(kit.lists), ON));
    TRY(selv_swarm_create(
        CTX, P((selv_array *[]){LINE}), N(size_t, 1),
        MAYBE(&SELV_SWARM(.grid = GRID, .position = MEMBER(u), .hi = {real_or_other(1), 1, 1},
                          .transport = N(selv_transport, 0))),
        P(&made.swarm)));
    TRY(selv_swarm_migrate(P(kit.swarm), ON));
    TRY(selv_swarm_migrate_to(P(kit.swarm), P(kit.order), selv_member_at(N(size_t, 0), N(size_t, 8)), ON));
    TRY(selv_swarm_add_ghosts(P(at_home()), real_or_other(1), ON, MAYBE(&made.plan)));
    TRY(renew(with_ghosts()));
    TRY(selv_swarm_drop_ghosts(P(kit.swarm)));
    TRY(selv_swarm_query(P(kit.swarm), INFO(selv_swarm_info)));
}

static selv_file *writing(void) {
    must(selv_file_create(ctx, path_of("new.h5"), &kit.file));
    return kit.file;
}

static selv_file *reading(void) {
    must(selv_file_open(ctx, path_of("kit.h5"), &kit.file));
    return kit.file;
}

#define PICKS(...) .members = P(((const char *[]){P(__VA_ARGS__)})), .member_count = N(size_t, 1)
#define ITEM(how) (&SELV_ITEM(.distribution = N(selv_distribution, how), PICKS("u")))

static void files(void) {
    char text[4];
    kit_open(ctx);
    must(kit_write(path_of("kit.h5")));
    kit_close();
    TRY(selv_file_create(CTX, P(path_of("new.h5")), P(&made.file)));
    TRY(selv_file_open(CTX, P(path_of("kit.h5")), P(&made.file)));
    TRY(selv_file_close(NULL) | selv_file_discard(NULL));
    TRY(selv_file_query(P(reading()), INFO(selv_file_info)));
    TRY(selv_file_find(P(reading()), P("line"), INFO(selv_item_info)));
    TRY(selv_file_read_boxes(P(reading()), P("field"), P(&(selv_box){0}), N(int64_t, 1)));
    TRY(selv_file_write(P(writing()), P("line"), P(kit.twin), P(ITEM(SELV_REPLICATED)), ON));
    TRY(selv_file_write_swarm(P(writing()), P("swarm"), P(kit.swarm), MAYBE(ITEM(0)), ON));
    TRY(selv_file_write_jagged(P(writing()), P("rows"), JAGGED, P(ITEM(SELV_PARTITIONED)), ON));
    TRY(selv_file_write_numbers(P(writing()), P("step"), N(selv_type, SELV_TYPE_I32), P(ints),
                                N(int64_t, 1)));
    TRY(selv_file_write_text(P(writing()), P("title"), P("kit")));
    TRY(selv_file_read(P(reading()), P("line"), P(kit.twin), P(ITEM(SELV_REPLICATED)), ON));
    TRY(selv_file_read_swarm(P(reading()), P("swarm"), P(kit.swarm), MAYBE(ITEM(0)), ON));
    TRY(selv_file_read_jagged(P(reading()), P("rows"), JAGGED, P(ITEM(SELV_PARTITIONED)), ON));
    TRY(selv_file_read_numbers(P(reading()), P("step"), N(selv_type, SELV_TYPE_I32), P(ints), N(int64_t, 1)));
    TRY(selv_file_read_text(P(reading()), P("title"), P(text), ANY(size_t, sizeof text)));
    TRY(selv_vtk_write(P(path_of("new.vtkhdf")), P((selv_array *[]){P(kit.field)}), N(size_t, 1),
                       MAYBE(&SELV_VTK(.spacing = {real_or_other(1)}, PICKS("value"), .numbered = 1,
                                       .number = N(int64_t, 1))),
                       ON));
    TRY(selv_vtk_write_swarm(P(path_of("new.vtkhdf")), P(kit.swarm), MAYBE(&SELV_VTK(PICKS("id"))), ON));
}

/* In a context of their own, which frees their buffers. */
static void kept_exchanges(void) {
    selv_context *const first = ctx;
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &ctx));
    TRY(selv_array_fill_ghosts(P(kit.field), ON));
    must(selv_context_destroy(ctx));
    ctx = first;
}

static void calls_without_a_status(void) {
    const int odd[] = {-1, INT_MIN, INT_MAX};
    for (size_t n = 0; n < LENGTH(odd); n++) {
        expect(!selv_backend_name(odd[n]) && !selv_context_allocator(ctx, (selv_space)odd[n]));
        expect(*selv_status_name((selv_status)odd[n]) == '(' &&
               *selv_transport_name((selv_transport)odd[n]) == '(');
    }
    expect(*selv_version() && *selv_build_summary());
    expect(!selv_context_allocator(NULL, 0) && !selv_context_stream(NULL) && !selv_stream_native(NULL));
    expect(!selv_value_address(NULL) && !selv_jagged_flat(NULL) && !selv_jagged_offsets(NULL));
    const selv_range none[] = {selv_array_owned(NULL),
                               selv_array_stored(NULL),
                               selv_jagged_rows(NULL),
                               selv_swarm_owned(NULL),
                               selv_plan_core(NULL),
                               selv_plan_rim(NULL),
                               selv_array_grown(NULL, 0),
                               selv_array_boundary(NULL, 0, 1),
                               selv_range_all_ranks(selv_array_owned(NULL)),
                               selv_plan_boundary(NULL),
                               selv_plan_rim_of(NULL, NULL),
                               selv_plan_boundary_of(NULL, NULL)};
    for (size_t n = 0; n < LENGTH(none); n++)
        refused(harmonic(stream, none[n], &(double){0}), SELV_ERR_ARGUMENT, "range");
    expect(!(selv_context_destroy(NULL) | selv_stream_destroy(NULL) | selv_event_destroy(NULL) |
             selv_allocator_destroy(NULL) | selv_array_release(NULL) | selv_jagged_release(NULL) |
             selv_message_free(NULL) | selv_topology_destroy(NULL) | selv_work_destroy(NULL) |
             selv_grid_destroy(NULL) | selv_plan_destroy(NULL) | selv_exchange_destroy(NULL) |
             selv_swarm_destroy(NULL)));
}

/* Any call into MPI would now end the program with an error. */
static int release_after_finalizing(selv_context *survivor) {
    const bool refuses = selv_exchange_run(kit.exchange, kit.stream) == SELV_ERR_STATE &&
                         selv_swarm_migrate(kit.swarm, kit.stream) == SELV_ERR_STATE &&
                         selv_array_broadcast(kit.line, 0, kit.stream) == SELV_ERR_STATE;
    must(selv_context_destroy(survivor));
    kit_close();
    return !refuses;
}

int main(int argc, char **argv) {
    selv_context *survivor = NULL;
    start_mpi(&argc, &argv);
    folder = argv[1];
    sink = fopen("/dev/null", "w");
    test(contexts, "bad arguments for contexts, streams and events are refused");
    test_if(has_pinned(), "it needs managed memory", other_languages,
            "so are those for directives and for memory without a context, and a clean-up ends");
    test(back_ends, "so are those for back ends");
    test_if(strstr(selv_build_summary(), "hwloc: yes"), "no hwloc", topologies,
            "so are those for topologies");
    test(memory, "so are those for memory");
    test_if(ctx_info.managed, "no managed memory", hints, "so are those for hints");
    test(arrays, "so are those for arrays, which stay as they were");
    test(algorithms, "so are those for algorithms");
    test(jagged_arrays, "so are those for jagged arrays");
    test(messages, "so are those for messages");
    test(grids_and_plans, "so are those for grids and plans");
    test(graphs_and_reductions, "so are those for graphs and for reductions over the ranks");
    test(exchanges_and_swarms, "so are those for exchanges and swarms");
    test_if(strstr(selv_build_summary(), "HDF5: yes"), "no HDF5", files, "so are those for files");
    test(kept_exchanges, "so are those for filling ghosts in one call");
    test(calls_without_a_status, "calls without a status give a harmless answer, and NULL may be destroyed");
    fclose(sink);
    must(selv_context_create_mpi(MPI_COMM_WORLD, NULL, &survivor));
    kit_open(survivor);
    must(selv_array_message(kit.twin, &SELV_PART(.member = SELV_MEMBER(cell, rho)), &kit.message));
    done();
    return release_after_finalizing(survivor);
}
