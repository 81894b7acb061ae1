#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    case $backend in cpu | strict*) program "$backend" 2 t/limits ;; esac
done

unset OMP_NUM_THREADS OMP_PROC_BIND
cpus=$(nproc)
if ! grep -q 'OpenMP: yes' config.h || [ "$cpus" -lt 2 ] || [ "$cpus" -gt 64 ]; then
    skip "the ranks of a node share its CPUs" "needs OpenMP, and 2 to 64 CPUs"
    finish
    exit
fi
export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
program cpu 1 t/limits "$cpus" mpi "a rank that is alone on its node has a thread for each CPU"
program cpu 2 t/limits $((cpus / 2)) mpi "two unbound ranks have half of them each"
program cpu 3 t/limits $((cpus < 3 ? 1 : cpus / 3)) mpi "three have a third each, and at least one"
program cpu 1 env OMP_PROC_BIND=true t/limits "$cpus" mpi "OMP_PROC_BIND does not hide a rank's other CPUs"
program cpu 2 env OMP_NUM_THREADS="$cpus" t/limits "$cpus" mpi "OMP_NUM_THREADS overrides the share"
program cpu 0 env MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 t/limits $((cpus / 2)) alone "a context without MPI goes by the launcher's count"
finish
