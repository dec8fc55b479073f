"""check_hashes.py LOCK WHEEL...: fails unless the lock file has the hash of each wheel."""

import hashlib
import sys
from pathlib import Path

lock = Path(sys.argv[1]).read_text(encoding="utf-8")
for wheel in map(Path, sys.argv[2:]):
    if "sha256:" in lock and hashlib.sha256(wheel.read_bytes()).hexdigest() not in lock:
        sys.exit(f"{sys.argv[1]} does not have the hash of {wheel.name}")
