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
scene split "two communicators of one node take different GPUs"
scene alone "so do four"
scene program "a device that the program chose is kept, and noted as poor"
scene setting "SELV_DEVICE is kept, and the others make way"
scene early "a choice before MPI_Init is local, made current, and kept"
scene early-crowded "a poor choice before MPI_Init is kept and reported"
scene bind "unbound ranks spread evenly, and are bound beside their GPUs"
finish
