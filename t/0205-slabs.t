#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The source is the test's own, so one back end stands for all.
program cpu 0 t/slabs
finish
