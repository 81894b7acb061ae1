#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    case $backend in strict+aware | worker) continue ;; esac
    mkdir "$scratch/$backend"
    program "$backend" 3 t/file_refusals "$scratch/$backend"
done
needs_hdf5 "restarts"

# Files never pass device memory to MPI, so the two modes of strict are the same.
for backend in $backends; do
    [ "$backend" = strict+aware ] || program "$backend" 3 t/restart "$scratch"
done
program cpu 1 t/restart "$scratch"
program cpu 5 t/restart "$scratch"
case $backends in *cpu*) program cpu 2 t/restart "$scratch" large ;; esac
finish
