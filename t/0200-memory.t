#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 0 t/memory
everywhere 0 t/pool_random
everywhere 2 t/memory_mpi
finish
