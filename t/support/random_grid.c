#include "random_grid.h"

/* Cuts a box in two until each rank has a piece, which gives neighbours that no process grid has. */
static void bisect(uint64_t *seed, int axes, selv_box box, selv_box *boxes, int count) {
    if (count == 1) {
        *boxes = box;
        return;
    }
    const int a = (int)draw(seed, 0, axes - 1), below = (int)draw(seed, 1, count - 1);
    selv_box upper = box;
    box.hi[a] = upper.lo[a] = draw(seed, box.lo[a], box.hi[a]);
    bisect(seed, axes, box, boxes, below);
    bisect(seed, axes, upper, boxes + below, count - below);
}

static void draw_process_grid(uint64_t *seed, const random_grid *s, int size, selv_grid_options *options,
                              int64_t splits[AXES][MOST_RANKS]) {
    for (int a = 0, left = size; a < s->axes; a++) {
        int parts = a + 1 == s->axes ? left : (int)draw(seed, 1, left);
        while (left % parts) parts--;
        left /= options->ranks[a] = parts;
        if (draw(seed, 0, 1)) continue;
        int64_t rest = s->extent[a];
        for (int p = 0; p < parts; p++)
            rest -= splits[a][p] = p + 1 == parts ? rest : draw(seed, 0, (rest + 1) / 2);
        options->splits[a] = splits[a];
    }
}

random_grid random_shape(uint64_t *seed) {
    const int long_axis = (int)draw(seed, 0, 5);
    random_grid it = {.axes = draw(seed, 0, 1) ? 3 : (int)draw(seed, 1, 2)};
    for (int a = 0; a < AXES; a++) {
        it.extent[a] = a < it.axes ? draw(seed, 1, a == long_axis ? 70 : 9) : 1;
        it.periodic[a] = a < it.axes && draw(seed, 0, 2);
    }
    return it;
}

random_grid shape_of_trial(uint64_t *seed, uint64_t trial) {
    if (trial % 5 != 4) return random_shape(seed);
    random_grid it = {.axes = 4 + (int)(trial / 5 % 3)};
    const int long_axis = (int)draw(seed, 0, it.axes - 1);
    for (int a = 0; a < AXES; a++) {
        it.extent[a] = a < it.axes ? draw(seed, 1, a == long_axis ? 100 >> (it.axes - 3) : 3) : 1;
        it.periodic[a] = a < it.axes && draw(seed, 0, it.axes);
    }
    return it;
}

int draw_layers(uint64_t *seed, const random_grid *on, int most) {
    const int layers = (int)draw(seed, 0, most);
    return on->axes <= 3 ? layers
           : most < 2    ? layers && !draw(seed, 0, 3)
                         : (layers > 0) + !draw(seed, 0, 4L * on->axes) * (layers > 1);
}

selv_box domain_of(const random_grid *it) {
    selv_box domain = {{0}, {0}};
    memcpy(domain.hi, it->extent, sizeof domain.hi);
    return domain;
}

static selv_box with_all_axes(selv_box box, int axes) {
    for (int a = axes; a < AXES; a++) box.hi[a] = 1;
    return box;
}

/* At most three axes are cut, so that the boxes stay few. */
static bool is_cut(const random_grid *it, int a) {
    return it->axes <= 3 || a % 2 == it->extent[0] % 2;
}

static void create_cart(random_grid *it, const selv_grid_options *options, selv_context *context,
                        MPI_Comm comm, int own) {
    MPI_Comm reversed = MPI_COMM_NULL, cart = MPI_COMM_NULL;
    MPI_Comm_split(comm, 0, -own, &reversed);
    MPI_Cart_create(reversed, it->axes, options->ranks, options->periodic, 0, &cart);
    must(selv_grid_create_cart(context, cart, options, &it->grid));
    MPI_Comm_free(&cart);
    MPI_Comm_free(&reversed);
}

/* From a finer grid, which can leave boxes empty. */
static void create_coarsened(random_grid *it, selv_grid_options options, selv_context *context) {
    selv_grid *fine = NULL;
    for (int a = 0; a < it->axes; a++) {
        options.extent[a] *= 3;
        options.max_box[a] = is_cut(it, a) ? (options.extent[a] + 2) / 3 : 0;
    }
    must(selv_grid_create(context, &options, &fine));
    must(selv_grid_coarsen(fine, &SELV_COARSEN(.factor = {3, 3, 3, 3, 3, 3}, .offset = {1}), &it->grid));
    must(selv_grid_destroy(fine));
}

/* Some of the boxes are left out. */
static void create_listed(uint64_t *seed, random_grid *it, selv_grid_options options, selv_context *context,
                          int size) {
    selv_box boxes[12];
    int owners[LENGTH(boxes)];
    double weights[LENGTH(boxes)];
    const int count = (int)draw(seed, 1, LENGTH(boxes)), dealing = (int)draw(seed, 0, 2);
    bisect(seed, it->axes, domain_of(it), boxes, count);
    for (int n = 0; n < count; n++) {
        owners[n] = (int)draw(seed, 0, size - 1);
        weights[n] = (double)draw(seed, 0, 3);
        if (draw(seed, 0, 3)) boxes[options.box_count++] = boxes[n];
    }
    options.boxes = boxes;
    options.owners = dealing == 0 ? owners : NULL;
    options.weights = dealing == 1 ? weights : NULL;
    must(selv_grid_create(context, &options, &it->grid));
}

static void list_boxes(random_grid *it, selv_context *context) {
    selv_grid_info info = SELV_INIT(selv_grid_info);
    selv_mpi_info mpi = SELV_INIT(selv_mpi_info);
    must(selv_grid_query(it->grid, &info));
    must(selv_context_query_mpi(context, &mpi));
    it->context = context;
    it->many_boxes = info.many_boxes;
    it->own_count = 0;
    for (it->count = 0; it->count < info.box_count; it->count++) {
        must(selv_grid_numbered_box(it->grid, it->count, &it->boxes[it->count]));
        it->boxes[it->count].cells = with_all_axes(it->boxes[it->count].cells, info.axes);
        if (it->boxes[it->count].owner == mpi.rank) it->own[it->own_count++] = it->count;
    }
    expect(it->own_count == info.own_boxes);
}

random_grid chosen_division(const selv_grid_options *options, selv_context *context) {
    random_grid it = {0};
    for (int a = 0; a < AXES; a++) {
        it.axes += options->extent[a] > 0;
        it.extent[a] = options->extent[a] ? options->extent[a] : 1;
        it.periodic[a] = options->periodic[a];
    }
    must(selv_grid_create(context, options, &it.grid));
    list_boxes(&it, context);
    return it;
}

void random_division(uint64_t *seed, random_grid *it, selv_context *context, MPI_Comm comm) {
    enum { OWN_BOX, DEFAULT, CART, RANKS, MAX_BOX = RANKS + 2, COARSENED, LISTED, LAST = LISTED + 1 };
    selv_grid_options options = SELV_INIT(selv_grid_options);
    int64_t splits[AXES][MOST_RANKS];
    selv_box boxes[MOST_RANKS];
    int own = 0, size = 0;
    const int kind = (int)draw(seed, OWN_BOX, LAST);
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    for (int a = 0; a < it->axes; a++) {
        options.extent[a] = it->extent[a];
        options.periodic[a] = it->periodic[a];
        if (kind == MAX_BOX && is_cut(it, a))
            options.max_box[a] = draw(seed, (it->extent[a] + 2) / 3, it->extent[a]);
    }
    if (kind == OWN_BOX) {
        bisect(seed, it->axes, domain_of(it), boxes, size);
        options.box = &boxes[own];
    }
    if (kind >= CART && kind < MAX_BOX) draw_process_grid(seed, it, size, &options, splits);
    if (kind == CART)
        create_cart(it, &options, context, comm, own);
    else if (kind == COARSENED)
        create_coarsened(it, options, context);
    else if (kind >= LISTED)
        create_listed(seed, it, options, context, size);
    else
        must(selv_grid_create(context, &options, &it->grid));
    list_boxes(it, context);
}

/* It tries the cells around the point, from the highest down. */
int box_with(const random_grid *it, const int64_t point[AXES], const int staggered[AXES],
             int64_t local[AXES]) {
    int mask = 0;
    for (int a = 0; a < it->axes; a++) mask |= staggered[a] << a;
    for (int below = 0; below <= mask; below++) {
        int64_t cell[AXES];
        if (below & ~mask) continue;
        for (int a = 0; a < AXES; a++) {
            cell[a] = point[a] - (below >> a & 1);
            while (it->periodic[a] && cell[a] < 0) cell[a] += it->extent[a];
            while (it->periodic[a] && cell[a] >= it->extent[a]) cell[a] -= it->extent[a];
        }
        for (int n = 0; n < it->count; n++) {
            const selv_box *const box = &it->boxes[n].cells;
            bool inside = true;
            for (int a = 0; a < AXES; a++) inside &= (cell[a] >= box->lo[a]) & (cell[a] < box->hi[a]);
            for (int a = 0; inside && local && a < AXES; a++)
                local[a] = cell[a] - box->lo[a] + (below >> a & 1);
            if (inside) return n;
        }
    }
    return -1;
}

bool box_owns(const random_grid *it, int number, const int64_t local[AXES], const int staggered[AXES]) {
    const selv_box *const box = &it->boxes[number].cells;
    int64_t point[AXES], found[AXES];
    bool inner = true;
    for (int a = 0; a < AXES; a++) {
        point[a] = box->lo[a] + local[a];
        if (local[a] < 0 || point[a] >= box->hi[a] + staggered[a]) return false;
        inner &= point[a] < box->hi[a];
    }
    return inner || (box_with(it, point, staggered, found) == number && !memcmp(found, local, sizeof found));
}

size_t cells_of(const selv_box *box) {
    size_t cells = 1;
    for (int a = 0; a < AXES; a++) cells *= (size_t)(box->hi[a] - box->lo[a]);
    return cells;
}

void index_of(const selv_box *box, size_t cell, int64_t index[AXES]) {
    for (int a = 0; a < AXES; a++) {
        index[a] = box->lo[a] + (int64_t)cell % (box->hi[a] - box->lo[a]);
        cell /= (size_t)(box->hi[a] - box->lo[a]);
    }
}

selv_box stored_in(const selv_array *array, int box) {
    selv_array *one = NULL;
    must(selv_array_box((selv_array *)array, box, &one));
    const selv_box stored = with_all_axes(selv_array_stored(one).box, selv_array_stored(one).axes);
    must(selv_array_release(one));
    return stored;
}

void *export_box(selv_array *array, int box, selv_stream *on) {
    const selv_box stored = stored_in(array, box);
    selv_array_info info = SELV_INIT(selv_array_info);
    selv_array *one = NULL;
    must(selv_array_box(array, box, &one));
    must(selv_array_query(one, &info));
    void *const structs = t_calloc(cells_of(&stored), info.record_size);
    must(selv_array_export(one, &stored, structs, on));
    must(selv_array_release(one));
    return structs;
}

void import_box(selv_array *array, int box, const void *structs, selv_stream *on) {
    const selv_box stored = stored_in(array, box);
    selv_array *one = NULL;
    must(selv_array_box(array, box, &one));
    must(selv_array_import(one, &stored, structs, on));
    must(selv_array_release(one));
}
