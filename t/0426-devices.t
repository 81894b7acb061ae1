#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

program cpu 1 t/vendors
program strict+aware 2 t/devices
program strict 4 t/mappings
program strict 2 t/finalize
finish
