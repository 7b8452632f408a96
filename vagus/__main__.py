"""`python -m vagus`."""

import sys

if __name__ == "__main__":
    # The current folder comes first otherwise, where a user's own api/ would shadow ours.
    if not sys.flags.safe_path:
        del sys.path[0]
    from vagus.cli.main import main

    main()
