#include "mpi/window.h"

#include "base/arith.h"

enum {
    MOST_WINDOWS = 256,     /* on a CPU each holds a file descriptor */
    SMALL_WINDOW = 2 << 20, /* may serve any smaller need */
    MOST_WASTE = 4
};

static int by_rank(const void *a, const void *b) {
    return SELVI_ORDER(((const selvi_neighbour *)a)->rank, ((const selvi_neighbour *)b)->rank);
}

selvi_neighbour *selvi_neighbour_of(const selvi_world *world, int rank) {
    return bsearch(&(selvi_neighbour){.rank = rank}, world->neighbours, (size_t)world->node_ranks,
                   sizeof *world->neighbours, by_rank);
}

static selv_status add(selvi_world *world, selvi_deed deed, selvi_window **window) {
    const selvi_device *const device = world->device;
    void *start = NULL;
    selvi_window *made = NULL;
    selv_status status = SELVI_NEW(made, 1);
    if (!status)
        status = deed.owner == world->rank ? device->ops->share(device->state, deed.bytes, &start, &deed.key)
                                           : device->ops->map(device->state, &deed.key, deed.bytes, &start);
    if (status) {
        free(made);
        return status;
    }
    *made = (selvi_window){.next = world->windows, .deed = deed, .start = start};
    *window = world->windows = made;
    return SELV_OK;
}

/* A need that has outgrown an idle window gets twice that, so that slow growth strands little. */
selv_status selvi_window_take(selvi_world *world, size_t bytes, selvi_window **window) {
    selvi_deed next = {.owner = world->rank, .bytes = selvi_round_up(bytes, selvi_page_size())};
    selvi_window *best = NULL;
    for (selvi_window *it = world->windows; it; it = it->next) {
        if (it->deed.owner != world->rank) continue;
        const size_t size = it->deed.bytes;
        next.number++;
        if (it->taken) continue;
        if (size < bytes) next.bytes = SELVI_MAX(next.bytes, 2 * size);
        if (size >= bytes && size <= SELVI_MAX(MOST_WASTE * bytes, SMALL_WINDOW) &&
            (!best || size < best->deed.bytes))
            best = it;
    }
    if (!best && next.number >= MOST_WINDOWS)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "the context has %d shared buffers already", MOST_WINDOWS);
    const selv_status status =
        best ? selvi_pending_follow(world->device, best->pending, NULL) : add(world, next, &best);
    if (status) return status;
    best->taken = true;
    *window = best;
    return SELV_OK;
}

void selvi_window_return(selvi_world *world, selvi_window *window, uint64_t queues) {
    if (!window) return;
    window->taken = false;
    window->pending = selvi_pending_now(world->device, queues);
}

selv_status selvi_window_map(selvi_world *world, const selvi_deed *deed, char **start) {
    selvi_window *window = world->windows;
    while (window && (window->deed.owner != deed->owner || window->deed.number != deed->number))
        window = window->next;
    const selv_status status = window ? SELV_OK : add(world, *deed, &window);
    if (!status) *start = window->start;
    return status;
}

/* Host memory lasts until its last mapping is closed, so the ranks need not wait for each other. */
static void wait_for_importers(const selvi_world *world) {
    if (world->device->ops->flags & SELV_BACKEND_HOST_MEMORY || !selvi_mpi_running()) return;
    for (const selvi_neighbour *it = world->neighbours; it < world->neighbours + world->node_ranks; it++) {
        if (it->linked)
            MPI_Sendrecv(NULL, 0, MPI_BYTE, it->rank, SELVI_TAG_WINDOWS, NULL, 0, MPI_BYTE, it->rank,
                         SELVI_TAG_WINDOWS, world->comm, MPI_STATUS_IGNORE);
    }
}

void selvi_windows_close(selvi_world *world) {
    selvi_device *const device = world->device;
    if (world->windows) selvi_device_synchronize(device);
    for (const selvi_window *it = world->windows; it; it = it->next) {
        if (it->deed.owner != world->rank) device->ops->unmap(device->state, it->start, it->deed.bytes);
    }
    wait_for_importers(world);
    for (selvi_window *it = world->windows, *next = NULL; it; it = next) {
        next = it->next;
        if (it->deed.owner == world->rank)
            device->ops->unshare(device->state, it->start, it->deed.bytes, &it->deed.key);
        free(it);
    }
    world->windows = NULL;
}
