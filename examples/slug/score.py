"""Prints a MISS line for each wrong slug, then the percentage that are right."""

import importlib

CASES = {
    "Green Tea": "green-tea",
    "Why now?": "why-now",
    "Route 66": "route-66",
    "  wide   gaps  ": "wide-gaps",
    "either/or": "either-or",
    "--draft--": "draft",
    "snake_case name": "snake-case-name",
    "Salt & Pepper": "salt-and-pepper",
    "The Cook's Hat": "the-cooks-hat",
    "Crème Brûlée": "creme-brulee",
}

slugify = importlib.import_module("slug").slugify
misses = {title: slug for title, slug in CASES.items() if slugify(title) != slug}
for title, slug in misses.items():
    print(f"MISS slugify({title!r}) gave {slugify(title)!r}, not {slug!r}")
print(100 - 100 * len(misses) // len(CASES))
