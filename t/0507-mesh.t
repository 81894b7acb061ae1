#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The program compares its product with a serial one. With size 1, most ranks have no node.
for backend in $backends; do
    case $backend in
    worker) runs= ;;
    strict+aware) runs=50:3 ;; # On one node its exchanges take the same transport as those of strict.
    *) runs='50:1 50:2 50:3 50:8 1:8' ;;
    esac
    for run in $runs; do
        launch "$backend" "${run#*:}" examples/mpi/mesh --size "${run%:*}" && grep -q '^norm [0-9.]*[1-9]' "$output" &&
            grep -q '^the product equals the serial one' "$output"
        result $? "$backend on ${run#*:}: the product on a mesh of size ${run%:*} equals the serial one"
    done
done
finish
