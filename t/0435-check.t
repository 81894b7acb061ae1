#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

everywhere 3 t/check

export SELV_CHECK=1
for backend in $backends; do
    [ "$backend" != worker ] || continue
    launch "$backend" 3 examples/mpi/mg --class S && launch "$backend" 3 examples/mpi/mesh &&
        launch "$backend" 3 examples/mpi/md --melt --cells 4 --steps 21 && ! grep -qi nan "$output"
    result $? "$backend on 3: correct programs pass the checks"
done
finish
