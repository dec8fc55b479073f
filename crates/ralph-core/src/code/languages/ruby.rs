//! Ruby.

use crate::code::syntax::Queries;
use crate::code::{Language, RunnerRow};

pub(super) const RUBY: Language = Language {
    name: "Ruby",
    extensions: &["rb"],
    tags: &["ruby", "rb"],
    words: &["ruby", "rails", "rspec"],
    manifests: &["Gemfile", "Rakefile", ".rspec"],
    tool: ("ruby", "Install Ruby."),
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    queries: &QUERIES,
    syntax: Some("ruby -c {file}"),
    build: None,
    is_compiled: false,
    scaffold: None,
    main_file: "{name}.rb",
    telltale: r"^require(_relative)? '",
    runners: &[RSPEC, RAKE, MINITEST],
    project_files: &["Gemfile"],
    has_workspaces: false,
    ignored: "/.bundle\n",
    hello: "ruby -e 'puts \"ready\"'",
    hollow_body: "nil",
    linters: &[],
    resolve: |_, _| None,
    is_public: super::is_definition,
};

const RSPEC: RunnerRow = RunnerRow {
    name: "rspec",
    signs: r"(?m)^\.rspec$|RSpec\.describe",
    probe: "command -v rspec",
    all: "rspec --format=progress --format=json --out={report}",
    one: "rspec --format=progress --format=json --out={report} {file}",
    select: None,
    test_file: "{tests}{name}_spec.rb",
    shape: "RSpec.describe 'it' do\n  it 'does this' do\n    expect(actual).to eq(expected)\n  end\nend",
};

const RAKE: RunnerRow = RunnerRow {
    name: "rake test",
    signs: "TestTask",
    probe: "command -v rake",
    all: "rake test TESTOPTS=-v",
    ..MINITEST
};

const MINITEST: RunnerRow = RunnerRow {
    name: "minitest",
    signs: "",
    probe: "ruby --version",
    all: "for test in {files}; do ruby -Ilib -Itest \"$test\" -v || status=1; done; exit ${status:-0}",
    one: "ruby -Ilib -Itest {file} -v",
    select: None,
    test_file: "{tests}test_{name}.rb",
    shape: "require 'minitest/autorun'\n\nclass TestIt < Minitest::Test\n  def test_what_it_does\n    assert_equal expected, actual\n  end\nend",
};

static QUERIES: Queries = Queries::new(&[OUTLINE], MARKS);

const OUTLINE: &str = r#"
(call method: (identifier) @_name (#any-of? @_name "require" "require_relative")) @import
(call method: (identifier) @call arguments: (argument_list . (_) @title) block: (_ body: (_) @body)
  (#any-of? @call "describe" "context") (#set! name "{call} {title}")) @container
(call method: (identifier) @call arguments: (argument_list . (string) @title) block: (_ body: (_) @body)
  (#any-of? @call "it" "test") (#set! name "{call} {title}")) @function
[(method name: (_) @name body: (_) @body) (singleton_method name: (_) @name body: (_) @body)] @function
[(class name: (_) @name body: (_) @body) (module name: (_) @name body: (_) @body)] @container
(assignment left: (constant) @name) @value
"#;

const MARKS: &str = r#"
(comment) @comment
(call method: (identifier) @_name (#match? @_name "^(assert|refute|must_|wont_|to$|not_to$)")) @assertion
[(binary operator: _ @operator) (operator_assignment operator: _ @operator)]
[(string) (integer) (float) (true) (false) (nil) (array)] @literal
"#;
