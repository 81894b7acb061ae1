#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# gives FIRST-RE FIRST-IM SIXTH-RE SIXTH-IM: the checksums, to the benchmark's tolerance.
gives() {
    awk -v wanted="$*" 'BEGIN { split(wanted, z) } $1 == "checksum" { n++; at = $2 == 1 ? 1 : $2 == 6 ? 3 : 0 }
        $1 == "checksum" && at { good += ($3 - z[at]) ^ 2 + ($4 - z[at + 1]) ^ 2 < 1e-24 * (z[at] ^ 2 + z[at + 1] ^ 2) }
        END { exit n != 6 || good != 2 }' "$output"
}

for backend in $backends; do
    case $backend in
    worker | strict+aware) continue ;;
    strict) runs=aosoa:3 ;;
    opencl) runs='aos:1 soa:3' ;;
    *) runs='aos:1 soa:2 aosoa:4 aos:7' ;;
    esac
    for run in $runs; do
        launch "$backend" "${run#*:}" examples/mpi/ft --class S --layout "${run%:*}" &&
            gives 554.6087004964 484.5363331978 554.2683411902 493.2597244941
        result $? "$backend on ${run#*:}: ft in ${run%:*} gives the published checksums of class S"
    done
    [ "$backend" != strict ] || continue
    launch "$backend" 3 examples/mpi/ft --size 128X128x32 && gives 567.3612178944 529.3246849175 550.4159734538 523.9212247086
    result $? "$backend on 3: so it does with the size of class W"
done

# shellcheck disable=SC2046 # four numbers
launch cpu 1 examples/mpi/ft --size 1x2x4 && set -- $(awk '/^checksum [16] / { print $3, $4 }' "$output") &&
    launch cpu 5 examples/mpi/ft --size 1x2x4 && gives "$@"
result $? "ranks that get no pencil change nothing"

SELV_TEST_WRAPPER=
for arguments in "--class B" "--size 48x4x4" "--size 4x4" "--size 4x4x4x4" "--class S --size 4x4x4" "--layout x"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 0 examples/mpi/ft $arguments && grep -Eq '^(usage|ft): ' "$output"
    result $? "ft $arguments is refused"
done
finish
