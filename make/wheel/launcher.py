#!python
"""The `evoke` that pip installs. It hands over to the program inside the package."""

import os
import signal
import sys

# Python ignores these, and the program would inherit that.
for number in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(number, signal.SIG_DFL)
# Wherever pip put the package, and without the time that importing it takes.
for folder in sys.path:
    program = os.path.join(folder, "evoke", "evoke")
    if os.path.isfile(program):
        os.execv(program, sys.argv)
sys.exit(f"evoke: {sys.executable} does not find the package; install it again, or set PYTHONPATH")
