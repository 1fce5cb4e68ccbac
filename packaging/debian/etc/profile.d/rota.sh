# shellcheck shell=sh disable=SC1091,SC2034
# Offers Rota's module files, and Slurm's and PBS's commands if /etc/default/rota asks for them.
if [ -r /usr/share/rota/profile.d/rota.sh ]; then
    if grep -qsiE '^[^#]*ROTA_COMPAT *= *.?yes' /etc/default/rota; then : "${ROTA_COMPAT:=yes}"; fi
    . /usr/share/rota/profile.d/rota.sh
fi
