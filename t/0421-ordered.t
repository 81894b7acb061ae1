#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    unless_opencl "exchanges in stream order" "it has no peer transport" || continue
    case $backend in
    strict+aware | worker) ;;
    *) for ranks in 2 3; do program "$backend" $ranks t/ordered; done ;;
    esac
done
finish
