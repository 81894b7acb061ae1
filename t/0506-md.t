#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"
# shellcheck source=t/support/published.sh
. "$top_srcdir/t/support/published.sh"

# Shaken points of a lattice in a box that is no cube, most of them some periods outside it.
config=$scratch/config
awk 'BEGIN {
    split("3.3 4.8 7.5", edge)
    printf "%.12E %.12E %.12E\n60\n", edge[1], edge[2], edge[3]
    for (n = 0; n < 60; n++) {
        printf "%5d", n + 1
        for (a = 1; a <= 3; a++) {
            cell = a == 1 ? n % 3 : a == 2 ? int(n / 3) % 4 : int(n / 12)
            printf " %.12E", edge[a] * ((cell + 0.1 * sin(7 * n + a)) / (a + 2) + (n + a) % 5 - 2)
        }
        print ""
    }
}' >"$config"

# energy_within CUTOFF: over all pairs and their images, by brute force.
energy_within() {
    awk -v cutoff="$1" 'NR == 1 { split($0, edge) } NR > 2 { for (a = 1; a <= 3; a++) x[NR, a] = $(a + 1) % edge[a] }
    END {
        for (i = 3; i <= NR; i++) for (j = 3; j <= i; j++) for (p = -3; p <= 3; p++) for (q = -3; q <= 3; q++) for (r = -2; r <= 2; r++) {
            s = (x[i, 1] - x[j, 1] + p * edge[1]) ^ 2 + (x[i, 2] - x[j, 2] + q * edge[2]) ^ 2 + (x[i, 3] - x[j, 3] + r * edge[3]) ^ 2
            if (s > 0 && s < cutoff ^ 2) sum += (i == j ? 2 : 4) * (s ^ -6 - s ^ -3)
        }
        printf "%.15g", sum
    }' "$config"
}

# weighs BACKEND RANKS FILE CUTOFF ENERGY [OPTION]
weighs() {
    launch "$1" "$2" examples/mpi/md --config "$3" --cutoff "$4" ${6:+"$6"} &&
        awk -v wanted="$5" '$1 == "energy" { good = ($2 / wanted - 1) ^ 2 < 1e-20 } END { exit !good }' "$output"
}

near=$(energy_within 1.6) far=$(energy_within 5)
for backend in $backends; do
    case $backend in
    worker) runs= ;;
    strict+aware) runs=aos:half:3 ;;
    cpu) runs='soa:half:1 aos:full:2 aosoa:half:3 soa:full:4 aosoa:half:8' ;;
    opencl) runs='soa:full:1 aosoa:half:3' ;;
    strict) runs='soa:half:1 aosoa:full:4' ;;
    *) runs='soa:full:1 aos:half:1 aosoa:full:1 soa:full:2 aosoa:half:2' ;;
    esac
    for run in $runs; do
        layout=${run%%:*} ranks=${run##*:} pairs=$(echo "$run" | cut -d: -f2)
        launch "$backend" "$ranks" examples/mpi/md --melt --layout "$layout" --pairs "$pairs" && follows_the_log "$output"
        result $? "$backend on $ranks: the melt in $layout, with $pairs lists, follows the log of LAMMPS"
        weighs "$backend" "$ranks" "$config" 5 "$far" "--pairs=$pairs"
        result $? "$backend on $ranks: the energy is right with a cut-off longer than the box"
    done
done

SELV_TEST_WRAPPER=
launch cpu 2 examples/mpi/md --melt --cells 1 --steps 20 && grep -q '^0 3 -6.7733681 ' "$output" &&
    grep -q '^20 ' "$output" && grep -q '^atom_steps_per_second [1-9]' "$output"
result $? "a crystal of one cell has the energy of a large one"

{ printf '\357\273\277\r\n' && sed 's/E/D/; s/E/d/; s/ /\t/; s/$/ \r\n\r/' "$config"; } >"$scratch/windows"
printf %s "$(tr '\n' '\r' <"$config")" >"$scratch/mac"
weighs cpu 2 "$config" 1.6 "$near" && weighs cpu 1 "$scratch/windows" 1.6 "$near" && weighs cpu 1 "$scratch/mac" 1.6 "$near"
result $? "line ends, tabs, blank lines, a byte-order mark and D exponents change nothing"

while IFS='|' read -r edit message; do
    sed "$edit" "$config" >"$scratch/bad"
    ! launch cpu 0 examples/mpi/md --config "$scratch/bad" --cutoff 2 && grep -q "^md: .*$message" "$output" &&
        ! grep -q '^energy' "$output"
    result $? "a bad file is refused: $message"
done <<'END'
41,$d|line 41: the file ends
2s/60/2000000000/|line 63: the file ends
2s/60/59/|line 62: there is more
2s/60/-1/|line 2: -1 is not a number of atoms
1s/^/-/|line 1: the edge .* is not positive
9s/ [^ ]*$//|line 9: .* has 3 values
9s/\./,/|line 9: .* is not a finite number
9s/[^ ]*$/nan/|line 9: "nan" is not a finite number
3h;4g|two atoms lie in one place
END

! launch cpu 2 examples/mpi/md --config /nowhere --cutoff 3 && grep -q '^md: /nowhere' "$output"
result $? "a file that one rank cannot read stops all"

for arguments in "--melt --cells 0" "--melt --layout x" "--melt --pairs x" "--config $config" "--melt --cutoff 3"; do
    # shellcheck disable=SC2086 # several arguments
    ! launch cpu 0 examples/mpi/md $arguments && grep -Eq '^(usage|md): ' "$output"
    result $? "md $(echo "$arguments" | sed "s|$config|FILE|") is refused"
done
finish
