#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

if [ -x t/cxx ]; then
    everywhere 0 t/cxx
else
    skip "the headers work from C++" "there is no C++17 compiler"
fi
finish
