"""The smokegrid command: one module per subcommand."""
