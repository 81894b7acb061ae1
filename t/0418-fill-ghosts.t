#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 3 t/fill_ghosts
program cpu 1 t/fill_ghosts
finish
