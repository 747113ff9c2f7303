"""What can be seen in a lock without installing it."""
