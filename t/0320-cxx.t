#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

if [ -x t/cxx ]; then
    everywhere 3 t/cxx_handles "$scratch"
    launch cpu 3 t/cxx_handles leave scope && [ "$(grep '^Selvage profile' "$output" | cut -d ' ' -f 4)" = 3 ]
    result $? "under SELV_PROFILE one rank leaves its scope early, and MPI_Finalize prints one table of all"
    launch cpu 3 t/cxx_handles leave reset && [ "$(grep '^Selvage profile' "$output" | cut -d ' ' -f 4 | sort | xargs)" = '1 2' ]
    result $? "a rank that alone calls reset() prints its own table, and no rank's rows are lost"
    launch strict 0 t/cxx_handles
    result $? "an exception that leaves a loop's body ends the program"
    for backend in $backends; do
        if [ "$backend" = opencl ]; then
            ! launch opencl 0 examples/cxx/heat && grep -q 'diffuse: the kernel has no source for opencl' "$output"
            result $? "opencl: a lambda is refused, with the cause"
        fi
        unless_opencl "kernels and lambdas in C++" "OpenCL compiles only C" || continue
        [ "$backend" = strict+aware ] || program "$backend" 0 t/cxx
        program "$backend" 2 t/cxx_loops
        case $backend in strict+aware | worker) continue ;; esac
        SELV_LAYOUT=aosoa launch "$backend" 2 examples/cxx/heat && [ "$(grep -c '^heat 100.000000$' "$output")" -eq 2 ]
        result $? "$backend on 2: the example keeps its heat"
    done
else
    skip "the headers work from C++" "there is no C++17 compiler"
fi
finish
