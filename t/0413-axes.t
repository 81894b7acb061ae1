#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    [ "$backend" != strict+aware ] || continue
    program "$backend" 1 t/axes
    program "$backend" 3 t/axes
done

SELV_TEST_WRAPPER=
export OMP_NUM_THREADS=3
program cpu 1 t/axes
finish
