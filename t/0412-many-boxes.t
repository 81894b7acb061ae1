#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    [ "$backend" != strict+aware ] || continue
    program "$backend" 1 t/box_ranges
    program "$backend" 3 t/box_ranges
    program "$backend" 3 t/box_arrays
done
finish
