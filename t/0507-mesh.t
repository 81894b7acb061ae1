#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The program compares its product with a serial one. With size 1, most ranks have no node.
for backend in $backends; do
    [ "$backend" != worker ] || continue
    for run in 50:1 50:2 50:3 50:8 1:8; do
        launch "$backend" "${run#*:}" examples/mpi/mesh --size "${run%:*}" && grep -q '^norm [0-9.]*[1-9]' "$output" &&
            grep -q '^the product equals the serial one' "$output"
        result $? "$backend on ${run#*:}: the product on a mesh of size ${run%:*} equals the serial one"
    done
done
finish
