# Puts Rota's commands on PATH and its module files on MODULEPATH. Copy it to /etc/csh/cshrc.d on
# Debian, or to /etc/profile.d on Red Hat.
# ROTA_PREFIX is where Rota is installed. ROTA_COMPAT=yes also adds Slurm's commands and mpprun.
set rota_prefix = "/usr/local"
# Where a node that the head boots has it.
if (! -x "$rota_prefix/bin/rota") set rota_prefix = /usr/local
if ($?ROTA_PREFIX) then
    set rota_prefix = "$ROTA_PREFIX"
endif

if (":${PATH}:" !~ *":$rota_prefix/bin:"*) setenv PATH "$rota_prefix/bin:$PATH"
if ($?ROTA_COMPAT) then
    if ("$ROTA_COMPAT" == yes && ":${PATH}:" !~ *":$rota_prefix/libexec/rota/compat:"*) then
        setenv PATH "$rota_prefix/libexec/rota/compat:$PATH"
    endif
endif

# A job inherits the variables of a shell that had `module`, but not the alias.
if ($?MODULESHOME) then
    alias module | grep -q .
    if ($status != 0 && -r "$MODULESHOME/init/csh") source "$MODULESHOME/init/csh"
endif
if (! $?MODULEPATH) then
    setenv MODULEPATH "$rota_prefix/share/rota/modulefiles"
else if (":${MODULEPATH}:" !~ *":$rota_prefix/share/rota/modulefiles:"*) then
    setenv MODULEPATH "${MODULEPATH}:$rota_prefix/share/rota/modulefiles"
endif

unset rota_prefix
