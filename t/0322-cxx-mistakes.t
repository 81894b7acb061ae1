#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

if [ ! -x t/cxx ]; then
    skip "mistakes in a loop do not compile" "there is no C++17 compiler"
    finish
    exit
fi

# compiles LAMBDA ARGUMENTS
compiles() {
    cat >"$scratch/loop.cpp" <<END
#include <selvage.h>
struct early { double t; };
SELV_RECORD(early, SELV_F64(t));
#include <selvage.hpp>
using selv::view;
void step(selv_stream *s, selv::array<double> u, selv::array<early> e, double *x) {
    selv::parallel_for("step", s, u.owned(), SELV_LAMBDA $1, $2);
}
END
    # shellcheck disable=SC2086 # commands with options
    $CXX -std=c++17 -I"$top_srcdir/include" $MPI_FOR_CXX -fsyntax-only "$scratch/loop.cpp" >"$output" 2>&1
}

# mistake WORDS LAMBDA ARGUMENTS
mistake() {
    ! compiles "$2" "$3" && grep -m 1 'error: ' "$output" | grep -q "$1"
    result $? "the first error of $2 says: $1"
}

compiles '(int i, view<double> v, double &sum) { sum += v(i); }' 'u, selv::sum_into(x)'
result $? "a loop without a mistake compiles"
mistake 'does not fit its argument' '(int i, view<float> v) {}' u
mistake 'does not fit its argument' '(int i, double sum) {}' 'selv::sum_into(x)'
mistake 'a view or a reference for each argument' '(int i, int j, view<double> v) {}' 'u, u'
mistake 'takes 1 to 6 indices' '(int i, view<double> v) { v(i, 0, 0, 0, 0, 0, 0) = 1; }' u
mistake 'cannot be auto' '(int i, auto v) {}' u
mistake 'included before' '(int i, view<early> v) { v(i).t = 0; }' e
mistake 'read-only\|const' '(int i, view<const double> v) { v(i) = 0; }' u
finish
