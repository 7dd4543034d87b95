"""`python -m hashgrove` is the `hashgrove` command."""

from hashgrove_command import main

main()
