#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 3 t/copies
program cpu 1 t/copies
export SELV_CHECK=yes
program cpu 4 t/copies
finish
