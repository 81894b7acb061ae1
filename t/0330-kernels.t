#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 0 t/loops
everywhere 0 t/kernels

SELV_TEST_WRAPPER=
launch cpu 0 t/kernels
alone=$(grep '^# bits' "$output")
export OMP_NUM_THREADS=3
program cpu 0 t/kernels
[ -n "$alone" ] && grep -qxF "$alone" "$output"
result $? "a sum has the same bits on one thread and on three"
finish
