//! PHPUnit.

use super::Runner;
use super::formats::Format;
use super::formats::junit::JUNIT;
use crate::code::languages::php::PHP;

pub(super) const PHPUNIT: Runner = Runner {
    name: "phpunit",
    language: &PHP,
    detection_pattern: "(?i)phpunit",
    replaces: &[],
    install_check: "true",
    suite_command: "PATH=vendor/bin:$PATH phpunit --log-junit {report}",
    file_command: "PATH=vendor/bin:$PATH phpunit --log-junit={report} {file}",
    select_cases: None,
    format: Format::Report(&JUNIT),
    test_file: "{tests}{name}Test.php",
    sample_test: "public function testWhatItDoes(): void\n{\n    $this->assertSame($expected, $actual);\n}",
};
