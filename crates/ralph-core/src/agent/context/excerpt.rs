//! Cuts a long file into pieces, and weighs each by how well it matches the step. `view` shows the heaviest.

use std::collections::HashSet;
use std::ops::Range;

use super::allowance::Allowance;
use crate::code::outline::{self, Item, ItemKind, flatten};
use crate::code::query::{NAMED_WEIGHT, Query};
use crate::text::called_names;

/// A file with no grammar, and a definition too long to show, are cut into pieces of this many lines.
const PIECE_LINES: usize = 12;
/// A longer docstring is shown only if there is room left after the code.
const SHORT_DOCSTRING_LINES: usize = 12;
/// The extra weight of lines that an error points at, or that the query quotes.
const POINTED_WEIGHT: f64 = 12.0;
/// A shorter line does not count as quoted, since any text may hold it by chance.
const QUOTED_LINE_BYTES: usize = 24;

/// Lines that are shown together or not at all.
pub(crate) struct Piece {
    pub lines: Range<usize>,
    /// The head of the function or class around them.
    pub heading: Range<usize>,
    pub weight: f64,
    /// Whether the piece is worth showing at any weight: an import, or a function that a named function calls.
    pub is_needed: bool,
}

#[derive(Default)]
pub(crate) struct Pieces {
    /// Whole definitions, and the parts of those that are too long.
    pub whole: Vec<Piece>,
    /// The first line of each definition.
    pub signatures: Vec<Piece>,
}

struct File<'a> {
    path: &'a str,
    source: &'a str,
    lines: Vec<&'a str>,
    /// The byte offset of each line.
    starts: Vec<usize>,
    query: &'a Query,
}

impl Pieces {
    /// Cuts a file into its definitions. A definition that would take most of `tokens` is cut further.
    pub(crate) fn from_file(path: &str, source: &str, query: &Query, tokens: &Allowance) -> Self {
        let ends = source.match_indices('\n').map(|(at, _)| at + 1);
        let file = File {
            path,
            source,
            lines: source.lines().collect(),
            starts: [0].into_iter().chain(ends).collect(),
            query,
        };
        let items = outline::file_items(path, source);
        let mut pieces = Self::default();
        if items.is_empty() {
            pieces.whole = file.cut(0..file.lines.len(), &(0..0), 0.0);
            // The start shows the file's form, and in a changelog it is where an entry goes.
            let weights = pieces.whole.iter().map(|piece| piece.weight);
            let heaviest = weights.fold(0.0, f64::max);
            if let Some(start) = pieces.whole.first_mut() {
                start.weight = heaviest;
            }
        }
        let called = file.names_called_by_named_functions(&items);
        for item in &items {
            if item.members.is_empty() {
                pieces.add(&file, item, None, &called, tokens);
            }
            for member in &item.members {
                pieces.add(&file, member, Some(item), &called, tokens);
            }
        }
        pieces
    }

    fn add(
        &mut self,
        file: &File,
        item: &Item,
        container: Option<&Item>,
        called: &HashSet<&str>,
        tokens: &Allowance,
    ) {
        let is_called = called.contains(item.own_name());
        let name_weight = file.weight_of_name(item, container, is_called);
        let mut heading = container.map_or(0..0, |container| file.head(container));
        let first_line = file.first_line(item);
        if matches!(item.kind, ItemKind::Function | ItemKind::Container) {
            self.signatures.push(Piece {
                lines: first_line..first_line + 1,
                heading: heading.clone(),
                weight: name_weight,
                is_needed: false,
            });
        }
        let mut lines = file.lines_of(&item.range);
        let whole_weight = file.weight_of_lines(&lines);
        if let Some(docstring) = file.long_docstring(item) {
            heading = file.head(item);
            lines.start = docstring.end;
            // A docstring tends to share more words with a bug report than the faulty code does.
            let mut parts = file.cut(docstring, &heading, 0.0);
            for part in &mut parts {
                part.weight /= 4.0;
            }
            self.whole.extend(parts);
        }
        if tokens.size(&file.text(&lines)) > tokens.left * 3 / 4 {
            self.whole
                .extend(file.cut(lines, &file.head(item), name_weight / 2.0));
            return;
        }
        let is_an_import = item.kind == ItemKind::Import;
        self.whole.push(Piece {
            weight: whole_weight + name_weight + f64::from(is_an_import),
            lines,
            heading,
            is_needed: is_an_import || is_called,
        });
    }
}

impl<'a> File<'a> {
    fn line_at(&self, byte: usize) -> usize {
        self.starts.partition_point(|start| *start <= byte) - 1
    }

    fn lines_of(&self, bytes: &Range<usize>) -> Range<usize> {
        self.line_at(bytes.start)..(self.line_at(bytes.end) + 1).min(self.lines.len())
    }

    fn text(&self, lines: &Range<usize>) -> String {
        self.lines.get(lines.clone()).unwrap_or_default().join("\n")
    }

    fn first_line(&self, item: &Item) -> usize {
        let signature = item.code(self.source).find(item.signature(self.source));
        self.line_at(item.code_start + signature.unwrap_or(0))
    }

    fn long_docstring(&self, item: &Item) -> Option<Range<usize>> {
        let lines = self.lines_of(&item.docstring(self.source)?);
        (lines.len() > SHORT_DOCSTRING_LINES).then_some(lines)
    }

    /// The lines of the item's signature, with its documentation if that is short.
    fn head(&self, item: &Item) -> Range<usize> {
        let first = self.first_line(item);
        if let Some(docstring) = self.long_docstring(item) {
            return first..docstring.start.max(first + 1);
        }
        let docstring = item.docstring(self.source);
        let last = docstring.map_or(first, |docstring| self.line_at(docstring.end));
        let start = self.line_at(item.range.start);
        if first - start > SHORT_DOCSTRING_LINES {
            first..last + 1
        } else {
            start..last + 1
        }
    }

    /// The functions called by those that the query names. A bug is often in one of these callees.
    fn names_called_by_named_functions(&self, items: &[Item]) -> HashSet<&'a str> {
        let named = flatten(items).into_iter().filter(|(_, item)| {
            item.kind == ItemKind::Function && self.query.weight_of_name(&item.name) >= NAMED_WEIGHT
        });
        named
            .flat_map(|(_, item)| called_names(item.code(self.source)))
            .collect()
    }

    fn weight_of_name(&self, item: &Item, container: Option<&Item>, is_called: bool) -> f64 {
        let mut weight = self.query.weight_of_name(&item.name);
        let mut full_name = item.name.clone();
        if let Some(container) = container {
            weight += self.query.weight_of_name(&container.name) / 8.0;
            full_name = format!("{}.{full_name}", container.name);
        }
        if self.query.requires_name(&full_name) {
            weight += 1.5 * NAMED_WEIGHT;
        }
        if is_called {
            weight += NAMED_WEIGHT / 2.0;
        }
        weight
    }

    fn weight_of_lines(&self, lines: &Range<usize>) -> f64 {
        let weight = self.query.weight_of_text(&self.text(lines));
        if lines.clone().any(|line| self.is_pointed_at(line)) {
            weight + POINTED_WEIGHT
        } else {
            weight
        }
    }

    fn is_pointed_at(&self, line: usize) -> bool {
        let places = &self.query.places;
        let is_in_an_error = places
            .iter()
            .any(|(path, number)| path == self.path && *number == line + 1);
        is_in_an_error || self.is_quoted(line)
    }

    fn is_quoted(&self, line: usize) -> bool {
        let code = self.lines.get(line).map_or("", |code| code.trim());
        code.len() >= QUOTED_LINE_BYTES
            && !code.starts_with(">>>")
            && !code.contains("import ")
            && self.query.contains_text(code)
    }

    /// Cuts `lines` into pieces of equal length. A word of the query weighs more if few of the pieces have it.
    fn cut(&self, lines: Range<usize>, heading: &Range<usize>, bonus: f64) -> Vec<Piece> {
        let starts = lines.clone().step_by(PIECE_LINES);
        let parts = Vec::from_iter(starts.map(|start| start..(start + PIECE_LINES).min(lines.end)));
        let texts = Vec::from_iter(parts.iter().map(|part| self.text(part)));
        let rarities = self.query.weights_by_rare_words(&texts);
        let mut pieces = Vec::new();
        for (lines, rarity) in parts.into_iter().zip(rarities) {
            pieces.push(Piece {
                weight: self.weight_of_lines(&lines) + rarity + bonus,
                lines,
                heading: heading.clone(),
                is_needed: false,
            });
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use crate::agent::context::{Allowance, view};
    use crate::code::Query;

    #[test]
    fn a_report_on_a_long_function_shows_its_faulty_lines_and_not_its_docstring() {
        let prose =
            "    Settle an order: the refund of an order is added to the total.\n".repeat(150);
        let steps = |first: usize| -> String {
            let step = |n| format!("    total += order.amount_{n} * {n}\n");
            (first..first + 400).map(step).collect()
        };
        let source = format!(
            "def settle(order):\n    \"\"\"\n{prose}    \"\"\"\n{}    total += order.refund\n{}",
            steps(0),
            steps(400)
        );
        let query = Query::new("`settle` adds the refund of an order to the total.");
        let mut tokens = Allowance::new(ralph_model::Budget::new(8192), 0);
        let shown = view::file("till.py", &source, &query, &mut tokens, 1200);
        assert!(
            shown.contains("def settle") && shown.contains("order.refund"),
            "{shown}"
        );
        assert!(shown.matches("Settle an order").count() < 30, "{shown}");
    }
}
