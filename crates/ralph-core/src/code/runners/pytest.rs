//! pytest.

use super::Runner;
use super::formats::Format;
use super::formats::junit::JUNIT;
use crate::code::languages::python::PYTHON;

pub(super) const PYTEST: Runner = Runner {
    name: "pytest",
    language: &PYTHON,
    detection_pattern: r"(?m)\bpytest\b|^def test_|^conftest\.py$",
    replaces: &["pytest"],
    install_check: "python3 -c 'import pytest'",
    suite_command: "python3 -m pytest -q --tb=short --override-ini=cache_dir={report}.cache --maxfail=0 --continue-on-collection-errors --junitxml={report}{ignored}",
    file_command: "python3 -m pytest -q --tb=short --override-ini=cache_dir={report}.cache --maxfail=0 --junitxml={report} {file}",
    select_cases: Some(|names| format!(" -k '{}'", names.join(" or "))),
    format: Format::Report(&JUNIT),
    test_file: "{tests}test_{name}.py",
    sample_test: "def test_what_it_does():\n    assert actual == expected",
};

/// Has stricter signs, and is tried before Django's runner.
/// A Django project may list pytest among its packages, and still run its tests through `manage.py`.
pub(super) const PYTEST_IN_USE: Runner = Runner {
    detection_pattern: r"(?m)pytest[-_]django|^(conftest\.py|pytest\.ini)$|^\[(tool[.:])?pytest|^def test_|^import pytest",
    ..PYTEST
};
