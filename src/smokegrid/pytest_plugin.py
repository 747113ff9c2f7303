"""The pytest plugin that gives probes their ``cell`` fixture."""
