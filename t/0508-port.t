#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

launch cpu 4 examples/port/plain && grep '^residual 0.147455473' "$output" >"$scratch/wanted"
result $? "the program runs before its port"
for backend in $backends; do
    case $backend in strict+aware | worker) continue ;; esac
    for run in adopted:4 jacobi:1 jacobi:4; do
        launch "$backend" "${run#*:}" "examples/port/${run%:*}" && grep -qxFf "$scratch/wanted" "$output"
        result $? "$backend on ${run#*:}: examples/port/${run%:*} gives the same residual"
    done
done
finish
