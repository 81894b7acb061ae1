#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# Writes a record for each line "TYPE ENTRY" of the input. An array of the type is listed too.
records() {
    cat <<'END'
#include <selvage.h>
typedef enum { RED, GREEN } colour;
typedef enum { DOWN = -1, UP = 1 } direction;
typedef signed char signed_char;
typedef unsigned long long unsigned_long_long;
END
    while read -r type entry; do
        echo "typedef struct { $type one, many[2][3]; } ${type}_as_$entry;"
        echo "SELV_RECORD(${type}_as_$entry, SELV_$entry(one), SELV_$entry(many));"
    done
}

{
    for bits in 8 16 32 64; do printf '%s\n' "int${bits}_t I$bits" "uint${bits}_t U$bits"; done
    printf '%s\n' "char I8" "char U8" "colour I32" "colour U32" "direction I32" "direction U32" "unsigned_long_long U64"
} | records >"$scratch/right.c"
{
    for bits in 8 16 32 64; do printf '%s\n' "int${bits}_t U$bits" "uint${bits}_t I$bits"; done
    printf '%s\n' "signed_char U8" "unsigned I32" "unsigned_long_long I64"
} >"$scratch/wrong"
records <"$scratch/wrong" >"$scratch/wrong.c"

# try LANGUAGE COMPILER...
try() {
    language=$1
    shift
    "$@" -I"$top_srcdir/include" -c -o "$scratch/right.o" -Wall -Werror "$scratch/right.c" >"$output" 2>&1
    result $? "$language: the right signedness compiles, and an enum or a plain char takes either"

    # Without this, Clang would stop after 20 errors.
    ! "$@" -dM -E /dev/null | grep -q __clang__ || set -- "$@" -ferror-limit=0
    ! "$@" -I"$top_srcdir/include" -fsyntax-only "$scratch/wrong.c" >"$output" 2>&1
    status=$?
    while read -r type entry; do
        for member in one many; do
            grep -q "${type}_as_$entry\.$member differs from .* in signedness" "$output" || status=1
        done
    done <"$scratch/wrong"
    result $status "$language: each member of the wrong signedness is an error that names it"
}

# shellcheck disable=SC2086 # the compilers may have options
try C $CC -x c -std=c11
if [ -x t/cxx ]; then
    # shellcheck disable=SC2086
    try C++ $CXX -x c++ -std=c++17
else
    skip "C++: a wrong signedness does not compile" "there is no C++17 compiler"
fi
finish
