#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"
# shellcheck source=t/support/published.sh
. "$top_srcdir/t/support/published.sh"

# A node is a network namespace with a host name of its own. It lasts as long as the process that holds it.
holders=
trap 'kill $holders 2>/dev/null; rm -rf "$scratch"' EXIT

on() {
    node=$1
    shift
    nsenter --target "$(cat "$scratch/$node")" --net --uts "$@"
}

make_node() {
    # shellcheck disable=SC2016 # for the shell in the namespace
    unshare --net --uts sh -c 'hostname "$0" && ip link set lo up && echo $$ >"$1" && exec sleep 900' "$1" "$scratch/$2" >/dev/null 2>&1 &
    holders="$holders $!"
    while [ ! -s "$scratch/$2" ] && kill -0 $! 2>/dev/null; do sleep 0.1; done
    [ -s "$scratch/$2" ]
}

one=192.0.2.1 two=192.0.2.2
make_nodes() {
    unshare --net --uts true && make_node node-one $one && make_node node-two $two &&
        on $one ip link add cable type veth peer name cable netns "$(cat "$scratch/$two")" || return
    for node in $one $two; do
        on "$node" ip address add "$node/24" dev cable && on "$node" ip link set cable up || return
    done
}

# The launcher calls this in place of ssh.
cat >"$scratch/remote-shell" <<END
#!/bin/sh
while [ ! -f "$scratch/\$1" ]; do shift; done
holder=\$(cat "$scratch/\$1")
shift
exec nsenter --target "\$holder" --net --uts sh -c "\$*"
END
chmod +x "$scratch/remote-shell"

# With MPICH 4.0 over UCX's TCP, even a plain MPI program often hangs in MPI_Finalize.
if ! $MPIEXEC --version 2>&1 | grep -qE 'OpenRTE|Open MPI' || ! make_nodes 2>/dev/null; then
    skip "a job runs on two nodes" "needs Open MPI, ip, and the right to make network namespaces"
    finish
    exit
fi
options="--host $one:2,$two:2 --bind-to none --mca plm_rsh_agent $scratch/remote-shell"
options="$options --mca pml ob1 --mca btl self,tcp --mca btl_tcp_if_include cable"
MPIEXEC="nsenter --target $(cat "$scratch/$one") --net --uts $MPIEXEC $options"
export SELV_STRICT_DEVICES=2

launch strict 4 tools/selvage-info &&
    [ "$(awk '$2 ~ /^node-/ { print $2, $4 }' "$output" | xargs)" = 'node-one strict:0 node-one strict:1 node-two strict:0 node-two strict:1' ]
result $? "each node's two ranks get its two GPUs"
launch strict+aware 4 tools/selvage-info --check && grep -q '^ok  *context: 4 ranks on 2 nodes' "$output" &&
    [ "$(sed -n 's/^ok  *\(.*\) nodes: latency.*/\1/p' "$output" | xargs)" = 'peer within staged within direct within staged between direct between' ]
result $? "selvage-info --check tries the transports within and between the nodes"

for backend in $backends; do
    [ "$backend" != worker ] || continue
    program "$backend" 4 t/nodes
    launch "$backend" 4 examples/mpi/mg --class S && has_the_norm 0.5307707005734e-4 "$output"
    result $? "$backend on two nodes: mg gives the published norm"
    [ "$backend" != strict+aware ] || continue
    launch "$backend" 4 examples/mpi/md --melt && follows_the_log "$output"
    result $? "$backend on two nodes: the melt follows the published log"
done
finish
