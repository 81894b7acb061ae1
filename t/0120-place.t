#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

export HWLOC_XMLFILE="$top_srcdir/t/fixtures/two-sockets.xml"
program cpu 0 t/place
finish
