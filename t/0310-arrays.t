#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 0 t/arrays
export OMP_NUM_THREADS=3 SELV_POOL=off
program cpu 0 t/arrays
finish
