#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The benchmarks stop if any method loses a particle or leaves a wrong ghost. Their times are not looked at.
for backend in $backends; do
    case $backend in strict+aware | worker) continue ;; esac
    for run in 1:aos 2:soa; do
        launch "$backend" "${run%:*}" bench/particles --count 20000 --repeats 1 --layout "${run#*:}" &&
            [ "$(grep -cE '^(migrate|[0-9]+-lists) +selvage ' "$output")" -eq 4 ]
        result $? "$backend on ${run%:*}: bench/particles verifies migrations and index exchanges in ${run#*:}"
    done
done
launch cpu 1 bench/plan --quick && grep -Eq '^ +64 +26 ' "$output" && grep -Eq '^ +1000000 +26 ' "$output"
result $? "one rank of a million builds an exchange with its 26 peers"
grep -Eq '^owner of a particle, ns( +[0-9.]+){4}$' "$output"
result $? "one rank of 100,000 migrates particles to all the others"
finish
