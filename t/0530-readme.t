#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

awk -v folder="$scratch" -f "$top_srcdir/t/support/readme.awk" "$top_srcdir/README.md"
# shellcheck disable=SC2086 # lists of options
./libtool --tag=CC --mode=link $CC $LINK_FLAGS -no-install -std=c11 -Wall -I"$top_srcdir/include" $MPI_CPPFLAGS "$scratch"/*.c \
    libselvage.la $MPI_LIBS -o "$scratch/heat" >"$output" 2>&1
result $? "the README's program builds"

# A cosine of period 4 along each of two axes loses 2 w + 2 w of itself in a step: 0.6^10 is left of it.
for backend in cpu strict; do
    launch $backend 3 "$scratch/heat" && grep -q '^0.006047$' "$output"
    result $? "$backend on 3: the README's program gives the exact decay"
done
finish
