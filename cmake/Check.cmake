# The programs that `rota check` runs on the nodes.
