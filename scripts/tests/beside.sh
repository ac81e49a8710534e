#!/usr/bin/env bash
# Jobs that run side by side: each runs, no more at once than there are cores, and no failure is lost or made up.

# shellcheck source=scripts/tests/check.sh
source "$(dirname "$0")/check.sh"

# script CORES TEXT: runs it in a shell of its own, where a failed command ends it.
script() {
  (cd "$(mktemp -d -p "$scratch")" && timeout 120 bash -c "source \"\$0\"; nproc() { echo $1; }; $2" "$ROOT/scripts/common.sh")
}

# shellcheck disable=SC2016 # the other shell expands them
for cores in 1 2 5; do
  says "ran 12" script $cores '
    job() { mkdir -p now ended; touch "now/$1"; sleep 0.05; (($(ls now | wc -l) <= $(nproc))); mv "now/$1" ended; }
    for i in {1..12}; do beside job "$i"; done; joined; echo "ran $(ls ended | wc -l)"'
  # A bare `wait` makes the shell forget its jobs, as a process id that is used again does.
  says "all well" script $cores 'beside true; beside true; wait; beside true; joined; echo all well'
  says "all well" script $cores 'inner() { beside true; beside true; joined; }; beside inner; beside inner; joined; echo all well'
  for job in false 'exit 3' 'false; true' 'kill -KILL $BASHPID' 'beside false; joined'; do
    for order in 'beside job; beside true; beside true' 'beside true; beside true; beside job' 'beside job; wait'; do
      refuses began script $cores "job() { echo began; $job; }; $order; joined"
    done
  done
done
says "they met" script 2 'mkfifo pipe; beside cat pipe; beside sh -c "echo they met >pipe"; joined'
refuses "still waited" script 2 'slow() { sleep 0.2; touch ended; }; trap "[[ ! -e ended ]] || echo still waited" EXIT; beside slow; beside false; joined'
