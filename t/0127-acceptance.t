#!/bin/sh
# shellcheck disable=SC2030,SC2031 # each setting is meant for its subshell alone
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

# passes BACKEND RANKS LINE...: the check passes, and has lines that match these.
passes() {
    launch "$1" "$2" tools/selvage-info --check && shift 2 && has 'verdict: passed$' "$@" && ! has FAILED
}

fails() {
    ! launch "$1" "$2" tools/selvage-info --check && shift 2 && has 'verdict: FAILED$' "$@"
}

has() {
    for line; do grep -q "^$line" "$output" || return; done
}

figures='latency [0-9.]* us, bandwidth [0-9.]* GB/s$'
for backend in $backends; do
    [ "$backend" != worker ] || continue
    peer="ok  *peer within nodes: $figures"
    [ "$backend" != opencl ] || peer='unused  *peer within nodes: '
    passes "$backend" 2 '\(ok\|note\)  *placement' "$peer" "ok  *staged within nodes: $figures" \
        'unused  *transports between nodes' '\(ok\|unused\)  *direct within nodes'
    result $? "$backend: selvage-info --check passes, with figures for each transport"
done

passes strict+aware 3 'trying direct within nodes; .*SELV_GPU_AWARE_MPI=no$' "ok  *direct within nodes: $figures"
result $? "it names direct, and the cure for a crash, before it tries that"
lines=$(wc -l <"$output")
passes strict+aware 6 'note  *placement: 4 of 6 ranks share a GPU' && [ "$(wc -l <"$output")" -eq $((lines + 1)) ]
result $? "twice the ranks add only a note on the GPUs that they share"
(export SELV_DEVICE=1 && fails strict 2 'FAILED  *placement: 2 of 2 ranks share a GPU while another is idle' ' *cure: unset SELV_DEVICE')
result $? "ranks on one GPU of four fail it"
for mappings in 'refused:may not map' 'lossy:does not arrive'; do
    (export SELV_STRICT_MAPPINGS="${mappings%:*}" &&
        fails strict+aware 2 "FAILED  *peer within nodes: .*${mappings#*:}" ' *cure: .*SELV_TRANSPORT=staged' 'unused  *direct within' &&
        export SELV_TRANSPORT=' Staged' && passes strict+aware 2 'ok  *staged within nodes')
    result $? "${mappings%:*} mappings fail it, and the cure that it names makes it pass"
done
(export SELV_TRANSPORT=fast && fails cpu 2 'FAILED  *context: .*SELV_TRANSPORT is "fast"')
result $? "a misspelt setting fails it"
(export SELV_TRANSPORT=self && fails cpu 2 'FAILED  *self within nodes: ' ' *cure: give SELV_TRANSPORT another')
result $? "so does a transport that reaches no other rank"
(export SELV_TRANSPORT=nccl && fails cpu 2 'FAILED .*the transport nccl needs the cuda or hip' ' *cure: run on GPUs with NCCL')
result $? "so does nccl without a GPU"
(export SELV_STRICT_MEMORY=4M && fails strict 2 'FAILED .*the simulated device is full' ' *cure: free some memory')
result $? "a full device fails it, and is named"
! (export SELV_DEVICE=9 && launch strict 2 tools/selvage-info --check --early) && [ "$(grep -c 'asks for device 9' "$output")" -eq 1 ] && has 'verdict: FAILED'
result $? "a failure before MPI_Init is reported once"
(export SLURM_STEP_NUM_TASKS=4 && fails cpu 1 'FAILED  *launch: ' ' *cure: add --mpi=')
result $? "tasks of srun that MPI has not joined fail it"
! launch strict+aware 2 t/info-with-faults --check && has 'FAILED  *direct within nodes: rank [01] has received wrong data' ' *cure: set SELV_GPU_AWARE_MPI=no'
result $? "an MPI that spoils one byte of device memory fails it"
finish
