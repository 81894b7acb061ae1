/* Tests of selv_allreduce() that hold with MPI and with NCCL. */
#ifndef T_SUPPORT_SUMS_H
#define T_SUPPORT_SUMS_H

void reduce_each_type(void);
void reduce_reals_with_care(void);
/* Gives how many of its three launches were native. */
long reduce_in_a_graph(void);

#endif
