//! CTest, for C and C++ projects that are built with CMake.

use super::Runner;
use super::formats::Format;
use super::formats::junit::JUNIT;
use crate::code::languages::c::C;

pub(super) const CTEST: Runner = Runner {
    name: "ctest",
    language: &C,
    detection_pattern: r"(?i)enable_testing|include\s*\(\s*CTest",
    replaces: &[],
    install_check: "command -v ctest",
    suite_command: BUILD_AND_TEST,
    // CTest does not know which file a test comes from.
    file_command: BUILD_AND_TEST,
    select_cases: None,
    format: Format::Report(&JUNIT),
    test_file: "{tests}test_{name}.{extension}",
    sample_test: "// A program that exits with 0 if all is well. CMakeLists.txt must name it in add_test.",
};

const BUILD_AND_TEST: &str = "cmake -S . -B target/cmake >/dev/null && cmake --build target/cmake --parallel 4 >/dev/null && \
    ctest --test-dir target/cmake --output-on-failure --output-junit {report}";
