#!/bin/sh
# For make installcheck: builds a program against the installed copy alone, and runs it. DESTDIR BINDIR INCLUDEDIR LIBDIR
SELV_TEST_BACKENDS=any
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"
bin=$1$2 include=$1$3 lib=$1$4 port=$top_srcdir/examples/port
export LD_LIBRARY_PATH="$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

# field NAME: of selvage.pc, which is read by hand since a cluster may lack pkg-config.
field() {
    sed -n "s/^$1[:=]//p" "$lib/pkgconfig/selvage.pc" | sed "s|[$]{includedir}|$include|g; s|[$]{libdir}|$lib|g"
}

# shellcheck disable=SC2046,SC2086 # lists of options
check() {
    $(field kernel_compiler) -c "$port/jacobi_kernels.c" -o "$scratch/kernels.o" >"$output" 2>&1 &&
        $CC $LINK_FLAGS $(field Cflags) $MPI_CPPFLAGS "$port/jacobi.c" "$scratch/kernels.o" $(field Libs) $(field Libs.private) \
            -o "$scratch/jacobi" >"$output" 2>&1 &&
        launch "" 2 "$bin/selvage-info" && launch "" 2 "$scratch/jacobi" && grep -q '^residual 0.147455473' "$output"
}

check
status=$?
result $status "a program builds against the installed copy, and runs on 2 ranks"
exit $status
