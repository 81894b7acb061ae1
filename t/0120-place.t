#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

node=$top_srcdir/t/fixtures/two-sockets.xml
program cpu 0 t/place "$node"
if ! grep -q 'define SELVI_WITH_HWLOC' config.h; then
    skip "ranks are placed on a made-up node" "built without hwloc"
    finish
    exit
fi

scene() {
    program cpu 4 t/placement "$1" "$node" "$2"
}
scene whole "each rank gets its own local GPU, and a later context keeps it"
scene crowded "ranks on one socket take all GPUs, and the remote ones say why"
scene partitions "partitions under one PCI id count as GPUs of their own"
scene useless "ranks that MPI does not know to share a node still take different GPUs"
scene split-crowded "two communicators on one socket take different GPUs"
scene alone-crowded "so do four"
scene some "ranks that are only a part of the node spread out, or say that GPUs are idle"
scene program "a device that the program chose is kept, and noted as poor"
scene two "the program's device stays current if SELV_DEVICE names another"
scene mpi "device 0, left current in every rank, is no choice"
scene mpi-alone "nor is it for a rank that decides alone, unless it is the node's first"
scene setting "SELV_DEVICE is kept, and the others make way"
scene early "a choice before MPI_Init is even, made current and kept, and reported if it is poor"
scene early-crowded "it is even with all ranks on one socket too"
scene early-slurm "under Slurm, which gives all the bindings, it is local as well"
scene bind "unbound ranks spread evenly, and are bound beside their GPUs"
finish
