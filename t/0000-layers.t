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

# The folders of lib/, from the lowest layer to the highest.
layers='base backend memory place context move container compute mpi grid plan transport transfer exchange particles io fortran'

echo "$layers" | tr ' ' '\n' | sort >"$scratch/known"
(cd "$top_srcdir/lib" && printf '%s\n' */) | tr -d / | sort | diff "$scratch/known" - >"$output"
nothing "the folders of lib/ are exactly the layers that this script lists"

above=$(echo "$layers" | tr ' ' '|')
includes "\"($above)/" kernels >"$output"
nothing "kernels/ uses no layer of lib/"
for layer in ${layers% *}; do
    above=${above#"$layer|"}
    [ "$layer" != mpi ] || with_mpi="mpi|$above"
    includes "\"(\.\./)*($above)/" "lib/$layer" >"$output"
    nothing "lib/$layer uses no layer above it"
done
for layer in $layers; do
    includes "\"$layer/" "lib/$layer" >/dev/null || echo "lib/$layer"
done >"$output"
nothing "the search finds each layer's includes of its own headers"

includes '<(selvage/)?mpi\.h>' lib kernels include | grep -vE "^(lib/($with_mpi)/|include/selvage/((mpi|message)\.h|cxx/handle\.hpp))" >"$output"
nothing "only lib/mpi and the layers above it see MPI"
includes '(<cuda|<hip|"vendor\.h)' lib | grep -v '^lib/backend/gpu' >"$output"
nothing "only the GPU back end sees vendor headers"
includes '(<CL/|"backend/opencl)' lib kernels include | grep -v '^lib/backend/opencl' >"$output"
nothing "only the OpenCL back end sees OpenCL"
includes '(<hdf5|"io/hdf5)' lib include | grep -v '^lib/io/hdf5' >"$output"
nothing "only lib/io/hdf5_* see HDF5"
includes '"(\.\./)*(lib/|kernels/|[a-z]+/[a-z_]+\.h)' examples bench tools | grep -v 'common.h' >"$output"
nothing "tools, examples and benchmarks use public headers only"

(cd "$top_srcdir" && grep -rnE 'SELV_TRANSPORT_(SELF|PEER|DIRECT|STAGED|NCCL)|"transport/(transport|messages)\.h"' lib) |
    grep -v '^lib/transport/' >"$output"
nothing "nothing above the table of transports names one of them"

# calls FOLDER...: a line "caller callee" for each pair of their files of which one uses a function of the other.
calls() {
    for folder in "$@"; do find "lib/$folder" -name '*.o' -exec nm -A {} +; done | awk '
        { file = $1; sub(/\.o:.*/, "", file); sub(/\.libs\//, "", file) }
        $(NF - 1) == "T" { home[$NF] = file }
        $(NF - 1) == "U" { used[file " " $NF] }
        END { for (use in used) { split(use, pair, " "); if (pair[2] in home) print pair[1], home[pair[2]] } }'
}
calls grid plan transport transfer exchange particles io >"$scratch/calls"
grep -q 'create .*comm_state$' "$scratch/calls" && tsort "$scratch/calls" >"$output" 2>&1
result $? "the files of the layers from lib/grid to lib/io call in no circle"

if [ -f .libs/libselvage.so ]; then
    nm -D --defined-only .libs/libselvage.so | grep -v ' selv_' >"$output"
    nothing "the shared library exports only selv_ names"
else
    skip "the shared library exports only selv_ names" "it was not built"
fi
finish
