#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 1 t/adopt
everywhere 4 t/adopt
finish
