#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    [ "$backend" != worker ] || continue
    launch "$backend" 2 tools/selvage-info && grep -q '^takes managed memory: ' "$output" && grep -q '^back ends: ' "$output" &&
        [ "$(grep -cE '^ +[01]  .*(device [0-9]+ |uses no GPU)' "$output")" -eq 2 ]
    result $? "$backend: selvage-info has the build, MPI's answer, and a row for each rank"
done
export SELV_STRICT_DEVICES=3
launch strict+aware 2 tools/selvage-info --json --early && grep -q '"takes_device_memory": true' "$output" &&
    grep -q '{"rank": 1, .*"device": 1, .*"idle": 1, "poor": false' "$output" &&
    { ! command -v json_pp >/dev/null || json_pp <"$output" >/dev/null; }
result $? "selvage-info --json is JSON, with each rank's device"
! launch nonsense 2 tools/selvage-info && [ "$(grep -c 'the choices are' "$output")" -eq 1 ]
result $? "selvage-info reports a bad setting once"

version="Selvage $(sed -n 's/^#define PACKAGE_VERSION "\(.*\)"/\1/p' config.h)"
for tool in tools/selvage-embed tools/selvage-info tools/selvage-place bench/alloc bench/layout bench/place; do
    $tool -h >"$output" && grep -q "^usage: .*${tool#*/} " "$output" && [ "$($tool --help)" = "$(cat "$output")" ] &&
        [ "$($tool --version)" = "$version" ]
    result $? "$tool answers -h, --help and --version"
    $tool --nonsense 2>"$output"
    [ $? -eq 2 ] && grep -q -e --nonsense "$output" && { $tool one two 2>"$output"; [ $? -eq 2 ]; } && grep -q '^usage: ' "$output"
    result $? "$tool refuses an unknown option, naming it, and stray arguments"
done
for example in examples/mpi/mg examples/mpi/lbm examples/mpi/md examples/mpi/mesh bench/halo bench/particles; do
    launch cpu 2 $example --version && [ "$(grep -cxF "$version" "$output")" -eq 1 ]
    result $? "$example on 2 prints the version once"
done
for option in -h --help; do
    launch cpu 2 examples/mpi/mg $option && [ "$(grep -c '^usage: mg ' "$output")" -eq 1 ]
    result $? "mg $option on 2 prints the usage once"
done

if ! grep -q 'define SELVI_WITH_HWLOC' config.h; then
    skip "selvage-place plans" "built without hwloc"
    finish
    exit
fi

node=$top_srcdir/t/fixtures/two-sockets.xml
place() {
    tools/selvage-place --topology "$@" >"$output" 2>&1
}

# gives ROWS ARGUMENTS...: the rows are joined by spaces.
gives() {
    rows=$1
    shift
    place "$@" --tsv && [ "$(xargs <"$output")" = "rank pci_id locality $rows" ]
}

gives '0 0000:81:00.0 local 1 0000:82:00.0 local 2 0001:81:00.0 local 3 0001:91:00.0 local 4 0000:81:00.0 local' "$node" --ranks 5 &&
    grep -q "^0$(printf '\t')0000:81:00.0$(printf '\t')local\$" "$output"
result $? "the four GPUs are told from consoles, a switch and an accelerator, and unbound ranks spread"
plan='0 0001:81:00.0 local 1 0000:81:00.0 local 2 0001:91:00.0 remote'
gives "$plan" "$node" --cpus 0:1-3:4,6
result $? "bound ranks get local GPUs, or else the nearest, on CPUs that a cgroup withheld too"
gives '0 0000:82:00.0 remote 1 - - 2 0000:81:00.0 local' "$node" --cpus=0:1:1 --visible=0-1::0
result $? "each rank gets a GPU that it sees, or none"
place "$node" --cpus 0:1-3:4,6 --slurm --svg "$scratch/node.svg" && [ "$(cat "$output")" = '--gpu-bind=map_gpu:2,0,3 --gres-flags=allow-task-sharing' ] &&
    [ "$(grep -c '<path' "$scratch/node.svg")" -eq 3 ] && [ "$(grep -c dasharray "$scratch/node.svg")" -eq 1 ] &&
    grep -q 'GPU 1 (idle)' "$scratch/node.svg" && tail -n 1 "$scratch/node.svg" | grep -q '</svg>'
result $? "the plan comes as an option of srun, and as a picture"

gives "$plan" "$node" --cpus '0-0:3,1-2:4, 6'
result $? "a list may be out of order, and have a range of one CPU and a space after a comma"

gives "$plan" "$node" --cpus 0x1:0x000000000000000E:0x00000000,0x00000050
result $? "the masks of Slurm and of hwloc give the same plan as lists"
# shellcheck disable=SC2002 # a pipe has no size, unlike a file
cat "$node" | gives "$plan" - --cpus 0:1-3:4,6
result $? "a topology may come on standard input"
sed '/^        <object type="Bridge"/,/^        <\/object>/d' "$node" >"$scratch/bare.xml"
place "$scratch/bare.xml" --ranks 1 --tsv && grep -q 'export it again with lstopo --whole-io' "$output"
result $? "a file without I/O devices gets a hint"

# Without its libxml2 plug-in, hwloc reads only what lstopo writes.
iconv -f UTF-8 -t UTF-16 "$node" >"$scratch/utf16.xml"
! (export HWLOC_LIBXML=0 && place "$scratch/utf16.xml" --ranks 1) && grep -q 'utf16.xml: .* as lstopo .* writes it, in UTF-8' "$output"
result $? "a file in UTF-16 that hwloc cannot read is refused, with the way to make a good one"

head -c 2000 "$node" >"$scratch/short.xml"
: >"$scratch/empty.xml"
echo '<html></html>' >"$scratch/page.xml"
sed 's/version="2.0">/version="9.0">/' "$node" >"$scratch/new.xml"
sed 's/"Package"/"Parcel"/' "$node" >"$scratch/damaged.xml"
for case in 'missing.xml:No such file' '.:directory' 'new.xml:too new' 'short.xml:not a whole topology' \
    'empty.xml:not a whole topology' 'page.xml:not a whole topology' 'damaged.xml:HWLOC_XML_VERBOSE'; do
    ! place "$scratch/${case%%:*}" --ranks 1 && grep -q "^selvage-place: $scratch/${case%%:*}: .*${case#*:}" "$output"
    result $? "the file ${case%%:*} is refused: ${case#*:}"
done
for case in '--cpus 0:x/rank 1: .*malformed' '--cpus 0,/malformed' '--cpus 1--2/malformed' '--cpus 3-1/backwards' '--cpus 0::1/empty' \
    '--cpus 6-9/no CPU 8; it has 0-7' '--cpus 9999/no CPU 9999' '--cpus 99999999999999999999/below 8192' \
    '--cpus 4294967296/malformed' '--cpus 01/malformed' '--cpus 1x2/malformed' '--cpus 2-/malformed' '--cpus 0,3-1/backwards' \
    '--cpus 0x/malformed' '--cpus 0x1,0x2:0/malformed' '--cpus 0x00000001,0x00000002/put colons' '--ranks 1 --tsv --svg -/standard output' '--cpus 0x0/empty' '--cpus 0x100/no CPU 8' '--cpus 0x1,,0x0:0/no CPU 64' \
    '--ranks 1 --ranks 1/twice' '--ranks 0/from 1' '--ranks 2x/from 1' \
    '--ranks 1 --visible 4/no GPU 4' '--ranks 3 --visible 0:1/one for each rank' '--ranks 1 --cpus 0/either' '--ranks/needs a value'; do
    # shellcheck disable=SC2086 # several arguments
    ! place "$node" ${case%/*} && grep -q "^selvage-place: .*${case#*/}" "$output"
    result $? "${case%/*} is refused"
done
! place "$node" --cpus "$(printf '\357\273\2770')" && grep -q 'malformed; .* as in 0-7,16' "$output"
result $? "a byte-order mark in a list is refused, with an example of a good list"

if [ -z "${SELV_TEST_DATA:-}" ]; then
    skip "the GPUs of real nodes are found" "SELV_TEST_DATA is not set"
    finish
    exit
fi
for file in "$SELV_TEST_DATA"/topologies/*.xml; do
    name=${file##*/}
    if ! place "$file" --ranks 1 && grep -q 'too new' "$output" && grep -q '<topology version="3' "$file"; then
        skip "$name has exactly the listed GPUs" "it is too new for this hwloc"
        continue
    fi
    [ "$(sed -n 's/^GPU [0-9]*: \([^,]*\),.* CPUs \([-0-9,]*\).*/\1 \2/p' "$output")" = \
        "$(awk -v name="$name" '$1 == name { print $2, $4 }' "$SELV_TEST_DATA/topologies/gpus.tsv")" ]
    result $? "$name has exactly the listed GPUs, with their CPUs"
    program cpu 0 t/place "$file" real
done
place "$SELV_TEST_DATA/topologies/tioga-mi250x.xml" --cpus 1-7:9-15:17-23:25-31:33-39:41-47:49-55:57-63 --slurm &&
    [ "$(cat "$output")" = '--gpu-bind=map_gpu:4,5,2,3,6,7,0,1 --gres-flags=allow-task-sharing' ]
result $? "a Frontier-like node gets the map of its user guide"
finish
