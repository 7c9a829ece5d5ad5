"""``python -m entlink``."""

from entlink.cli import main

if __name__ == "__main__":
    main()
