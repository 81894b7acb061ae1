#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# Each trial has a new context, which need not explore the machine.
export HWLOC_SYNTHETIC=pu:2

# Between them these reach the three transports, and memory with and without pools.
for backend in $backends; do
    unless_opencl "the sweep of faults" "t/0465-opencl.t sweeps the driver's calls" || continue
    case $backend in
    cpu) export SELV_POOL=no SELV_CHECK=yes ;;
    strict) export SELV_POOL=yes SELV_CHECK=no ;;
    strict+aware) export SELV_POOL=yes SELV_CHECK=no ;;
    *) continue ;;
    esac
    program "$backend" 3 t/sweep "$scratch"
done
finish
