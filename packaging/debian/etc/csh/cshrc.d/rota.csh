# Offers Rota's module files, and Slurm's and PBS's commands if /etc/default/rota asks for them.
if (-r /usr/share/rota/profile.d/rota.csh) then
    if (! $?ROTA_COMPAT) then
        if ({ grep -qsiE '^[^#]*ROTA_COMPAT *= *.?yes' /etc/default/rota }) set ROTA_COMPAT = yes
    endif
    source /usr/share/rota/profile.d/rota.csh
endif
