#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# These checks are made on the host, before any back end is asked.
program strict 3 t/belonging
finish
