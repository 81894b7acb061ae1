#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 1 t/graphs
everywhere 3 t/graphs
finish
