#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

grep -rhoE '^SELV_API [^(]*[a-z]\(' "$top_srcdir/include" | grep -oE 'selv_[a-z_]*\($' >"$scratch/all"
while read -r call; do grep -qF "$call" "$top_srcdir/t/arguments.c" || echo "$call"; done <"$scratch/all" >"$output"
[ ! -s "$output" ] && [ "$(wc -l <"$scratch/all")" -gt 100 ]
result $? "t/arguments.c names every public function"

# It asks for more memory than there is.
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:allocator_may_return_null=1"
everywhere 2 t/arguments "$scratch"
finish
