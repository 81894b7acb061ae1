#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"
# shellcheck source=t/support/published.sh
. "$top_srcdir/t/support/published.sh"

# solves BACKEND RANKS NORM ARGUMENTS...
solves() {
    backend=$1 ranks=$2 norm=$3 mg=examples/mpi/mg
    shift 3
    [ "$backend" != worker ] || mg=t/mg-with-worker
    launch "$backend" "$ranks" $mg "$@" && grep -q "^backend ${backend%+aware} " "$output" && grep -q '^time ' "$output" &&
        has_the_norm "$norm" "$output"
    result $? "$backend on $ranks: mg $* gives the published norm"
}

for backend in $backends; do
    # On one node its halos take the same transport as those of strict.
    [ "$backend" != strict+aware ] || { solves "$backend" 3 0.5307707005734e-4 --class=S && continue; }
    for ranks in 1 2 3 4 8; do solves "$backend" $ranks 0.5307707005734e-4 --class S; done
    solves "$backend" 1 0.5307707005734e-4 --graph
    solves "$backend" 3 0.5307707005734e-4 --max-box 7 --graph
    case $backend in
    strict | worker) solves "$backend" 3 0.5307707005734e-4 --size 32 --cycles 4 --graph ;;
    *) solves "$backend" 3 0.6467329375339e-5 --size 128 --cycles 4 --graph ;;
    esac
done

solves cpu 2 0.5307707005734e-4 --max-box 3
solves cpu 3 0.5307707005734e-4 --max-box 100

SELV_TEST_WRAPPER=
for arguments in "--class Q" "--size 48" "--size" "--cycles -1" "--class S --size 32" "--max-box 0" "--nonsense" "S"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 1 examples/mpi/mg $arguments && grep -Eq '^(usage: |mg: |--max-box )' "$output" && ! grep -q '^norm' "$output"
    result $? "mg $arguments is refused"
done
finish
