/* The acceptance test of selvage-info. Every function is collective over MPI_COMM_WORLD, and rank 0 prints.
 */
#ifndef SELVAGE_TOOLS_INFO_H
#define SELVAGE_TOOLS_INFO_H

#include <selvage/mpi.h>

#include <stdbool.h>

enum { TEXT_SIZE = 1024 };

/* Creates a context, checks the job, and gives the exit status. `early_failure` is why this rank could not
 * choose its GPU before MPI_Init(), or empty. */
int check_job(char early_failure[TEXT_SIZE]);

/* Counts the ranks that have a text, and gives all ranks that of the lowest. */
int count_texts(char text[TEXT_SIZE]);

/* The ranks that a test of a transport joins: those of a node, or those of all nodes that have one rank on
 * the node. */
typedef struct ring {
    MPI_Comm comm;
    int rank, ranks;
} ring;

typedef struct link_figures {
    double latency, bandwidth; /* in seconds, and in bytes a second each way; those of the slowest rank */
} link_figures;

/* Sends data by one transport, verifies it and times it. With SELV_TRANSPORT_AUTO, that has to be `peer`. All
 * ranks get the same status. After a failure, each rank that knows why says so in `problem`. */
selv_status test_links(selv_context *context, const ring *among, selv_transport transport,
                       link_figures *figures, char problem[TEXT_SIZE]);

#endif
