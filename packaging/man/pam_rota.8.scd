pam_rota(8)

# NAME

pam_rota - let users log in to a node only while they have a job on it

# SYNOPSIS

```
account  required                                  pam_rota.so [wait=SECONDS]
session  [success=done ignore=ignore default=die]  pam_rota.so
```

# DESCRIPTION

As an *account* module it refuses a user who has no job running on this node.
As a *session* module it moves the login into that job, whose limits, private
_/tmp_ and variables it then has. The login ends with the job. A login that
cannot be moved is refused.

Root and the cluster's admins always get in, and land outside any job. A user
with several jobs lands in the newest that also holds the host they come from,
or else in the newest.

The module reads files that the agent and the jobs' supervisors keep, so it gives
the same answers while the daemons are down. It logs each refusal and each move
to syslog's _authpriv_.

# OPTIONS

*wait=*_SECONDS_
	On the *account* line: how long to wait for a job before refusing, since a
	job may reach one of its nodes before it has started there. The default is 2,
	and the limit 100.

# EXAMPLES

On a Debian compute node, with a root shell kept open until a second one has got
in:

```
sed -i 's/^@include common-session$/&-noninteractive/' /etc/pam.d/sshd
cat /usr/share/rota/pam/sshd >>/etc/pam.d/sshd
```

The lines must come last: *pam_systemd* or *pam_limits* after them would undo the
move. Take them out again before you remove Rota, since PAM refuses everybody
if it cannot load a module.

# FILES

_/var/lib/rota/agent/admins_
	The admins that this node last heard of. If it is missing, or anyone but root
	can write it, only root is an admin.

# SEE ALSO

*rota*(1), *rota.toml*(5), *pam.d*(5), and _share/doc/rota/docs/node-access.md_
