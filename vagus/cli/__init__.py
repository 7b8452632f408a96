"""The command line: a REST client that starts the rest as processes."""
