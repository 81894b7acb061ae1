#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

if [ -x t/cxx ]; then
    everywhere 0 t/cxx
    everywhere 2 t/cxx_loops
    everywhere 3 t/cxx_handles "$scratch"
    launch strict 0 t/cxx_handles
    result $? "an exception that leaves a loop's body ends the program"
    for backend in $backends; do
        case $backend in strict+aware | worker) continue ;; esac
        SELV_LAYOUT=aosoa launch "$backend" 2 examples/cxx/heat && [ "$(grep -c '^heat 100.000000$' "$output")" -eq 2 ]
        result $? "$backend on 2: the example keeps its heat"
    done
else
    skip "the headers work from C++" "there is no C++17 compiler"
fi
finish
