"""The `featurestore` command, and `python -m featurestore`."""

import sys


def main() -> None:
    try:
        # Imported here, since Ctrl-C may come before the imports are over.
        from featurestore import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
