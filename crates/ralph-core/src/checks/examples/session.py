"""Runs the Python session given as the argument. The last line shows that no early exit cut it short."""

import doctest
import sys

session: doctest.DocTest = doctest.DocTestParser().get_doctest(sys.argv[1], {}, "example", None, 0)
flags: int = doctest.ELLIPSIS | doctest.REPORT_ONLY_FIRST_FAILURE
if doctest.DocTestRunner(verbose=False, optionflags=flags).run(session).failed:
    sys.exit(1)
print("the session ran to its end")
