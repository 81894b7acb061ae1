#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

last() {
    awk -v name="$1" '{ for (n = 1; n < NF; n++) if ($n == name) value = $(n + 1) } END { print value }' "$output"
}

# In 640 steps the blob crosses a periodic edge.
launch cpu 1 examples/mpi/amr --steps 640 --no-refinement
unrefined=$(last error)
launch cpu 1 examples/mpi/amr --steps 640
error=$(last error)
awk -v fine="$error" -v coarse="$unrefined" 'BEGIN { exit !(fine > 0 && 3 * fine < coarse && fine < 0.002) }'
result $? "the fine level follows the blob, and cuts the error to under a third"

for backend in $backends; do
    case $backend in
    worker | strict+aware) continue ;;
    strict) runs=aosoa:3 ;;
    *) runs='aos:2 aosoa:3 soa:5' ;;
    esac
    launch cpu 1 examples/mpi/amr --steps 80
    error=$(last error)
    for run in $runs; do
        launch "$backend" "${run#*:}" examples/mpi/amr --steps 80 --layout "${run%:*}" && [ "$(last error)" = "$error" ] &&
            awk -v ranks="${run#*:}" '$1 == "step" { counts[$4]; uneven += $6 > int(($4 + ranks - 1) / ranks) }
                $1 == "mass_drift" { kept = $2 < 1e-14 } END { for (n in counts) grids++; exit !kept || uneven || grids < 2 }' "$output"
        result $? "$backend on ${run#*:}: amr in ${run%:*} regrids, stays balanced, conserves mass, and has the error of one rank"
    done
done

SELV_TEST_WRAPPER=
for arguments in "--size 20" "--size 8" "--steps -1"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 0 examples/mpi/amr $arguments && grep -q '^usage: ' "$output"
    result $? "amr $arguments is refused"
done
finish
