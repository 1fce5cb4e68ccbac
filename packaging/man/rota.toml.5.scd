rota.toml(5)

# NAME

rota.toml - the configuration of a Rota cluster

# DESCRIPTION

@GENERATED@

# SEE ALSO

*rota*(1), *rota-config*(1), *rotad*(8)

Pages such as _boot.md_ are in _share/doc/rota/docs_, below the prefix that Rota
is installed in.
