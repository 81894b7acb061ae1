#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# The benchmark stops if any method leaves a wrong cell. Its times are not looked at.
for backend in $backends; do
    [ "$backend" != worker ] || continue
    for ranks in 1 2; do
        case $backend:$ranks in
        cpu:*) methods='selvage datatypes packed' ;;
        strict* | opencl:*) methods=selvage ;;
        *:1) methods='selvage fused source-to-ghosts selvage-buffered pack-unpack' ;;
        *) methods='selvage ipc fused-staged' ;;
        esac
        launch "$backend" $ranks bench/halo --tsv --case medium --split fastest --repeats 1
        status=$?
        for method in $methods; do
            grep -Eq "^medium	$method	[0-9.]+\$" "$output" || status=1
        done
        result $status "$backend on $ranks: bench/halo verifies $methods"
    done
    case $backend in strict*) continue ;; esac
    unless_opencl "the other cases of bench/halo" "they are too large for a runtime on the CPU" || continue
    launch "$backend" 2 bench/halo --tsv --case small --queued --repeats 1 &&
        [ "$(grep -cE '^small	selvage(-graph)?(-host)?	[0-9.]+$' "$output")" -eq 4 ]
    result $? "$backend on 2: bench/halo verifies queued exchanges, and a graph of them"
    launch "$backend" 1 bench/halo --tsv --case boxes --repeats 1 && [ "$(grep -cE '^(boxes|stencil)-(256|64|32)	selvage	' "$output")" -eq 6 ]
    result $? "$backend: bench/halo verifies halos and a stencil over many boxes"
    launch "$backend" 1 bench/halo --tsv --case transpose --repeats 1 && [ "$(grep -cE '^[a-z]+-[12]	selvage	' "$output")" -eq 6 ]
    result $? "$backend: bench/halo verifies transpositions"
    launch "$backend" 1 bench/halo --tsv --case axes --repeats 1 && [ "$(grep -cE '^[a-z]+-[46]	selvage	' "$output")" -eq 5 ]
    result $? "$backend: bench/halo verifies faces and a stencil of four and six axes"
    launch "$backend" 1 bench/step --tsv --repeats 1 && [ "$(grep -cE '^step	(graph|eager)	[0-9.]+$' "$output")" -eq 2 ]
    result $? "$backend: bench/step verifies its steps and its dot product"
    launch "$backend" 2 bench/halo --tsv --case medium --variants --repeats 1 &&
        [ "$(grep -cE '^medium	selvage-(aos|aosoa|odd|float)	' "$output")" -eq 4 ]
    result $? "$backend on 2: bench/halo verifies the variants"
done
finish
