#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 1 t/indices
everywhere 4 t/indices
finish
