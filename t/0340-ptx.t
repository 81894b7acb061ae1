#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

if [ "$GPU_BACKEND" != cuda ]; then
    skip "loops over views are no longer than raw ones" "this is not a CUDA build"
    finish
    exit
fi

# instructions KERNEL: those from the target of its last backward branch to that branch.
instructions() {
    awk -v kernel="$1" '/\.entry / { inside = index($0, " " kernel "(") } !inside { next }
        /^\$L[^ ]*:/ { label[$1] = n } /^\t[a-z@].*;/ { n++ }
        / bra|\tbra/ { target = $NF; sub(";", ":", target); if (target in label) loop = n - label[target] }
        END { print loop + 0 }' "$scratch/loops.ptx"
}

for arch in 80 90; do
    $NVCC -std=c++17 -O3 -arch=compute_$arch -ptx -I"$top_srcdir/include" "$top_srcdir/t/fixtures/loops.cu" \
        -o "$scratch/loops.ptx" >"$output" 2>&1
    result $? "compute_$arch: the loops compile"
    for kernel in aos_int32_t aos_int64_t soa_int32_t soa_int64_t aosoa_int32_t aosoa_int64_t; do
        view=$(instructions view_$kernel) raw=$(instructions raw_$kernel)
        [ "$view" -ge 7 ] && [ "$view" -le "$raw" ]
        result $? "compute_$arch, $kernel: the loop over a view has $view instructions, and the raw one $raw"
    done
    [ "$(instructions view_any_int32_t)" -gt "$(instructions raw_soa_int32_t)" ]
    result $? "compute_$arch: a view that reads its layout at run time is found to be longer"
done
finish
