#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# shellcheck source=t/support/published.sh
. "$top_srcdir/t/support/published.sh"
needs_hdf5 "the checkpoints of the examples"

checksum() {
    awk '$1 == "checksum" { print $2 }' "$output"
}

for backend in $backends; do
    case $backend in strict+aware | worker) continue ;; esac
    launch "$backend" 1 examples/mpi/lbm --size 10 --steps 17 --axis y && wanted=$(checksum) && [ -n "$wanted" ] &&
        launch "$backend" 3 examples/mpi/lbm --size 10 --steps 10 --axis y --layout aos --checkpoint "$scratch/lbm.h5" &&
        launch "$backend" 4 examples/mpi/lbm --steps 17 --layout soa --restart "$scratch/lbm.h5" &&
        [ "$(checksum)" = "$wanted" ]
    result $? "$backend: 10 steps of lbm on 3 ranks in aos, continued to 17 on 4 in soa, have the checksum of 17"
    launch "$backend" 2 examples/mpi/lbm --steps 17 --max-box 4 --graph --restart "$scratch/lbm.h5" \
        --checkpoint "$scratch/lbm.h5" --vtk "$scratch/lbm.vtkhdf" && [ "$(checksum)" = "$wanted" ] &&
        [ -s "$scratch/lbm.vtkhdf" ] && launch cpu 1 examples/mpi/lbm --steps 17 --restart "$scratch/lbm.h5" &&
        [ "$(checksum)" = "$wanted" ]
    result $? "$backend: so have they in many boxes, and lbm may replace the file that it started from"

    launch "$backend" 2 bench/io --mib 4 --repeats 1 --layout aosoa --folder "$scratch" &&
        [ "$(grep -c '	aosoa	' "$output")" -eq 4 ]
    result $? "$backend: bench/io verifies its four cases"

    [ "$backend" != strict ] || continue
    launch "$backend" 2 examples/mpi/md --melt --steps 100 --checkpoint "$scratch/md.h5" --vtk "$scratch/md.vtkhdf" &&
        grep -E '^(0|50) ' "$output" >"$scratch/log" && [ -s "$scratch/md.vtkhdf" ] &&
        launch "$backend" 3 examples/mpi/md --melt --layout aos --restart "$scratch/md.h5" &&
        ! grep -q '^50 ' "$output" && cat "$output" >>"$scratch/log" && follows_the_log "$scratch/log"
    result $? "$backend: the melt, restarted at step 100 on other ranks, follows the log of LAMMPS"
done

SELV_TEST_WRAPPER=
# refuses WORDS ARGUMENTS...
refuses() {
    words=$1
    shift
    ! launch cpu 2 examples/mpi/lbm "$@" && [ "$(grep -c -e "$words" "$output")" -eq 1 ] && ! grep -q '^step' "$output"
    result $? "lbm stops before its run with \"$words\""
}
refuses 'has step 17, but this run allows at most 12' --steps 12 --restart "$scratch/lbm.h5"
refuses '--size differs' --size 12 --restart "$scratch/lbm.h5"
refuses 'cannot open' --restart "$scratch/none.h5"
refuses 'cannot create' --checkpoint "$scratch/no/lbm.h5"
finish
