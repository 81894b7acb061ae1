#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

if ! echo "$backends" | grep -qw opencl; then
    skip "the OpenCL back end" "it is not built, or no driver has a usable device"
    finish
    exit
fi

program opencl 0 t/opencl_source
[ "$(grep -c '^# printed -1   8% ll$' "$output")" -eq 2 ]
result $? "a kernel prints what the host does"
SELV_GPU_AWARE_MPI=yes program opencl 2 t/opencl_devices coarse

launch cpu 0 tools/selvage-info && grep -A 1 '^The opencl devices' "$output" | grep -q '^ *0  .* GiB'
result $? "selvage-info lists the devices, also where another back end is in use"

# chooses ROLE DEFAULT NAMED: what a context gets by default, and when it asks for opencl.
chooses() {
    launch opencl 0 t/opencl_devices "$1" &&
        grep -q "^default: $2" "$output" && grep -q "^named: $3" "$output"
}

native=$(t/backends | grep -xE 'cuda|hip')
if [ -n "$native" ]; then
    chooses 'named gpu' "$native " 'opencl '
    result $? "a GPU that $native serves is left to it"
    finish
    exit
fi
chooses 'named' 'cpu .*opencl has no GPU ("Abacus 9" is no GPU)' 'opencl '
result $? "a runtime on the CPU is used only on request"
chooses 'named gpu' 'opencl \[0000:3b:00.1\] a GPU is present that only OpenCL serves' 'opencl '
result $? "a GPU is the default, and has its PCI address"
lacks='"Abacus 9" lacks double precision, 64-bit atomics'
chooses 'named weak gpu' "cpu .*$lacks" "refused: .*$lacks"
result $? "a GPU that lacks something is refused with its name and all that it lacks"
chooses 'named specific' 'cpu ' 'refused: .*"Abacus 9" lacks generic addresses'
result $? "so is a runtime without generic addresses"
chooses 'named specific gpu' 'opencl ' 'opencl ' && chooses 'named specific old gpu' refused 'refused: .*"Abacus 9" lacks generic addresses'
result $? "a GPU that reports none is used if it compiles them"
mkdir "$scratch/none"
OCL_ICD_VENDORS=$scratch/none OCL_ICD_FILENAMES='' chooses '' 'cpu ' 'refused: .*the loader finds no driver'
result $? "without a driver the default is the CPU"
finish
