#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The example back end's thread would make this slow.
backends=$(echo "$backends" | tr ' ' '\n' | grep -vxE 'worker|strict.aware')
everywhere 2 t/soak
finish
