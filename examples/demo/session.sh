#!/usr/bin/env bash
# What a user might type on a new cluster of four nodes. scripts/demo runs it inside `rota up`.
set -euo pipefail

say() { printf '\n# %s\n' "$*"; }

typed() {
    echo "\$ $*"
    "$@"
}

# Shows the submission and its answer, and sets `job` to the new id.
submit() {
    local answer
    answer=$(typed rota submit "$@")
    echo "$answer"
    [[ ${answer#*$'\n'} =~ [0-9]+ ]]
    job=${BASH_REMATCH[0]}
}

# usage: field NAME JSON
field() { [[ $2 =~ \"$1\":\ ?\"([^\"]*)\" ]] && echo "${BASH_REMATCH[1]}"; }

# Fails unless every job completed, and started by its promise.
promises_beside_starts() {
    local row='%-5s %-9s %-8s %-9s %-12s %-12s %s\n' record promised start margin verdict nodes
    local jobs=0 faults=0
    # shellcheck disable=SC2059 # The format is the constant above.
    printf "$row" JOB NAME NODES SUBMITTED "PROMISED BY" STARTED PROMISE
    while read -r record; do
        # An array's tasks have records of their own.
        [[ $record == *'"array":null'* ]] || continue
        promised=$(field promised "$record")
        start=$(field start "$record")
        margin=$(($(date -d "$promised" +%s%3N) - $(date -d "$start" +%s%3N)))
        verdict="kept, with $((margin / 1000)).$((margin % 1000 / 100)) s to spare"
        ((margin >= 0)) || verdict="BROKEN by $((-margin)) ms"
        [[ $(field state "$record") == completed ]] || verdict="DID NOT COMPLETE"
        [[ $verdict == kept* ]] || ((++faults))
        nodes=${record#*'"node_count":'}
        # shellcheck disable=SC2059
        printf "$row" "$(field label "$record")" "$(field name "$record")" "${nodes%%,*}" \
            "$(date -d "$(field submit "$record")" +%T)" "$(date -d "$promised" +%T)" \
            "$(date -d "$start" +%T.%1N)" "$verdict"
        ((++jobs))
    done < <(rota history --json)
    printf '\n%d of %d jobs completed and started by their promise.\n' $((jobs - faults)) "$jobs"
    ((jobs > 0 && faults == 0))
}

typed rota nodes

say "This job takes three nodes. It asks for 15 seconds and, like most jobs, will end early."
submit -J first -N 3 --exclusive -t 15s -- sleep 6

say "This one needs all four, so it must wait. It is told at once by when it will start."
submit wide.job
wide=$job

say "Ask before submitting: what about the idle node, for a minute?"
typed rota when -N 1 --exclusive -t 1m

say "A shorter job fits into that gap, and delays nobody."
submit -J backfill -N 1 --exclusive -t 8s -- sleep 3

say "A long one may not pass the wide job."
submit -J long -N 2 --exclusive -t 1m -- sleep 2

say "An array of six tasks, three at a time, and a job that adds up their results."
submit --array 0-5%3 primes.job
submit --dependency "afterok:$job" total.job
total=$job

say "The plan so far."
typed rota queue
typed rota why "$wide"

say "As jobs end early the others move forward, never past their promises. This takes 10 seconds."
typed rota wait
typed rota logs "$wide"
typed rota logs "$total"

say "A command on two nodes, with its output here."
typed rota run -J hello -N 2 -t 10s printenv ROTA_NODE

say "What was promised, and what happened."
promises_beside_starts
