#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

program cpu 1 t/renewal
everywhere 3 t/renewal
finish
