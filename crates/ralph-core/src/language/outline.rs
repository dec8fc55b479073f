//! A file's top-level items and their members, from tree-sitter.

use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use super::Language;
use crate::text::regex;

const IMPORTS: &str = "import_statement import_from_statement future_import_statement use_declaration extern_crate_declaration import_declaration package_clause";
const FUNCTIONS: &str = "function_definition function_declaration generator_function_declaration function_item method_definition method_declaration macro_definition";
const CONTAINERS: &str = "class_definition class_declaration abstract_class_declaration impl_item trait_item mod_item";
const VALUES: &str = "struct_item enum_item union_item const_item static_item type_item interface_declaration type_alias_declaration enum_declaration \
    function_signature_item type_spec const_spec var_spec variable_declarator public_field_definition field_definition variable_assignment";
/// Nodes that only wrap the one that has the name.
const WRAPPERS: &str = "decorated_definition export_statement expression_statement lexical_declaration variable_declaration type_declaration const_declaration var_declaration";
const MAX_DEPTH: usize = 4;
pub(crate) const MAIN_GUARD: &str = "if main";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Import,
    Function,
    /// A class, `impl` or module: its members are replaced one by one.
    Container,
    Value,
    /// A file's or class's own documentation.
    Docstring,
    Statement,
}

#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub kind: Kind,
    /// Empty for an import or a statement.
    pub name: String,
    /// Whole lines where it has them to itself, with its comments and attributes.
    pub range: Range<usize>,
    /// Where its attributes start, after its comments.
    pub code_start: usize,
    pub body: Option<Range<usize>>,
    pub members: Vec<Item>,
}

impl Item {
    pub(crate) fn text<'a>(&self, source: &'a str) -> &'a str {
        &source[self.range.clone()]
    }

    pub(crate) fn code<'a>(&self, source: &'a str) -> &'a str {
        &source[self.code_start..self.range.end]
    }

    /// Its first line, without comments or attributes.
    pub(crate) fn signature<'a>(&self, source: &'a str) -> &'a str {
        self.code(source).lines().find(|line| !line.trim_start().starts_with(['@', '#', '/'])).unwrap_or_default()
    }

    pub(crate) fn is_test_case(&self, source: &str) -> bool {
        self.kind == Kind::Function
            && (regex!(r"^(test|Test[A-Z_]|it )").is_match(&self.name)
                || regex!(r"^\s*(#\[.*\]\s*)*#\[(\w+::)?test\b").is_match(self.code(source)))
    }
}

/// Each item and, after it, its members; a member's name has its container's before it.
pub(crate) fn flatten(items: &[Item]) -> Vec<(String, &Item)> {
    let with_members = |item| {
        let item: &Item = item;
        let members =
            flatten(&item.members).into_iter().map(|(name, member)| (format!("{}.{name}", item.name), member));
        [(item.name.clone(), item)].into_iter().chain(members).collect::<Vec<_>>()
    };
    items.iter().filter(|item| !item.name.is_empty()).flat_map(with_members).collect()
}

fn parse(language: &Language, source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&(language.grammar)()).ok()?;
    parser.parse(source, None)
}

/// The line of the first thing that the grammar cannot read.
pub(crate) fn first_error(language: &Language, source: &str) -> Option<usize> {
    let tree = parse(language, source)?;
    let mut node = Some(tree.root_node()).filter(Node::has_error)?;
    while let Some(child) = node.children(&mut node.walk()).find(Node::has_error) {
        node = child;
    }
    Some(node.start_position().row + 1)
}

pub(crate) fn items(language: &Language, source: &str) -> Vec<Item> {
    parse(language, source).map(|tree| children(tree.root_node(), source, 0)).unwrap_or_default()
}

/// The items of the file at `path`; none if its language has no row.
pub(crate) fn of_file(path: &str, source: &str) -> Vec<Item> {
    super::of_path(path).map(|language| items(language, source)).unwrap_or_default()
}

fn is(kinds: &str, node: Node) -> bool {
    kinds.split_whitespace().any(|kind| kind == node.kind())
}

fn line_start(source: &str, at: usize) -> usize {
    let before = source[..at].trim_end_matches([' ', '\t']);
    if before.is_empty() || before.ends_with('\n') { before.len() } else { at }
}

fn children(parent: Node, source: &str, depth: usize) -> Vec<Item> {
    let mut found: Vec<Item> = Vec::new();
    let (mut comments, mut attributes, mut previous_end) = (None, None, 0);
    for node in parent.named_children(&mut parent.walk()) {
        let start = line_start(source, node.start_byte());
        let text = &source[node.byte_range()];
        if source.get(previous_end..start).is_some_and(|gap| gap.matches('\n').count() > 1) {
            comments = None;
        }
        previous_end = node.start_byte() + text.trim_end().len();
        let has_own_line = start == 0 || source[..start].ends_with('\n');
        if node.kind().contains("comment") || matches!(node.kind(), "hash_bang_line" | "inner_attribute_item") {
            let is_of_the_file = text.starts_with("#!") || text.starts_with("//!");
            comments = if has_own_line && !is_of_the_file { comments.or(Some(start)) } else { None };
        } else if matches!(node.kind(), "attribute_item" | "decorator") {
            attributes.get_or_insert(start);
        } else {
            let code_start = attributes.take().unwrap_or(start);
            let (kind, name, body) = identify(node, source);
            let members = body
                .filter(|_| kind == Kind::Container && depth < MAX_DEPTH)
                .map(|body| children(body, source, depth + 1));
            // A class field's semicolon is not part of its node.
            let end = previous_end + usize::from(kind == Kind::Value && source[previous_end..].starts_with(';'));
            let range = comments.take().unwrap_or(code_start).min(code_start)..end;
            found.push(Item {
                kind,
                name,
                range,
                code_start,
                body: body.map(|body| body.byte_range()),
                members: members.unwrap_or_default(),
            });
        }
    }
    found
}

fn identify<'a>(outer: Node<'a>, source: &str) -> (Kind, String, Option<Node<'a>>) {
    let whole = &source[outer.byte_range()];
    if is(IMPORTS, outer) || regex!(r"^(const|let|var) [^=]+= require\([^)]*\)[\w.]*;?$").is_match(whole) {
        return (Kind::Import, String::new(), None);
    }
    if regex!(r"^if\s*\(?\s*(__name__|require\.main)\b").is_match(whole) {
        return (Kind::Value, MAIN_GUARD.to_owned(), None);
    }
    let mut node = outer;
    while is(WRAPPERS, node)
        && let Some(inner) =
            node.child_by_field_name("definition").or(node.child_by_field_name("declaration")).or(node.named_child(0))
    {
        node = inner;
    }
    let field = |name| node.child_by_field_name(name).map(|child| &source[child.byte_range()]);
    let name = field("name").or(field("property")).unwrap_or_default().to_owned();
    let body = node.child_by_field_name("body");
    let function_body =
        |value: Option<Node<'a>>| value.filter(|value| value.kind().contains("function"))?.child_by_field_name("body");
    match node.kind() {
        "string" => (Kind::Docstring, String::new(), None),
        "export_clause" => (
            Kind::Value,
            format!("export {}", outer.child_by_field_name("source").map_or("", |from| &source[from.byte_range()])),
            None,
        ),
        "impl_item" => {
            let implemented = field("trait").map(|name| format!("{name} for ")).unwrap_or_default();
            (Kind::Container, format!("impl {implemented}{}", field("type").unwrap_or_default()), body)
        }
        "method_declaration" => {
            let receiver = crate::text::identifiers(field("receiver").unwrap_or_default()).last().unwrap_or_default();
            (Kind::Function, format!("{receiver}.{name}"), body)
        }
        "assignment" | "assignment_expression" => {
            let body = function_body(node.child_by_field_name("right"));
            (
                if body.is_some() { Kind::Function } else { Kind::Value },
                field("left").unwrap_or_default().to_owned(),
                body,
            )
        }
        "call_expression" => match regex!(r#"^(test|it|describe)(?:\.\w+)?\(\s*['"`](.*?)['"`]\s*,"#).captures(whole) {
            Some(found) => {
                let arguments = node.child_by_field_name("arguments");
                let body = function_body(arguments.and_then(|list| list.named_children(&mut list.walk()).last()));
                (
                    if &found[1] == "describe" { Kind::Container } else { Kind::Function },
                    format!("{} {}", &found[1], &found[2]),
                    body,
                )
            }
            None => (Kind::Statement, String::new(), None),
        },
        _ if is(FUNCTIONS, node) => {
            // A getter and its setter share a name.
            let is_setter =
                whole.starts_with("set ") || whole.lines().next().is_some_and(|line| line.ends_with(".setter"));
            (Kind::Function, if is_setter { format!("{name}=") } else { name }, body)
        }
        _ if is(CONTAINERS, node) && body.is_some() => (Kind::Container, name, body),
        _ if is(VALUES, node) || is(CONTAINERS, node) => match function_body(node.child_by_field_name("value")) {
            Some(body) => (Kind::Function, name, Some(body)),
            None => (Kind::Value, name, None),
        },
        _ if whole.starts_with("export default") => (Kind::Value, "export default".to_owned(), None),
        _ => (Kind::Statement, String::new(), None),
    }
}
