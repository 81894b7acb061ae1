#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The ranks find these out by MPI alone, and each takes a while, so one back end stands for all.
program cpu 3 t/deadlocks
program cpu 2 t/departed
finish
