rota(1)

# NAME

rota - run jobs on a cluster, with a promise of when each will start

# SYNOPSIS

*rota* _COMMAND_ [_OPTIONS_]++
*rota help* [_COMMAND_]++
*rota --version*

# DESCRIPTION

Rota queues, plans and runs jobs on a Linux cluster. At submission a job is told
its _promise_, the latest time that it will start. It often starts sooner.

*rota up* starts a personal cluster on this machine, without root. *rota init*
and *rota join* set up one that serves all users of several hosts.

A long option may be cut to any prefix that only it has. Most commands take
*--json*, and *--cluster* on a host that reaches several.

# COMMANDS

@GENERATED@

These are in _libexec/rota/compat_, which is on no PATH until you or the site put
it there: by *module load rota-compat*, or by *ROTA_COMPAT=yes* in
_/etc/default/rota_ or before _share/rota/profile.d/rota.sh_ is read.

## Helpers

The other programs beside *rota*, such as *rota-tools*, *rota-admin*,
*rota-supervisor* and *rota-mpi*, are started by *rota* and *rotad*.

# EXIT STATUS

*0*
	Success.

*1*
	A refusal, an unknown job, or a cluster that does not answer.

*2*
	A mistake on the command line.

*rota run*, *rota wait* and *rota submit --wait* exit with the job's status.

# ENVIRONMENT

*ROTA_SOCKET*
	The socket of the agent to talk to. Every job has it.

*ROTA_CLUSTER*
	The name of the cluster, where a host reaches several.

*ROTA_DIR*
	The folder of a personal cluster.

*ROTA_TIMEOUT*
	How long a command waits for a cluster that is away. The default is a minute.

A job gets *ROTA_JOB_ID*, *ROTA_NODELIST*, *ROTA_NODEFILE* and more.

# FILES

_/run/rota/socket_
	Where commands reach an installed cluster.

_~/.local/state/rota_
	The state of your personal cluster.

_share/doc/rota_
	The full manual, below the prefix that Rota is installed in.

# EXAMPLES

Try Rota on this machine:

```
rota up -- rota run hostname
```

Queue a script for four nodes and two hours, and follow its output:

```
rota submit -N 4 -t 2h relax.sh
rota logs -f 1
```

# SEE ALSO

*rota.toml*(5), *rotad*(8), *pam_rota*(8)
