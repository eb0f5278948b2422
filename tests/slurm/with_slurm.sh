#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm, then stops it. Needs root, slurm-wlm, munge and iproute2.
# All of it lives in new network and process namespaces: only loopback exists there, and no daemon or job
# can outlast this script.
set -euo pipefail

if [ -z "${RUNNER_TEST_SLURM:-}" ]; then
  RUNNER_TEST_SLURM=$(mktemp -d)
  export RUNNER_TEST_SLURM
  trap 'rm -rf "$RUNNER_TEST_SLURM"' EXIT
  unshare --net --pid --fork --kill-child --mount-proc "$0" "$@"
  exit
fi

folder=$RUNNER_TEST_SLURM
chmod 755 "$folder"
ip link set lo up
# Slurm resolves names with AI_ADDRCONFIG, which finds nothing while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo

mungekey --create --keyfile="$folder/munge.key"
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
  --log-file="$folder/munged.log" --seed-file="$folder/munge.seed"

export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
mkdir "$folder/state" "$folder/spool"
slurmctld
slurmd

for _ in $(seq 100); do
  [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ] && break
  sleep 0.2
done
if [ "$(sinfo --noheader --format=%t)" != idle ]; then
  tail -n 20 "$folder"/*.log
  exit 1
fi
"$@"
