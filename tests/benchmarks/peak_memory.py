#!/usr/bin/env python3
"""Runs a command that prints a JSON object, and prints that with the command's `peak_bytes` added.

Linux counts a parent's memory in its child's peak, so the parent must be as small as this script.
"""

import json
import resource
import subprocess
import sys

if __name__ == "__main__":
    output = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE).stdout
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(json.dumps(json.loads(output) | {"peak_bytes": peak_bytes}))
