#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The benchmark stops if a kernel through a view and its raw twin disagree, or a conversion is wrong.
for backend in $backends; do
    case $backend in strict* | worker) continue ;; esac
    unless_opencl "the benchmarks of layouts, kernels and lambdas" "their raw twins are for CUDA, HIP and the host" || continue
    launch "$backend" 0 bench/layout --count=65536 --repeats 1 &&
        [ "$(grep -cE '^(drift|ionise|stencil|sum_rows|convert_|blur)' "$output")" -eq 26 ]
    result $? "$backend: bench/layout verifies and times all its pairs"
    launch "$backend" 0 bench/kernels --count=262144 --repeats 1 &&
        [ "$(grep -cE '^(value_|table_|two_layouts|deposit|stencil|reduction )' "$output")" -eq 21 ]
    result $? "$backend: so does bench/kernels"
    [ -x bench/lambdas ] || continue
    launch "$backend" 0 bench/lambdas --count=16384 --repeats 1 && [ "$(grep -cE '^(stencil|dot|push|relax) ' "$output")" -eq 8 ]
    result $? "$backend: so does bench/lambdas"
done
! launch cpu 0 bench/layout --count 1000 && grep -q '^usage' "$output"
result $? "a count that is no multiple of 1024 is refused"
finish
