rotad(8)

# NAME

rotad - Rota's controller and agent

# SYNOPSIS

*rotad controller* [_OPTIONS_]++
*rotad agent* [_OPTIONS_]++
*rotad --version*

# DESCRIPTION

A cluster's head runs the controller, and each of its hosts runs an agent.
*rota init* and *rota join* start them: as the units _rota-controller.service_
and _rota-agent.service_ where systemd runs, and otherwise with *--daemon*.
Without that option *rotad* stays in the foreground and logs to stderr.

Stopping, killing or upgrading a daemon interrupts no job. Each job has a
supervisor on each of its nodes, which outlives both daemons and keeps the
outcome until the controller has it.

@GENERATED@

# SIGNALS

*TERM*, *INT*
	Stop. Jobs go on.

To have the configuration read again, run *rota config reload*.

# FILES

_/etc/rota/rota.toml_
	The configuration, on the head.

_/var/lib/rota/controller_
	The store, the cluster's authority and the controller's credentials.

_/var/lib/rota/agent_
	The host's credentials, the controller's address, and the spool of its jobs.

_/run/rota_
	The users' socket, and the daemons' process ids.

_/var/log/rota_
	The logs of daemons that were started with *--daemon*.

_libexec/rota/daemons_
	Lists, restarts or stops all of this host's daemons, as after an upgrade.

A host's further clusters have _clusters/NAME_ below each of those folders.

# PORTS

Agents dial the controller on TCP port 7620, and each other on 7621. *rota join*
dials 7622. All use TLS.

# SEE ALSO

*rota*(1), *rota-init*(1), *rota-join*(1), *rota-backup*(1), *rota.toml*(5)
