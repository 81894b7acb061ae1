#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

awk -f "$top_srcdir/t/support/readme.awk" "$top_srcdir/README.md" >"$scratch/heat.c"

# builds NAME COMPILER...
builds() {
    name=$1
    shift
    # shellcheck disable=SC2046,SC2086 # lists of options
    "$@" -I"$top_srcdir/include" -c "$scratch/$name.c" -o "$scratch/$name.o" >"$output" 2>&1 &&
        ./libtool --tag=CC --mode=link $CC $LINK_FLAGS -no-install "$scratch/$name.o" libselvage.la \
            $(sed -n 's/^GPU_LIBS = //p' Makefile) $MPI_LIBS -o "$scratch/$name" >"$output" 2>&1
}

# shellcheck disable=SC2086
builds heat $CC -std=c11 -Wall -Wextra -Werror $MPI_CPPFLAGS && [ "$(wc -l <"$scratch/heat.c")" -le 30 ]
result $? "the README's program has at most 30 lines, and builds as C"

# The heated cell is in a corner, so heat would be lost if ghosts were not filled.
for run in cpu:aos strict:aosoa; do
    SELV_LAYOUT=${run#*:} SELV_PROFILE=1 launch ${run%:*} 3 "$scratch/heat" && [ "$(grep -c '^heat 100.000000$' "$output")" -eq 3 ] &&
        grep -q "^diffuse  *100 .* cell:${run#*:}$" "$output"
    result $? "$run on 3: it keeps its heat, ends its scope after MPI_Finalize(), and has printed its profile by then"
done

! SELV_LAYOUT=aso launch cpu 2 "$scratch/heat" && grep -q 'heat.c:19: rank .: selv_context_create_mpi: SELV_LAYOUT has "aso"' "$output"
result $? "SELV_TRY ends it with the line and the message"

if [ "$GPU_BACKEND" != no ]; then
    # shellcheck disable=SC2046 # a command with options
    builds heat $(sed -n 's/^KERNEL_COMPILER = //p' Makefile)
    result $? "it builds for $GPU_BACKEND"
    for backend in $backends; do
        [ "$backend" = "$GPU_BACKEND" ] || [ "$backend" = cpu ] || continue
        launch "$backend" 2 "$scratch/heat" && grep -q '^heat 100.000000$' "$output"
        result $? "$backend: so built, it keeps its heat"
    done
fi
if echo "$backends" | grep -qw opencl; then
    # shellcheck disable=SC2086 # CC may have options
    tools/selvage-embed -I"$top_srcdir/include" -o "$scratch/embedded.c" "$scratch/heat.c" >"$output" 2>&1 &&
        ./libtool --tag=CC --mode=link $CC -no-install -I"$top_srcdir/include" $MPI_CPPFLAGS "$scratch/embedded.c" libselvage.la \
            $MPI_LIBS $LINK_FLAGS -o "$scratch/embedded" >"$output" 2>&1 &&
        launch opencl 2 "$scratch/embedded" && [ "$(grep -c '^heat 100.000000$' "$output")" -eq 2 ]
    result $? "opencl on 2: the whole file can be embedded, with its main()"
fi
finish
