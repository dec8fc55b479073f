//! Ruby.

use super::{Language, Queries};

pub(crate) const RUBY: Language = Language {
    name: "Ruby",
    extensions: &["rb"],
    fence_tags: &["ruby", "rb"],
    intent_words: &["ruby", "rails", "rspec"],
    manifests: &["Gemfile", "Rakefile", ".rspec"],
    tool: ("ruby", "Install Ruby."),
    grammar: || tree_sitter_ruby::LANGUAGE.into(),
    queries: &QUERIES,
    syntax_check: Some("ruby -c {file}"),
    build: None,
    is_compiled: false,
    new_manifest: None,
    main_file: "{name}.rb",
    distinctive_line: r"^require(_relative)? '",
    project_files: &["Gemfile"],
    has_workspaces: false,
    gitignore: "/.bundle\n",
    smoke_test: "ruby -e 'puts \"ready\"'",
    empty_body: "nil",
    linters: &[],
    resolve_import: |_, _| None,
    is_public: |declaration| declaration.is_function_or_class,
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
