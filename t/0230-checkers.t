#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The library is the plain build; only the program has a checker.
SELV_TEST_WRAPPER=

# finds CHECKER WORDS COMMAND...
finds() {
    checker=$1 words=$2
    shift 2
    launch cpu 0 "$@" none
    result $? "$checker: a correct use of pooled blocks is clean"
    for mistake in overrun stale; do
        ! launch cpu 0 "$@" $mistake && grep -q "$words" "$output"
        result $? "$checker: a mistake with a pooled block is found ($mistake)"
    done
}

# shellcheck disable=SC2086 # CC may have options
if ./libtool --tag=CC --mode=link $CC -no-install -fsanitize=address -I"$top_srcdir/include" "$top_srcdir/t/misstep.c" \
    libselvage.la -o "$scratch/misstep" >"$output" 2>&1; then
    finds ASan use-after-poison "$scratch/misstep"
else
    skip "ASan sees pooled blocks" "the compiler has no ASan"
fi

if grep -q 'define HAVE_VALGRIND_MEMCHECK_H' config.h && valgrind -q t/misstep --version >/dev/null 2>&1; then
    finds Valgrind "Invalid write" valgrind -q --error-exitcode=9 t/misstep
else
    skip "Valgrind sees pooled blocks" "there is no Valgrind that can run this build"
fi

launch cpu 0 t/misstep leak && [ ! -s "$output" ]
result $? "the library prints nothing unless asked"
export SELV_REPORT_LEAKS=yes
launch cpu 0 t/misstep leak && grep -q '256 bytes in 1 block: forgotten' "$output" && launch cpu 0 t/misstep && [ ! -s "$output" ]
result $? "SELV_REPORT_LEAKS names the blocks that were never freed"
finish
