# shellcheck shell=sh
# What the TAP scripts share. They run in the build directory.
#   SELV_TEST_BACKENDS  the back ends to test, in place of all that are present
#   SELV_TEST_WRAPPER   a command to put before each program, such as compute-sanitizer
set -u
# shellcheck source=/dev/null
. t/config.sh
: "${top_srcdir:?}"

unset SELV_BACKEND SELV_DEVICE SELV_TRANSPORT SELV_STREAM_ORDERED SELV_GPU_AWARE_MPI SELV_POOL SELV_OVERSUBSCRIBE
unset SELV_BIND SELV_REPORT_LEAKS SELV_STRICT_MAPPINGS SELV_STRICT_MEMORY SELV_TIMING SELV_CHECK SELV_CHECK_TIMEOUT
unset SELV_LAYOUT SELV_PROFILE SELV_CACHE_DIR
export SELV_STRICT_DEVICES=4 SELV_CACHE=no
# The tests start up to 8 ranks, on any machine and as any user.
export OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
# PoCL would take every core for each rank, and compile a kernel again for each shape of its launches.
export POCL_CPU_MAX_CU_COUNT=1 POCL_WORK_GROUP_SPECIALIZATION=0
# Open MPI otherwise waits a second or two after each program that is meant to fail.
export OMPI_MCA_odls_base_sigkill_timeout=0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
output=$scratch/output
count=0

# result STATUS SENTENCE: one test, which shows $output if it failed.
result() {
    count=$((count + 1))
    if [ "$1" -eq 0 ]; then
        echo "ok $count - $2"
    else
        echo "not ok $count - $2"
        [ ! -f "$output" ] || sed 's/^/# /' "$output"
    fi
}

skip() {
    count=$((count + 1))
    echo "ok $count - $1 # SKIP $2"
}

# unless_opencl WHAT WHY: skips WHAT, and fails, if $backend is opencl.
unless_opencl() {
    [ "$backend" = opencl ] || return 0
    skip "opencl: $1" "$2"
    return 1
}

finish() {
    echo "1..$count"
}

# needs_hdf5 WHAT: ends the script in a build without it.
needs_hdf5() {
    ! grep -q '^HDF5_LIBS = .' Makefile || return 0
    skip "$1" "built without HDF5"
    finish
    exit
}

# strict+aware is strict in the mode that plays a GPU-aware MPI, and worker is the example back end.
backends=${SELV_TEST_BACKENDS:-$(t/backends | sed 's/^strict$/strict strict+aware/')}
if [ -z "$backends" ]; then
    echo "Bail out! t/backends found no back end"
    exit 1
fi

# launch BACKEND RANKS COMMAND...: the output goes to $output. With 0 ranks there is no launcher.
launch() (
    export SELV_BACKEND="${1%+aware}"
    [ "$1" = "$SELV_BACKEND" ] || export SELV_GPU_AWARE_MPI=yes
    # OpenCL compiles every kernel at run time, so the tests share a cache.
    [ "$1" != opencl ] || export SELV_CACHE=yes SELV_CACHE_DIR="$PWD/t/cache"
    export SELV_TEST_RANKS="$2"
    launcher="$MPIEXEC -n $2"
    [ "$2" -gt 0 ] || launcher=
    shift 2
    # shellcheck disable=SC2086 # both are commands with options
    exec timeout "${SELV_TEST_TIMEOUT:-300}" $launcher ${SELV_TEST_WRAPPER:-} "$@" >"$output" 2>&1 </dev/null
)

# relay LABEL STATUS: passes on the results that a program printed.
relay() {
    while IFS= read -r line; do
        case $line in
        "ok - "* | "not ok - "*)
            count=$((count + 1))
            echo "${line%% - *} $count - $1: ${line#* - }"
            ;;
        "done") ;;
        *) echo "# ${line#\# }" ;;
        esac
    done <"$output"
    if [ "$2" -ne 0 ] && grep -q '^# rank [0-9]*, [^ ]*: [a-z_]*: this opencl device has no [a-z]* memory' "$output"; then
        skip "$1: the rest of the program" "it needs pinned or managed memory, which this device lacks"
    elif [ "$2" -ne 0 ] || ! grep -q '^done$' "$output"; then
        count=$((count + 1))
        echo "not ok $count - $1: the program ran to its end (exit status $2)"
    fi
}

# program BACKEND RANKS COMMAND...
program() {
    launch "$@"
    status=$?
    if [ "$2" -gt 0 ]; then relay "$1 on $2" $status; else relay "$1" $status; fi
}

# everywhere RANKS COMMAND...: on each back end. Without MPI, the two modes of strict are the same.
everywhere() {
    for backend in $backends; do
        [ "$1:$backend" = 0:strict+aware ] || program "$backend" "$@"
    done
}
