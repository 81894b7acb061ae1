#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

value() {
    awk -v name="$1" '$1 == name { print $2 }' "$output"
}

for backend in $backends; do
    [ "$backend" != worker ] || continue
    launch "$backend" 1 examples/mpi/lbm --size 10 --steps 7 --axis y
    wanted=$(value checksum)
    for run in aos:1 aosoa:2 soa:3 aos:4 aosoa:8; do
        launch "$backend" "${run#*:}" examples/mpi/lbm --size 10 --steps 7 --axis y --layout "${run%:*}" &&
            [ -n "$wanted" ] && [ "$(value checksum)" = "$wanted" ] && [ -n "$(value mlups)" ]
        result $? "$backend on ${run#*:}: lbm in ${run%:*} has the checksum of one rank in soa"
    done
    launch "$backend" 1 examples/mpi/lbm --size 10 --steps 8 --axis y && [ "$(value checksum)" != "$wanted" ]
    result $? "$backend: one more step changes the checksum"

    [ "${backend%+aware}" != strict ] || continue
    for axis in x y z; do
        launch "$backend" 2 examples/mpi/lbm --size 64 --steps 100 --axis $axis --image "$scratch/$axis.png" &&
            awk '$1 == "decay_error" { good = $2 ~ /^0\.00[0-4]/ } END { exit !good }' "$output"
        result $? "$backend on 2: the vortex along $axis decays at the exact rate, to 0.005"
    done
    head -c 16 "$scratch/z.png" | grep -q IHDR && [ "$(wc -c <"$scratch/z.png")" -gt 65536 ] &&
        [ "$(cmp -l "$scratch/x.png" "$scratch/z.png" | wc -l)" -lt 100 ]
    result $? "$backend: the picture of the vorticity does not depend on the axis"
done

SELV_TEST_WRAPPER=
for arguments in "--size 3" "--steps 0" "--layout soaos" "--axis w" "--size" "--size 4 --image /nowhere/v.png"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 1 examples/mpi/lbm $arguments && grep -Eq '^(usage|lbm): ' "$output" && ! grep -q '^step' "$output"
    result $? "lbm $arguments is refused"
done
finish
