#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# lies LEAST MOST: the distance of the mean plaquette from 1.
lies() {
    awk -v least="$1" -v most="$2" '$1 == "plaquette" && $2 ~ /^-?[0-9.]+$/ { n++; off = $2 > 1 ? $2 - 1 : 1 - $2 }
        END { exit n != 1 || off < least || off > most }' "$output"
}

for backend in $backends; do
    case $backend in
    worker | strict+aware) continue ;;
    strict) runs=aosoa:3 ;;
    opencl) runs=soa:3 ;;
    *) runs='aos:1 soa:2 aosoa:4 auto:7' ;;
    esac
    for run in $runs; do
        launch "$backend" "${run#*:}" examples/mpi/plaquette --size 6 --layout "${run%:*}" && lies 0 1e-12
        result $? "$backend on ${run#*:}: the mean plaquette in ${run%:*} is 1"
    done
    launch "$backend" 2 examples/mpi/plaquette --size 5 --max-box 3 && lies 0 1e-12
    result $? "$backend on 2: so it is with many boxes"
    launch "$backend" 2 examples/mpi/plaquette --size 6 --no-exchange && lies 0.1 1
    result $? "$backend on 2: it is not without the exchange"
done

launch cpu 3 examples/mpi/plaquette --size 1 && lies 0 1e-12
result $? "ranks that get no site change nothing"

SELV_TEST_WRAPPER=
for arguments in "--size 0" "--size 1025" "--size 4x4" "--layout x"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 0 examples/mpi/plaquette $arguments && grep -Eq '^(usage|plaquette): ' "$output"
    result $? "plaquette $arguments is refused"
done
finish
