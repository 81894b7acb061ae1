#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

program strict 0 t/strict
for mistake in read write send read-returned; do
    ranks=0
    [ $mistake != send ] || ranks=1
    ! launch strict $ranks t/strict $mistake 2>/dev/null && grep -q '^about to' "$output" && ! grep -q survived "$output"
    result $? "strict: touching device memory from the host faults ($mistake)"
done
launch cpu 0 t/strict write && grep -q survived "$output"
result $? "cpu: the same mistake goes unseen"
finish
