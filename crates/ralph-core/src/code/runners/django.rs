//! Django's `manage.py test`, which is built on unittest.

use super::Runner;
use super::unittest::UNITTEST;

pub(super) const DJANGO: Runner = Runner {
    name: "manage.py test",
    detection_pattern: r"(?m)^manage\.py$",
    install_check: "python3 -c 'import django'",
    suite_command: "python3 manage.py test --noinput -v 2",
    file_command: "python3 manage.py test --noinput -v 2 $(echo {file} | sed 's/[.]py$//' | tr / .)",
    test_file: "{beside}test_{name}.py",
    sample_test: "from django.test import TestCase\n\n\nclass Test(TestCase):\n    def test_what_it_does(self):\n        self.assertEqual(actual, expected)",
    ..UNITTEST
};
