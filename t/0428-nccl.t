#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for ranks in 2 3; do program mocked $ranks t/nccl-mocked; done
export SELV_TEST_NO_NCCL=yes
program mocked 2 t/nccl-mocked
for backend in $backends; do
    case $backend in cuda | hip) program "$backend" 2 t/nccl ;; esac
done
finish
