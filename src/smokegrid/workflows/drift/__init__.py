"""Checks of a program's uses of a package against that package's releases."""
