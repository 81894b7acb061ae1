#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

needs_hdf5 "the formats of files"

for backend in $backends; do
    case $backend in strict+aware | worker) continue ;; esac
    program "$backend" 2 t/samples "$top_srcdir/t/fixtures/format-1" read
done
program cpu 3 t/samples "$scratch" write

# reads WHAT SENTENCE MODULE
reads() {
    if "${SELV_TEST_PYTHON:-python3}" -c "import h5py, $3" 2>/dev/null; then
        "${SELV_TEST_PYTHON:-python3}" "$top_srcdir/t/support/read_samples.py" "$1" "$scratch" >"$output" 2>&1
        result $? "$2"
    else
        skip "$2" "SELV_TEST_PYTHON names no Python with h5py and $3"
        return 1
    fi
}

reads image "VTK reads images, with their places, names, vectors and values" vtkmodules
reads levels "VTK reads two levels as AMR" vtkmodules
reads swarm "VTK reads a swarm as points" vtkmodules
reads checkpoint "h5py finds the values, the shapes and the checksums that the manual defines" numpy || { finish && exit; }

# altered HOW: reads a copy of the sample that h5py has changed.
altered() {
    mkdir "$scratch/$1" && cp "$scratch/sample.h5" "$scratch/axes.h5" "$scratch/$1" &&
        "${SELV_TEST_PYTHON:-python3}" "$top_srcdir/t/support/read_samples.py" alter "$scratch/$1" "$1" >"$output" 2>&1 &&
        launch cpu 1 t/samples "$scratch/$1" read
}

SELV_TEST_WRAPPER=
! altered value && grep -q '"atoms/id" does not have the checksum' "$output"
result $? "two values that have changed places are found"
! altered newer && grep -q 'format version 2, but Selvage .* reads versions up to 1' "$output"
result $? "a newer format is refused"
! altered foreign && grep -q 'is an HDF5 file, but not a checkpoint' "$output"
result $? "another HDF5 file is refused"
! altered compress && grep -q 'compressed.*h5repack' "$output"
result $? "a compressed file is refused, with the cure"
altered annotate && grep -q '^ok' "$output"
result $? "a user's own groups, datasets and attributes do no harm"
finish
