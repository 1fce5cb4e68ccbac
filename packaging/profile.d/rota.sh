# shellcheck shell=sh
# Puts Rota's commands on PATH and its module files on MODULEPATH. Copy it to /etc/profile.d.
# ROTA_PREFIX is where Rota is installed. ROTA_COMPAT=yes also adds Slurm's commands and mpprun.
rota_prefix="/usr/local"
[ -x "$rota_prefix/bin/rota" ] || rota_prefix=/usr/local # Where a node that the head boots has it.
rota_prefix=${ROTA_PREFIX:-$rota_prefix}

case :$PATH: in
*:"$rota_prefix/bin":*) ;;
*) PATH=$rota_prefix/bin:$PATH ;;
esac
case ${ROTA_COMPAT:-}:$PATH: in
*:"$rota_prefix/libexec/rota/compat":*) ;;
yes:*) PATH=$rota_prefix/libexec/rota/compat:$PATH ;;
esac

# A job inherits the variables of a shell that had `module`, but only bash inherits the command.
if [ -n "${MODULESHOME:-}" ] && [ -r "$MODULESHOME/init/sh" ] && ! command -v module >/dev/null; then
    # shellcheck source=/dev/null
    . "$MODULESHOME/init/sh"
fi
case :${MODULEPATH:-}: in
*:"$rota_prefix/share/rota/modulefiles":*) ;;
*) MODULEPATH=${MODULEPATH:+$MODULEPATH:}$rota_prefix/share/rota/modulefiles ;;
esac

export PATH MODULEPATH
unset rota_prefix
