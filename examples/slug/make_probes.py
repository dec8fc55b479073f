"""Prints probes: the intent's examples, with each title changed in a way whose effect on the slug is known."""

import re
from pathlib import Path

intent = Path(__file__).with_name("intent.md").read_text()
print("# Probes\n\n```console")
for title, slug in re.findall(r"slugify\('(.+)'\)\)\"\n(.+)", intent):
    variations = {
        title.upper(): slug,
        f"  {title.replace(' ', '   ')} ": slug,
        title.replace(" ", ", "): slug,
        title.replace("i", "í"): slug,
        f"{title} Part 2": f"{slug}-part-2",
    }
    for changed, expected in variations.items():
        print(f"$ python3 -c \"from slug import slugify; print(slugify('{changed}'))\"\n{expected}")
print("```")
