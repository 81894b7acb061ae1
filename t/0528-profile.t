#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# row NAME CALLS WORDS: the table has one such row, with times in order and above 0.
row() {
    [ "$(grep -c "^$1  *$2 .* $3\$" "$output")" -eq 1 ] &&
        sed -n "s/^$1  *$2 //p" "$output" | awk '{ exit !($2 > 0 && $2 <= $1 && $1 <= $3) }'
}

export SELV_PROFILE=1 SELV_LAYOUT=lattice:aosoa,latice:aos
for backend in $backends; do
    instance=aosoa
    case $backend in strict*) instance=checking ;; opencl) instance=run-time ;; worker) continue ;; esac
    # Two steps come before the five, and each has a launch for the core and one for the rim.
    for graph in '' --graph; do
        launch "$backend" 3 examples/mpi/lbm --size 24 --steps 5 $graph && [ "$(grep -c '^Selvage profile' "$output")" -eq 1 ] &&
            grep -q "^Selvage profile of 3 ranks on ${backend%+aware}" "$output" &&
            row stream_and_collide 14 "$instance  *lattice:aosoa" && row 'ghosts of lattice' 7 lattice:aosoa &&
            awk '$1 == "device" && $2 == "device" && $3 > 1.3 { found = 1 } END { exit !found }' "$output" &&
            grep -q '^SELV_LAYOUT names "latice"' "$output" && ! grep -q 'could not be timed\|names "lattice"' "$output"
        result $? "$backend: the profile of lbm $graph has its kernels, its exchange, its pools and the misspelt name"
    done
done

unset SELV_LAYOUT
SELV_TEST_WRAPPER=
launch cpu 0 t/layouts && grep -q '^look_up .* soa  *cell:soa,point:aos$' "$output" &&
    grep -q '^look_up .* aos  *cell:aos,point:soa$' "$output" && grep -q '^echo .* mixed ' "$output" &&
    grep -q '^look_up .* mixed  *cell:aos,point:aos,cell:soa$' "$output"
result $? "a table and a value in another layout keep a kernel on its fast instance, and two fields take the mixed one"

SELV_PROFILE=no launch cpu 1 examples/mpi/lbm --size 4 --steps 1 && ! grep -q profile "$output"
result $? "nothing is printed unless it is asked for"
! SELV_PROFILE=table launch cpu 1 examples/mpi/lbm --size 4 && grep -q 'SELV_PROFILE is "table"; the choices' "$output"
result $? "a value that is no switch is refused"
finish
