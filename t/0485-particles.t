#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 1 t/particles
everywhere 4 t/particles
finish
