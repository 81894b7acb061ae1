#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# Each block of code becomes a file. Paragraphs that start a definition stay outside the function that holds the others.
awk -v folder="$scratch" '
/^```(c|cpp|fortran)$/ {
    kind = substr($0, 4); outside = inside = ""; fresh = 1
    name = FILENAME; sub(/.*\//, "", name)
    file = folder "/" name "-" FNR "." (kind == "fortran" ? "f90" : kind)
    next
}
/^```$/ && kind == "fortran" {
    print "use mpi\nuse selvage\nimplicit none\ninteger :: first(2), last(2), i, j, nx, ny\nreal, allocatable, target :: u(:, :)" >file
    print "integer, allocatable :: firsts(:, :), lasts(:, :)\nreal(8), pointer :: p(:, :)\nreal(8) peak" >file
    print "type(selv_stream) stream\ntype(selv_swarm) swarm" >file
    print "type(selv_context) context\ntype(selv_grid) grid\ntype(selv_array) array\ntype(selv_plan) plan" >file
    print "type(selv_exchange) halo\n" inside "end" >file
}
/^```$/ && kind ~ /^c/ {
    if (outside ~ /SELV_RECORD/) print "#define OWN_RECORDS" >file
    print "#include \"docs." (kind == "c" ? "h" : "hpp") "\"\n" outside "void fragment(void) {\n" inside "}" >file
}
/^```$/ && kind { close(file); kind = "" }
kind {
    if (fresh && /^\/\*.*\*\/$/) next
    if (fresh) defining = /^(#include|typedef|struct [a-z]* \{|SELV_INLINE|(static )?SELV_(TEAM_)?KERNEL|SELV_GPU_KERNEL)/
    fresh = $0 == ""
    if (defining) outside = outside $0 "\n"; else inside = inside $0 "\n"
}' "$top_srcdir"/docs/*.md

flags="-c -o $scratch/block.o -Wall -Wno-unknown-pragmas -Werror -I$top_srcdir/include -I$top_srcdir/t/fixtures $MPI_CPPFLAGS"
for file in "$scratch"/*.md-*; do
    block=${file##*/}
    sentence="the code at line $(echo "${block##*-}" | sed 's/\..*//') of docs/${block%-*} compiles"
    case $file in
    *.c) compile="$CC -std=c11 $flags" ;;
    *.cpp) compile="$CXX -std=c++17 $flags $MPI_FOR_CXX" needs=t/cxx ;;
    *) compile="$FC -I. -c -o $scratch/block.o" needs=t/fortran ;;
    esac
    if [ "${file##*.}" != c ] && [ ! -x "$needs" ]; then
        skip "$sentence" "the build has no such compiler"
        continue
    fi
    $compile "$file" >"$output" 2>&1
    result $? "$sentence"
done
[ $count -gt 20 ]
result $? "the blocks are found"

(cd "$top_srcdir" && grep -oE '\]\([A-Za-z./-]+\.(md|svg|png)(#[a-z-]+)?\)' README.md docs/*.md) | while IFS=':(#)' read -r page _ target anchor; do
    target=$top_srcdir/$(dirname "$page")/$target
    [ -f "$target" ] && { [ -z "$anchor" ] || sed -n 's/^##* //p' "$target" | tr 'A-Z ' 'a-z-' | tr -d '`' | grep -qx "$anchor"; } ||
        echo "$page: $target#$anchor"
done >"$output"
[ ! -s "$output" ]
result $? "the links between the pages hold"

pages=./man
[ -f man/selvage.3 ] || pages=$top_srcdir/man
grep -rhoE '^SELV_API [^(]*[a-z]\(' "$top_srcdir/include" | grep -oE 'selv_[a-z_]*\($' | while read -r call; do
    grep -qF "$call" "$pages"/*.3 || echo "$call"
done >"$output"
[ ! -s "$output" ] && grep -q 'Start filling the ghosts' "$pages/selvage-exchange.3"
result $? "the man pages have every function, with its contract"
finish
