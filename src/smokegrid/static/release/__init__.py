"""Reading what a release offers, without installing it or running any of its code."""
