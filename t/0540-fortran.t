#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

grep -ohE 'SELV_[A-Z0-9_]+ = -?[0-9]+' "$top_srcdir/fortran/selvage.F90" >"$scratch/constants"
while read -r name _ value; do
    grep -rqE "$name (= $value([^0-9]|\$)|\\($value\\))" "$top_srcdir/include" || echo "$name"
done <"$scratch/constants" >"$output"
[ -s "$scratch/constants" ] && [ ! -s "$output" ]
result $? "the module's constants are those of the headers"

for backend in $backends; do
    [ "$backend" != worker ] || continue
    if [ -x examples/fortran/heat ]; then
        program "$backend" 3 t/fortran "$scratch"
        launch "$backend" 4 examples/fortran/heat && grep -q '^corner 0.006047$' "$output"
        result $? "$backend on 4: the example gives the exact decay"
    else
        skip "$backend: the Fortran module" "it was not built"
    fi
done
finish
