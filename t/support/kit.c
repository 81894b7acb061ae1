#include "kit.h"

objects kit, made;

static void open_arrays(void) {
    cell *const cells = cells_from(1, KIT_CELLS);
    int64_t order[KIT_CELLS];
    for (int n = 0; n < KIT_CELLS; n++) order[n] = (n + rank) % ranks;
    selv_array_options line = SELV_ARRAY(.record = &cell_record, .extent = {KIT_CELLS}, .structs = cells);
    must(selv_array_create(kit.context, &line, &kit.line));
    must(selv_jagged_create(kit.context, &SELV_ROWS(.count = 4, .each = KIT_CELLS / 4), &line, &kit.jagged));
    line.layout = SELV_AOS;
    must(selv_array_create(kit.context, &line, &kit.twin));
    must(selv_array_create(kit.context,
                           &SELV_ARRAY(.record = &selv_i64_record, .extent = {KIT_CELLS}, .structs = order),
                           &kit.order));
    must(selv_value_create(kit.context, &SELV_ARRAY(.record = &cell_record), &kit.value));
    must(selv_grid_array_create(
        kit.grid, &SELV_ARRAY(.record = &selv_f64_record, .ghost = {1, 1, 1}, .fill = &(double){rank + 1}),
        &kit.field));
    free(cells);
}

void kit_open(selv_context *context) {
    made = (objects){.message = SELV_INIT(selv_message)};
    kit = (objects){context, .message = SELV_INIT(selv_message)};
    must(selv_stream_create(context, &kit.stream));
    must(selv_event_create(context, &kit.event));
    must(
        selv_allocator_create(context, &SELV_ALLOCATOR(.space = pinned_or(SELV_SPACE_HOST)), &kit.allocator));
    must(selv_allocator_create(context, &SELV_ALLOCATOR(.kind = SELV_ALLOCATOR_ARENA, .limit = KIT_BLOCK),
                               &kit.arena));
    must(selv_alloc(kit.allocator, KIT_BLOCK, NULL, NULL, &kit.block));
    must(selv_grid_create(context,
                          &SELV_GRID(.extent = {KIT_SIDE, KIT_SIDE, (int64_t)KIT_SIDE * ranks},
                                     .periodic = {1, 1, 1}, .ranks = {1, 1}),
                          &kit.grid));
    open_arrays();
    must(selv_plan_create_halo(kit.grid, &SELV_HALO(.width = {1, 1, 1}), &kit.plan));
    must(selv_plan_create_owners(context,
                                 &SELV_OWNERS(.ghost_count = 1, .ranks = (int[]){(rank + 1) % ranks},
                                              .indices = (int64_t[]){0}, .first = 3),
                                 &kit.lists));
    must(selv_exchange_create(kit.plan, &kit.field, 1, NULL, &kit.exchange));
    must(selv_swarm_create(context, &kit.line, 1,
                           &SELV_SWARM(.grid = kit.grid, .position = SELV_MEMBER(cell, u)), &kit.swarm));
}

/* A test may have left the exchange in flight. */
static void destroy(objects *all) {
    selv_array *const arrays[] = {all->line, all->twin, all->order, all->value, all->field};
    must(selv_file_discard(all->file));
    must(selv_graph_destroy(all->graph));
    if (selv_exchange_destroy(all->exchange)) {
        selv_exchange_end(all->exchange, kit.stream);
        must(selv_exchange_destroy(all->exchange));
    }
    must(selv_message_free(&all->message));
    must(selv_mpi_buffer_close(&all->buffer, kit.stream));
    must(selv_swarm_destroy(all->swarm));
    must(selv_plan_destroy(all->plan));
    must(selv_plan_destroy(all->lists));
    must(selv_grid_destroy(all->grid));
    must(selv_jagged_release(all->jagged));
    for (size_t n = 0; n < LENGTH(arrays); n++) must(selv_array_release(arrays[n]));
    must(selv_allocator_destroy(all->allocator));
    must(selv_allocator_destroy(all->arena));
    must(selv_event_destroy(all->event));
    must(selv_stream_destroy(all->stream));
    must(selv_topology_destroy(all->topology));
    must(selv_work_destroy(all->work));
}

void kit_close(void) {
    destroy(&made);
    must(selv_context_destroy(made.context));
    destroy(&kit);
}

selv_status kit_write(const char *path) {
    const selv_item_options same = SELV_ITEM(.distribution = SELV_REPLICATED),
                            part = SELV_ITEM(.distribution = SELV_PARTITIONED);
    selv_file *file = NULL;
    const selv_status status = selv_file_create(kit.context, path, &file);
    if (status) return status;
    selv_file_write(file, "field", kit.field, NULL, kit.stream);
    selv_file_write(file, "line", kit.twin, &same, kit.stream);
    selv_file_write_swarm(file, "swarm", kit.swarm, NULL, kit.stream);
    selv_file_write_jagged(file, "rows", kit.jagged, &part, kit.stream);
    selv_file_write_numbers(file, "step", SELV_TYPE_I32, &(int){7}, 1);
    selv_file_write_text(file, "title", "kit");
    return selv_file_close(file);
}

static bool has_its_cells(const selv_array *array) {
    cell cells[KIT_CELLS];
    bool same = length_of(array) == KIT_CELLS;
    if (same) must(selv_array_export(array, NULL, cells, kit.stream));
    for (int n = 0; same && n < KIT_CELLS; n++) same = is_cell(&cells[n], n + 1);
    return same;
}

bool kit_is_intact(void) {
    double owned[KIT_SIDE * KIT_SIDE * KIT_SIDE];
    must(selv_mpi_buffer_close(&made.buffer, kit.stream));
    bool same =
        has_its_cells(kit.line) && has_its_cells(kit.twin) && has_its_cells(selv_jagged_flat(kit.jagged));
    must(selv_array_export(kit.field, NULL, owned, kit.stream));
    for (size_t n = 0; n < LENGTH(owned); n++) same &= owned[n] == rank + 1;
    return same;
}
