#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# replays FILE: the trace's figures go to $output.
replays() {
    launch cpu 0 bench/alloc --trace "$1"
}

# Frees come first at a tie, so no more than 6 MiB is ever live.
printf 'id,lower,upper,size\n0,0,2,4194304\n1,1,3,2097152\n2,2,4,4194304\n' >"$scratch/plain.csv"
replays "$scratch/plain.csv" && grep -q '^peak_live 6291456$' "$output"
result $? "a trace is replayed, frees first"
case $LINK_FLAGS in
*-fsanitize=*address*) skip "the freed block is used again" "ASan's red zones make the blocks larger" ;;
*) grep -q '^reserved_over_live 1.0' "$output"; result $? "the freed block is used again" ;;
esac
cp "$output" "$scratch/expected"

printf %s "$(sed 's/$/\r/' "$scratch/plain.csv")" | sed '$s/\r//' >"$scratch/crlf.csv"
launch cpu 0 bench/alloc --trace="$scratch/crlf.csv" && cmp -s "$output" "$scratch/expected"
result $? "CRLF, and a last line without an end, give the same figures"

for header in '' '\0357\0273\0277id,lower,upper,size' 'id;lower;upper;size' 'id,size,lower,upper' 'id,lower,upper,size,note' '0,0,1,8'; do
    printf '%b\n0,0,1,8\n' "$header" >"$scratch/bad.csv"
    ! replays "$scratch/bad.csv" && grep -q 'bad.csv:1: expected the header id,lower,upper,size$' "$output"
    result $? "the header '$(printf %s "$header" | sed 's/^.*0277/BOM /')' is refused, naming the expected one"
done
for row in '' '1,0,1' '1,0,1,many' '1,0,1,-8' '1,0,1,8.5' '1,0,1,4e6' '1,0,1,"8"' '1, 0,1,8' '1;0;1;8' '1,0,1,8,9' 'Total,0,1,8' \
    '1,0,1,99999999999999999999'; do
    printf 'id,lower,upper,size\n0,0,1,8\n%s\n2,0,1,8\n' "$row" >"$scratch/bad.csv"
    ! replays "$scratch/bad.csv" && grep -q 'bad.csv:3: expected id,lower,upper,size as four whole numbers' "$output"
    result $? "the row '$row' is refused, naming its line and the expected form"
done
printf 'id,lower,upper,size\n1,5,4,8\n' >"$scratch/bad.csv"
! replays "$scratch/bad.csv" && grep -q 'bad.csv:2: expected upper to be greater' "$output"
result $? "a buffer that is freed before it is allocated is refused"
echo id,lower,upper,size >"$scratch/bad.csv"
! replays "$scratch/bad.csv" && grep -q 'bad.csv:1: expected a row' "$output"
result $? "a trace without rows is refused"
! replays "$scratch/missing.csv" && grep -q 'missing.csv: ' "$output"
result $? "a missing trace is an error"

for trace in resnet50:1515472556 pytorch_v100:2532893696; do
    sentence="${trace%:*} reserves at most 1.10 times its peak, in under 300 slabs"
    if [ -z "${SELV_TEST_DATA:-}" ]; then
        skip "$sentence" "SELV_TEST_DATA is not set"
        continue
    fi
    case $LINK_FLAGS in *-fsanitize=*address*) skip "$sentence" "ASan's red zones make the blocks larger" && continue ;; esac
    replays "$SELV_TEST_DATA/traces/${trace%:*}.csv" && grep -q "^peak_live ${trace#*:}\$" "$output" &&
        awk '$1 == "reserved_over_live" && $2 <= 1.10 { n++ } $1 == "slab_allocations" && $2 < 300 { n++ } END { exit n != 2 }' "$output"
    result $? "$sentence"
done
finish
