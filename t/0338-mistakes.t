#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# mistake COMPILER WORDS DECLARATION [ERRORS]: with a body and a caller, it has to give one error with these words, or
# up to ERRORS of which the first has them.
mistake() {
    cat >"$scratch/kernel.c" <<END
#include <selvage.h>
typedef struct { double t; } cell;
typedef struct { double t; } bare;
SELV_RECORD(cell, SELV_F64(t));
$3 {
    SELV_AT2(v, i, j, t) = w * (SELV_AT2(u, i - 1, j, t) + SELV_AT2(u, i + 1, j, t));
}
selv_status step(selv_stream *s, selv_array *a, selv_array *b) { return smooth(s, selv_array_owned(a), a, b, 0.5); }
END
    # shellcheck disable=SC2086 # a command with options
    ! $1 -I"$top_srcdir/include" -fsyntax-only "$scratch/kernel.c" >"$output" 2>&1 &&
        [ "$(grep -c 'error: ' "$output")" -le "${4:-1}" ] && grep -m 1 'error: ' "$output" | grep -q "$2"
    result $? "$language gives a short error: $2"
}

arrays='SELV_IN(cell, u), SELV_OUT(cell, v)'
w='SELV_ARG(double, w)'
for language in C C++; do
    compiler="$CC -std=c11"
    [ $language = C ] || compiler="$CXX -x c++ -std=c++17"
    [ $language = C ] || [ -x t/cxx ] || continue
    mistake "$compiler" 'smooth is not valid: write each parameter with a macro' "SELV_KERNEL_2D(smooth, (i, j), $arrays, double w)"
    mistake "$compiler" 'a comma is missing' "static SELV_KERNEL_2D(smooth, (i, j), $arrays $w)"
    mistake "$compiler" 'no comma after the last' "SELV_KERNEL_2D(smooth, (i, j), $arrays, $w,)"
    mistake "$compiler" 'one index for each of its 3 dimensions' "SELV_KERNEL_3D(smooth, (i, j), $arrays, $w)"
    mistake "$compiler" 'one index for each of its 6 dimensions' "SELV_KERNEL_6D(smooth, (i, j, k, l, m), $arrays, $w)"
    mistake "$compiler" 'at most 6 dimensions' "SELV_KERNEL_7D(smooth, (i, j, k, l, m, n, o), $arrays, $w)"
    mistake "$compiler" 'at most 6 indices' "SELV_KERNEL_1D(other, (i), SELV_OUT(double, v)) { SELV_AT7(v, i, 0, 0, 0, 0, 0, 0, value) = 1; }
        SELV_KERNEL_2D(smooth, (i, j), $arrays, $w)"
    mistake "$compiler" 'put parentheses around' "SELV_KERNEL_2D(smooth, i, j, $arrays, $w)"
    mistake "$compiler" 'has to come before its parameters' "SELV_KERNEL_2D(smooth, $arrays, $w)"
    mistake "$compiler" 'has to come first' "SELV_KERNEL_2D(smooth, (i, j), $arrays, SELV_ARG(w, double))"
    mistake "$compiler" 'has to come first' "SELV_KERNEL_2D(smooth, (i, j), $arrays, $w, SELV_IN(x, float))"
    mistake "$compiler" 'without a star' "SELV_KERNEL_2D(smooth, (i, j), $arrays, $w, SELV_IN(double *, x))"
    mistake "$compiler" 'bare.*SELV_RECORD' "SELV_KERNEL_2D(smooth, (i, j), SELV_IN(bare, u), SELV_OUT(cell, v), $w)"
    mistake "$compiler" 'conflicting types\|overloaded' "SELV_DECLARE_KERNEL(smooth, $arrays, SELV_ARG(float, w)); SELV_KERNEL_2D(smooth, (i, j), $arrays, $w)" 4
    mistake "$compiler" 'read-only\|const' "SELV_KERNEL_2D(smooth, (i, j), SELV_IN(cell, u), SELV_IN(cell, v), $w)"
done
finish
