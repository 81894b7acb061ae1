#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 3 t/transports
program cpu 3 t/counts
finish
