#include "base/options.h"
#include "base/settings.h"
#include "transport/transport.h"

const selvi_transport *const selvi_transports[SELVI_TRANSPORTS] = {
    &selvi_self_transport, &selvi_nccl_transport, &selvi_peer_transport, &selvi_staged_transport,
    &selvi_direct_transport};

static const char *const names[] = {"auto", "self", "direct", "staged", "peer", "nccl"};

const char *selv_transport_name(selv_transport transport) {
    return (size_t)transport < SELVI_LENGTH(names) ? names[transport] : "(not a transport)";
}

/* `direct` serves the host memory that `staged` leaves, and `staged` the ranks that cannot map each other. */
static selvi_transport_choice choice_of(bool peer, bool staged) {
    return (selvi_transport_choice){.allowed = 1U << SELV_TRANSPORT_SELF | 1U << SELV_TRANSPORT_DIRECT |
                                               1U << SELV_TRANSPORT_STAGED |
                                               (unsigned)peer << SELV_TRANSPORT_PEER,
                                    .stages = staged,
                                    .splits = staged};
}

selv_status selvi_transport_choose(const selvi_world *world, selv_transport option,
                                   selvi_transport_choice *choice) {
    const char *const source = option ? "options->transport" : "SELV_TRANSPORT";
    int forced = (int)option;
    const selv_status status = option ? selvi_check_range(source, option, SELVI_LENGTH(names) - 1)
                                      : selvi_setting_word(source, names, SELVI_LENGTH(names), &forced);
    if (status) return status;
    *choice = choice_of(!forced || forced == SELV_TRANSPORT_PEER,
                        forced == SELV_TRANSPORT_STAGED || !world->gpu_aware);
    choice->forced = (selv_transport)forced;
    if (forced == SELV_TRANSPORT_DIRECT) choice->allowed &= ~(1U << SELV_TRANSPORT_STAGED);
    if (forced == SELV_TRANSPORT_NCCL) choice->allowed |= 1U << SELV_TRANSPORT_NCCL;
    selvi_append(choice->reason, sizeof choice->reason, forced ? "%s forces it" : "%s",
                 forced ? source : world->gpu_aware_reason);
    if (forced != SELV_TRANSPORT_DIRECT || world->gpu_aware) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "%s forces direct, but %s", source, world->gpu_aware_reason);
}

selv_status selvi_transport_choose_for_any_rank(const selvi_world *world, selv_transport option,
                                                selvi_transport_choice *choice) {
    const selv_status status = selvi_transport_choose(world, option, choice);
    if (!status && choice->forced == SELV_TRANSPORT_NCCL) *choice = choice_of(true, !world->gpu_aware);
    if (!status && !option) choice->forced = SELV_TRANSPORT_AUTO;
    return status;
}

static const selvi_transport *forced_transport(const selvi_transport_choice *choice) {
    for (size_t n = 0; n < SELVI_TRANSPORTS; n++) {
        if (selvi_transports[n]->id == choice->forced) return selvi_transports[n];
    }
    return NULL;
}

bool selvi_choice_needs_preparing(const selvi_transport_choice *choice) {
    return forced_transport(choice) && forced_transport(choice)->prepare;
}

selv_status selvi_transport_prepare(selvi_world *world, const selvi_transport_choice *choice) {
    return selvi_choice_needs_preparing(choice) ? forced_transport(choice)->prepare(world) : SELV_OK;
}

selv_status selvi_transport_choose_for_mpi(const selvi_world *world, selvi_transport_choice *choice) {
    const selv_status status = selvi_transport_choose_for_any_rank(world, SELV_TRANSPORT_AUTO, choice);
    if (!status) choice->allowed &= ~(1U << SELV_TRANSPORT_PEER | 1U << SELV_TRANSPORT_SELF);
    return status;
}

selv_status selvi_transport_candidates(const selvi_world *world,
                                       selvi_transport_choice candidates[SELVI_MOST_CANDIDATES],
                                       size_t *count) {
    int any_device = !selvi_host_reaches(&world->context->device, SELV_SPACE_DEVICE);
    const selv_status status =
        SELVI_MPI(MPI_Allreduce, MPI_IN_PLACE, &any_device, 1, MPI_INT, MPI_MAX, world->comm);
    *count = 0;
    for (int peer = 0; peer < 2; peer++) {
        if (world->gpu_aware) candidates[(*count)++] = choice_of(peer, false);
        if (!world->gpu_aware || any_device) candidates[(*count)++] = choice_of(peer, true);
    }
    for (size_t n = 0; n < *count; n++) candidates[n].tuned = true;
    return status;
}

void selvi_transport_set_describe(selvi_transport_set set, char *text, size_t size) {
    const char *separator = "";
    for (size_t n = 0; n < SELVI_TRANSPORTS; n++) {
        if (!(set >> selvi_transports[n]->id & 1)) continue;
        selvi_append(text, size, "%s%s", separator, names[selvi_transports[n]->id]);
        separator = " and ";
    }
}
