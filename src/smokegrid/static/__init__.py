"""Reading Python source, without running it.

``source`` finds the uses that a program makes of a package, ``api`` follows a use through the
package's files, and ``compare`` says what changes for it between two releases.
"""
