#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

value() {
    awk -v name="$1" '$1 == name { print $2 }' "$output"
}

# shows_the_vortex FILE: the decoded picture has the shades of cos(x) cos(y), in blue, white and red.
shows_the_vortex() {
    t/decode-png "$1" >"$1.pixels" 2>"$output" && awk '
        NR == 1 { sized = $1 == 256 && $2 == 256; k = 8 * atan2(1, 1) / 64; next }
        {
            v = cos(k * int($1 / 4)) * cos(k * int((255 - $2) / 4))
            split(v > 0 ? "180 35 45" : "30 80 160", full)
            for (c = 1; c <= 3; c++) wrong += ($(c + 2) - 255 - (full[c] - 255) * (v > 0 ? v : -v)) ^ 2 > 25
        }
        END { print wrong + 0, "values are wrong"; exit !(sized && NR == 65537 && !wrong) }' "$1.pixels" >"$output"
}

with_png=$(grep 'define HAVE_LIBPNG' config.h)

for backend in $backends; do
    case $backend in
    worker) continue ;;
    strict+aware) runs=soa:3 ;; # On one node its halos take the same transport as those of strict.
    *) runs='aos:1 aosoa:2 soa:3 aos:4 aosoa:8' ;;
    esac
    launch "$backend" 1 examples/mpi/lbm --size=10 --steps=7 --axis=y
    wanted=$(value checksum)
    for run in $runs; do
        launch "$backend" "${run#*:}" examples/mpi/lbm --size 10 --steps 7 --axis y --layout "${run%:*}" &&
            [ -n "$wanted" ] && [ "$(value checksum)" = "$wanted" ] && [ -n "$(value mlups)" ]
        result $? "$backend on ${run#*:}: lbm in ${run%:*} has the checksum of one rank in soa"
    done
    for run in aos:1:4 aosoa:3:3 soa:2:1; do
        # shellcheck disable=SC2046 # three words
        set -- $(echo "$run" | tr : ' ')
        launch "$backend" "$2" examples/mpi/lbm --size 10 --steps 7 --axis y --layout "$1" --max-box "$3" --graph &&
            [ "$(value checksum)" = "$wanted" ]
        result $? "$backend on $2: so has lbm in $1 with --max-box $3"
    done
    launch "$backend" 3 examples/mpi/lbm --size 10 --steps 33 --graph && by_graph=$(value checksum) &&
        launch "$backend" 1 examples/mpi/lbm --size 10 --steps 33 && [ "$(value checksum)" = "$by_graph" ]
    result $? "$backend on 3: lbm --graph has the checksum of one rank without it"
    launch "$backend" 1 examples/mpi/lbm --size 10 --steps 8 --axis y && [ "$(value checksum)" != "$wanted" ]
    result $? "$backend: one more step changes the checksum"

    [ "${backend%+aware}" != strict ] || continue
    for axis in x y z; do
        launch "$backend" 2 examples/mpi/lbm --size 64 --steps 100 --axis $axis ${with_png:+--image "$scratch/$axis.png"} &&
            awk '$1 == "decay_error" { good = $2 ~ /^0\.00[0-4]/ } END { exit !good }' "$output"
        result $? "$backend on 2: the vortex along $axis decays at the exact rate, to 0.005"
        [ -n "$with_png" ] || continue
        shows_the_vortex "$scratch/$axis.png"
        result $? "$backend: the picture of the vortex along $axis decodes to the exact vorticity"
    done
    [ -n "$with_png" ] || continue
    [ "$(paste "$scratch/x.png.pixels" "$scratch/z.png.pixels" | awk -F '\t' '$1 == $2' | wc -l)" -gt 65437 ]
    result $? "$backend: the picture of the vorticity does not depend on the axis"
done

if [ -z "$with_png" ]; then
    skip "the picture decodes to the exact vorticity" "built without libpng"
    ! launch cpu 2 examples/mpi/lbm --image "$scratch/none.png" && [ ! -e "$scratch/none.png" ] &&
        [ "$(grep -c '^lbm: --image needs libpng' "$output")" -eq 1 ]
    result $? "without libpng, --image says so before the run"
fi

SELV_TEST_WRAPPER=
for arguments in "--size 3" "--steps 0" "--layout soaos" "--axis w" "--size" "--size 4 --image /nowhere/v.png"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 1 examples/mpi/lbm $arguments && grep -Eq '^(usage|lbm): ' "$output" && ! grep -q '^step' "$output"
    result $? "lbm $arguments is refused"
done
finish
