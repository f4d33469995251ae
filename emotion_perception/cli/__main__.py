"""`python -m emotion_perception.cli` is the same as `emotion-perception`."""

import sys

from emotion_perception.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
