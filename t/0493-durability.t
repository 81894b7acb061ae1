#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

needs_hdf5 "durability"

program cpu 2 t/durability "$scratch"
cp "$scratch/run.h5" "$scratch/old.h5"

# With SIGKILL at calls from the first write to the flush of the folder. Rank 0 alone renames the file.
SELV_TEST_WRAPPER=
for victim in 0 1; do
    found='' call=1
    while [ $call -lt 30 ] && ! launch cpu 2 t/durability "$scratch" $victim $call; do
        [ "$(find "$scratch" -name 'run.h5.partial-*' | wc -l)" -le 1 ] || found="$found litter"
        if cmp -s "$scratch/run.h5" "$scratch/old.h5"; then
            found="$found old"
        else
            launch cpu 2 t/durability "$scratch" check
            found="$found $(head -n 1 "$output")"
            cp "$scratch/old.h5" "$scratch/run.h5"
        fi
        call=$((call + 1))
    done
    launch cpu 2 t/durability "$scratch" check && grep -qx new "$output" && echo "$found" >"$output" &&
        grep -Eqx "( old){8,}( new){$((1 - victim))}" "$output" && [ -z "$(find "$scratch" -name '*.partial-*')" ]
    result $? "rank $victim, killed at any call, leaves a whole checkpoint, and the next run tidies up"
    cp "$scratch/old.h5" "$scratch/run.h5"
done
finish
