#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    [ "$backend" != strict+aware ] || continue
    program "$backend" 1 t/reductions
    [ "$backend" != cpu ] || alone=$(grep '^# bits' "$output")
    program "$backend" 3 t/reductions
    program "$backend" 2 t/teams
done

SELV_TEST_WRAPPER=
export OMP_NUM_THREADS=3
program cpu 1 t/teams
program strict 1 t/teams
program cpu 1 t/reductions
if [ -n "${alone:-}" ]; then
    grep -qxF "$alone" "$output"
    result $? "an array of sums has the same bits on one thread and on three"
fi
finish
