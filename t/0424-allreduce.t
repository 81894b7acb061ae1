#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

program cpu 1 t/allreduce
everywhere 3 t/allreduce
finish
