#include "memory/flag_pages.h"

#include "backend/shared.h"
#include "base/host.h"

#include <string.h>

enum { OURS = -1 };

typedef struct selvi_flag_block {
    struct selvi_flag_block *next;
    int owner;
    selv_share_key key;
    size_t bytes;
    char *on_host, *on_device;
} block;

/* With a key it maps another's pages, and otherwise it makes ours. */
static selv_status add_block(selvi_flag_pages *pages, int owner, const selv_share_key *key, size_t bytes) {
    const selvi_device *const device = pages->device;
    block *made = NULL;
    void *start = NULL;
    selv_status status = SELVI_NEW(made, 1);
    if (!status)
        status = key ? selvi_host_map(NULL, key, bytes, &start)
                     : selvi_host_share(NULL, bytes, &start, &made->key);
    if (status) {
        free(made);
        return status;
    }
    *made = (block){pages->all, owner, made->key, bytes, start, NULL};
    if (pages->attaches)
        device->can.flags->attach(device->state, (selv_span){start, bytes}, &made->on_device);
    pages->all = made;
    return SELV_OK;
}

static selvi_flags_address address_in(const block *it, size_t offset) {
    return (selvi_flags_address){(selvi_link_flags *)(void *)(it->on_host + offset),
                                 it->on_device ? (selvi_link_flags *)(void *)(it->on_device + offset) : NULL};
}

static bool find_free_line(selvi_flag_pages *pages) {
    const block *const it = pages->newest;
    for (size_t searched = 0; it && searched < it->bytes; searched += sizeof(selvi_link_flags)) {
        pages->cursor = (pages->cursor + sizeof(selvi_link_flags)) % it->bytes;
        if (!address_in(it, pages->cursor).on_host->holders) return true;
    }
    return false;
}

/* Each block is four times the last, since each holds a file descriptor. */
selv_status selvi_flags_take(selvi_flag_pages *pages, selvi_flags_address *address,
                             selvi_flags_handle *handle) {
    if (!find_free_line(pages)) {
        const selv_status status =
            add_block(pages, OURS, NULL, pages->newest ? 4 * pages->newest->bytes : selvi_page_size());
        if (status) return status;
        pages->newest = pages->all;
        pages->cursor = 0;
    }
    *address = address_in(pages->newest, pages->cursor);
    *handle = (selvi_flags_handle){pages->newest->key, pages->newest->bytes, pages->cursor};
    memset(address->on_host, 0, sizeof *address->on_host);
    address->on_host->holders = 2;
    return SELV_OK;
}

selv_status selvi_flags_map(selvi_flag_pages *pages, int owner, const selvi_flags_handle *handle,
                            selvi_flags_address *address) {
    const block *found = pages->all;
    while (found && (found->owner != owner || found->bytes != handle->bytes)) found = found->next;
    const selv_status status = found ? SELV_OK : add_block(pages, owner, &handle->key, handle->bytes);
    if (!status) *address = address_in(found ? found : pages->all, handle->offset);
    return status;
}

void selvi_flag_pages_finish(selvi_flag_pages *pages) {
    for (block *it = pages->all, *next = NULL; it; it = next) {
        next = it->next;
        if (it->on_device)
            pages->device->can.flags->detach(pages->device->state, (selv_span){it->on_host, it->bytes});
        if (it->owner == OURS)
            selvi_host_unshare(NULL, it->on_host, it->bytes, &it->key);
        else
            selvi_host_unmap(NULL, it->on_host, it->bytes);
        free(it);
    }
}
