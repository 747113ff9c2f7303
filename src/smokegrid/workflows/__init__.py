"""What each command does, as a few steps over the engine."""
