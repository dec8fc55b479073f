//! One file for each language. To add one, write its file and list it here.

mod c;
mod csharp;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;
mod shell;
mod typescript;

pub(super) use shell::SHELL;

use super::Language;
use super::outline::{Item, Kind};

pub(crate) static ALL: [&Language; 13] = [
    &c::CPP,
    &c::C,
    &csharp::CSHARP,
    &java::JAVA,
    &php::PHP,
    &ruby::RUBY,
    &python::PYTHON,
    &javascript::JAVASCRIPT,
    &typescript::TYPESCRIPT,
    &typescript::TSX,
    &rust::RUST,
    &go::GO,
    &SHELL,
];

/// For a language with no mark of what is public.
fn is_definition(item: &Item, _source: &str) -> bool {
    matches!(item.kind, Kind::Function | Kind::Container)
}

#[cfg(test)]
mod tests {
    use crate::code::outline::{flatten, of_file};
    use crate::code::{mutants, syntax, test_cases};

    #[test]
    fn each_language_has_an_outline_and_changed_functions() {
        let table = [
            (
                "a.c",
                "#include <a.h>\nstatic int *twice(int n) { return n * 2; }\n",
                "twice",
            ),
            (
                "a.cpp",
                "namespace a {\nclass B {\n  int twice(int n) { return n * 2; }\n};\n}\n",
                "a.B.twice",
            ),
            (
                "A.cs",
                "using B;\nclass A {\n  public int Twice(int n) { return n * 2; }\n}\n",
                "A.Twice",
            ),
            (
                "A.java",
                "package b;\nclass A {\n  int twice(int n) { return n * 2; }\n}\n",
                "A.twice",
            ),
            (
                "a.php",
                "<?php\nclass A {\n  function twice($n) { return $n * 2; }\n}\n",
                "A.twice",
            ),
            (
                "a.rb",
                "require 'b'\nmodule A\n  def self.twice(n)\n    n * 2\n  end\nend\n",
                "A.twice",
            ),
        ];
        for (path, source, name) in table {
            let items = of_file(path, source);
            assert_eq!(flatten(&items).pop().unwrap().0, name, "{path}");
            assert_eq!(
                mutants::changed(path, &source.replace('2', "3"), source)[0].name,
                name,
                "{path}"
            );
            assert_eq!(
                syntax::marked(path, source, &["operator"]).len(),
                1,
                "{path}"
            );
        }
    }

    #[test]
    fn each_framework_has_test_cases_that_assert() {
        let table = [
            (
                "ATest.java",
                "class ATest {\n  @Test\n  void adds() { assertEquals(1, 1); }\n}\n",
                "adds",
            ),
            (
                "ATests.cs",
                "class ATests {\n  [Fact]\n  public void Adds() { Assert.Equal(1, 1); }\n}\n",
                "Adds",
            ),
            (
                "ATest.php",
                "<?php\nclass ATest {\n  function testAdds() { $this->assertSame(1, 1); }\n}\n",
                "testAdds",
            ),
            (
                "a_test.rb",
                "class ATest\n  def test_adds\n    assert_equal 1, 1\n  end\nend\n",
                "test_adds",
            ),
            (
                "a_spec.rb",
                "RSpec.describe A do\n  it 'adds' do\n    expect(1).to eq 1\n  end\nend\n",
                "adds",
            ),
        ];
        for (path, source, name) in table {
            assert_eq!(test_cases(path, source), [name], "{path}");
            assert!(
                crate::code::is_test(path) && syntax::asserts(path, source),
                "{path}"
            );
        }
    }
}
