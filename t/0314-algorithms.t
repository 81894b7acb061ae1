#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 0 t/algorithms
export OMP_NUM_THREADS=3
program cpu 0 t/algorithms
finish
