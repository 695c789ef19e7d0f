"""Runs one test file for CTest, which takes exit status 77 as a skip."""

import sys

SKIPPED = 77


def main() -> int:
    try:
        import pytest
    except ImportError:
        print(f"skipped: {sys.executable} has no pytest")
        return SKIPPED
    status = pytest.main(["-q", "-rs", "-p", "no:cacheprovider", *sys.argv[1:]])
    # A file that skips itself as a whole, for want of a package, leaves nothing collected.
    return SKIPPED if status == pytest.ExitCode.NO_TESTS_COLLECTED else int(status)


if __name__ == "__main__":
    sys.exit(main())
