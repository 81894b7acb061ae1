#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for language in openmp openacc; do
    program strict 0 t/directives $language
done

# has_offloading BACKEND: a GPU needs programs that were compiled for it.
has_offloading() {
    case $1 in
    cuda | hip) ! grep -q '^OFFLOAD_FLAGS = -foffload=disable' Makefile ;;
    *) true ;;
    esac
}

for backend in $backends; do
    for language in openmp openacc; do
        if [ ! -x t/offload-$language ] || ! has_offloading "$backend"; then
            skip "$backend: $language" "it needs GCC 12, and for a GPU OFFLOAD_FLAGS"
            continue
        fi
        [ "$backend" = strict+aware ] || program "$backend" 2 t/offload-$language
        [ "$backend" != "$GPU_BACKEND" ] || program "$backend" 2 t/offload-$language early
        # The host's loops cannot use the device memory of the other back ends.
        [ "$backend" = cpu ] || [ "$backend" = "$GPU_BACKEND" ] || continue
        [ -x examples/fortran/offload-$language ] || continue
        for ranks in 1 2; do
            launch "$backend" $ranks examples/fortran/offload-$language && grep -q '^peak 1.193859805235 ' "$output"
            result $? "$backend on $ranks: the Fortran example with $language gives the exact answer"
        done
    done
done
finish
