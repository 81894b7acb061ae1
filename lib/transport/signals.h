/*
 * The ready signals of a channel that repeats, as flags in shared memory. Either the stream raises and awaits
 * them, or the host does, and the two ends of a link need not do alike.
 *
 * A link has a flag for even rounds and one for odd rounds, which the receiver clears. A sender can be one
 * round ahead but not two, since it awaits a signal itself in every round. So no signal is lost, and a graph
 * can await the same value each time.
 *
 * A rank that sends no more says why, and how many rounds can be trusted, and then releases the flags for
 * good.
 */
#ifndef SELVI_TRANSPORT_SIGNALS_H
#define SELVI_TRANSPORT_SIGNALS_H

#include "backend/watchdog.h"
#include "transport/transport.h"

typedef struct selvi_signal_link {
    int rank;
    selvi_flags_address flags[SELVI_DIRECTIONS]; /* the neighbour's, and ours */
} selvi_signal_link;

/* All zero has no links, and all calls then do nothing. */
typedef struct selvi_signals {
    selvi_watchdog watchdog;
    selvi_channel *channel;
    SELVI_LIST(selvi_signal_link) links;
    selvi_flag **on_device;  /* for each direction, parity and link; NULL if the host signals */
    uint64_t sent;           /* the rounds whose signals have been raised or queued */
    _Atomic uint64_t queued; /* the rounds that have ended */
    atomic_bool stopped;
    selvi_stall stall; /* the watchdog's */
} selvi_signals;

/* Takes over this rank's hold on the two lines, even if it fails. */
selv_status selvi_signals_add(selvi_signals *signals, selvi_signal_link link);

/* Once all links are added. It leaves the flags to the stream if that can use them all. */
selv_status selvi_signals_open(selvi_signals *signals, selvi_channel *channel);

/* The rest are as the operations of a transport. */
void selvi_signals_begin(selvi_signals *signals);
selv_status selvi_signals_acquire(selvi_signals *signals, selv_stream *stream);
selv_status selvi_signals_packed(selvi_signals *signals, selv_stream *stream);
selv_status selvi_signals_send(selvi_signals *signals, bool wait, bool *all);
selv_status selvi_signals_test(selvi_signals *signals, int direction, int *awaited);
selv_status selvi_signals_check(const selvi_signals *signals);
selv_status selvi_signals_finish(selvi_signals *signals, selv_stream *stream);
void selvi_signals_end(selvi_signals *signals, selv_stream *stream);
void selvi_signals_release(selvi_signals *signals);
void selvi_signals_abort(selvi_signals *signals);
void selvi_signals_close(selvi_signals *signals);

#endif
