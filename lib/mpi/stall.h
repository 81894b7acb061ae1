/*
 * Finds out that a rank waits for a message that can never come, because its sender is in a collective call
 * that this rank has not made. Nothing is sent until a wait has lasted a second. The rank then asks the one
 * that it waits for, which answers only from within an agreement that needs the asker, or once it has left
 * the context, and only if it has not begun that round.
 */
#ifndef SELVI_MPI_STALL_H
#define SELVI_MPI_STALL_H

#include "mpi/world.h"

/* One wait. Set `tag` to that of an exchange, or to SELVI_NO_EXCHANGE for a send or a receive, and zero the
 * rest. */
typedef struct selvi_stall {
    int tag;
    unsigned polls, turns;
    double start;
    double deadline;
    uint64_t query; /* 0 until one has been sent */
} selvi_stall;

enum { SELVI_NO_EXCHANGE = -1 };

/* For each turn of a loop that waits for a rank. Says whether that rank has answered. */
bool selvi_stall_is_deadlock(selvi_world *world, selvi_stall *stall, int awaited);

/* For each turn of an agreement's loop. */
void selvi_stall_answer(selvi_world *world);

/* The same for a rank that will never send on `comm` again, given the world's last `rounds`. Says whether it
 * was asked. */
bool selvi_stall_answer_when_gone(MPI_Comm comm, const uint32_t *rounds);

#endif
