/* Verifies and times the faces of a lattice of four axes and of a phase space of six, and a stencil on that.
 */
#include "axes.h"
#include "halo_ways.h"

static bool has_links(const subject *it) {
    return about(it->field).axes == DIRECTIONS;
}

static void paint(const subject *it, selv_range range) {
    check((has_links(it) ? paint_links : paint_phase_space)(it->task->stream, range, it->field));
}

static int64_t wrong_faces(const subject *it) {
    int64_t wrong = 0;
    check((has_links(it) ? audit_links : audit_phase_space)(it->task->stream, selv_array_stored(it->field),
                                                            it->field, &wrong));
    return wrong;
}

static void smooth(const subject *it) {
    check(smooth_phase_space(it->task->stream, selv_array_owned(it->field), it->field, it->result));
}

static int64_t wrong_smoothed(const subject *it) {
    int64_t wrong = 0;
    check(audit_smoothed_phase_space(it->task->stream, selv_array_owned(it->result), it->result, &wrong));
    return wrong;
}

#ifdef BENCH_WITH_GPU
static void fill_by_hand(const subject *it, int words_a_thread) {
    const selv_array_info info = about(it->field);
    const faces which = info.axes == DIRECTIONS ? (info.layout == SELV_AOS ? AOS_LINKS : SOA_LINKS)
                        : info.ghost[0]         ? LOWER_FLOATS
                                                : UPPER_FLOATS;
    const int64_t width = (int64_t)(info.bytes / info.record_size);
    gpu_fill_faces(selv_stream_native(it->task->stream), which, info.data, width, words_a_thread);
}

static void fill_by_word(const subject *it) {
    fill_by_hand(it, 1);
}

static void fill_by_four(const subject *it) {
    fill_by_hand(it, 4);
}

static void smooth_by_cell(const subject *it) {
    gpu_smooth_phase_space(selv_stream_native(it->task->stream), about(it->result).data,
                           about(it->field).data, 1);
}

static void smooth_by_column(const subject *it) {
    gpu_smooth_phase_space(selv_stream_native(it->task->stream), about(it->result).data,
                           about(it->field).data, 4);
}
#endif

static const way halos[] = {{"selvage", run_exchange, wrong_faces, false},
#ifdef BENCH_WITH_GPU
                            {"plain-word", fill_by_word, wrong_faces, true},
                            {"plain-four", fill_by_four, wrong_faces, true},
#endif
                            {0}};

static const way stencils[] = {{"selvage", smooth, wrong_smoothed, false},
#ifdef BENCH_WITH_GPU
                               {"plain-cell", smooth_by_cell, wrong_smoothed, true},
                               {"plain-column", smooth_by_column, wrong_smoothed, true},
#endif
                               {0}};

static void time_case(const problem *task, const char *kind, int axes, const selv_array_options *options,
                      const way *ways, long repeats, bool tsv) {
    /* The sizes for a GPU would take a CPU minutes. */
    const int64_t side = (axes == DIRECTIONS ? LATTICE_SIDE : PHASE_SIDE) / (task->gpu ? 1 : 4);
    selv_grid_options lattice = SELV_INIT(selv_grid_options);
    selv_halo_options halo = SELV_HALO(.sides = SELV_SIDES_FACES);
    subject it = {task, side, .paint = paint};
    selv_grid *grid = NULL;
    selv_plan *plan = NULL;
    for (int a = 0; a < axes; a++) {
        lattice.extent[a] = side;
        lattice.periodic[a] = 1;
        halo.width[a] = options->ghost[a];
    }
    check(selv_grid_create(task->context, &lattice, &grid));
    check(selv_grid_array_create(grid, options, &it.field));
    check(selv_plan_create_halo(grid, &halo, &plan));
    if (ways == halos)
        check(selv_exchange_create(plan, &it.field, 1, NULL, &it.exchange));
    else
        check(selv_array_clone(it.field, NULL, &it.result));
    race_ways(&it, kind, axes, ways, repeats, tsv);
    release_subject(&it);
    check(selv_plan_destroy(plan));
    check(selv_grid_destroy(grid));
}

void time_axes(const problem *task, long repeats, bool tsv) {
    enum { WIDE = PHASE_GHOSTS };
    for (int layout = SELV_AOS; layout <= SELV_SOA; layout++)
        time_case(task, layout_names[layout], DIRECTIONS,
                  &SELV_ARRAY(.record = &links_record, .layout = (selv_layout)layout, .ghost = {1, 1, 1, 1}),
                  halos, repeats, tsv);
    time_case(task, "lower", 6, &SELV_ARRAY(.record = &selv_f32_record, .ghost = {WIDE, WIDE, WIDE}), halos,
              repeats, tsv);
    time_case(task, "upper", 6, &SELV_ARRAY(.record = &selv_f32_record, .ghost = {0, 0, 0, WIDE, WIDE, WIDE}),
              halos, repeats, tsv);
    time_case(task, "stencil", 6, &SELV_ARRAY(.record = &selv_f32_record, .ghost = {1, 1, 1, 1, 1, 1}),
              stencils, repeats, tsv);
}
