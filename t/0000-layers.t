#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# includes PATTERN FOLDER...: the lines that include a match.
includes() {
    pattern=$1
    shift
    (cd "$top_srcdir" && grep -rE --include='*.[ch]' --include='*.cu' --include='*.hpp' "^#include $pattern" "$@")
}

# nothing SENTENCE: passes if $output is empty.
nothing() {
    [ ! -s "$output" ]
    result $? "$1"
}

above='backend|memory|place|context|move|container|compute|mpi|exchange|fortran'
includes "\"($above|base)/" kernels >"$output"
nothing "kernels/ uses no layer of lib/"
for layer in base $(echo "$above" | tr '|' ' '); do
    above=${above#"$layer|"}
    [ "$layer" != fortran ] || break
    includes "\"($above)/" "lib/$layer" >"$output"
    nothing "lib/$layer uses no layer above it"
done
includes '"exchange/' lib/exchange >/dev/null
result $? "the search finds an include that is there"

includes '<(selvage/)?mpi\.h>' lib kernels include | grep -vE '^(lib/(mpi|exchange|fortran)/|include/selvage/(mpi|message)\.h)' >"$output"
nothing "only lib/mpi and the layers above it see MPI"
includes '(<cuda|<hip|"vendor\.h)' lib | grep -v '^lib/backend/gpu' >"$output"
nothing "only the GPU back end sees vendor headers"
includes '"(\.\./)*(lib/|kernels/|[a-z]+/[a-z_]+\.h)' examples bench tools | grep -v 'common.h' >"$output"
nothing "tools, examples and benchmarks use public headers only"

if [ -f .libs/libselvage.so ]; then
    nm -D --defined-only .libs/libselvage.so | grep -v ' selv_' >"$output"
    nothing "the shared library exports only selv_ names"
else
    skip "the shared library exports only selv_ names" "it was not built"
fi
finish
