//! Finds the other files that a file or a command needs: its imports, or the scripts and styles of a page.

use std::collections::BTreeMap;

use super::commands::inline_programs;
use super::syntax::Parsed;
use crate::code::languages::fence_tags::language_of_tag;
use crate::code::languages::{Language, language_of};
use crate::code::paths::beside;
use crate::text::{extension, regex};

/// One import, or one link in a page.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Reference {
    /// The module or the path, as it is written.
    pub target: String,
    /// The files that it may mean, the likeliest first.
    pub candidates: Vec<String>,
    /// The names that are imported from it.
    pub names: Vec<String>,
    /// False if it may just as well mean an installed package.
    pub is_local: bool,
}

pub(crate) fn in_file(path: &str, source: &str) -> Vec<Reference> {
    match language_of(path) {
        Some(language) => find_imports(language, path, source),
        None if extension(path) == "html" => find_links(path, source),
        None => Vec::new(),
    }
}

/// The imports of the code that is written in a shell command, as in `python3 -c 'import calc'`.
pub(crate) fn in_command(command: &str) -> Vec<Reference> {
    let mut references = Vec::new();
    for program in inline_programs(command) {
        // The names of interpreters, such as `python3` and `node`, are fence tags too.
        if let Some(language) = language_of_tag(&program.interpreter) {
            references.extend(find_imports(language, "", &program.code));
        }
    }
    references
}

fn find_imports(language: &'static Language, path: &str, source: &str) -> Vec<Reference> {
    let Some(parsed) = Parsed::new(language, source) else {
        return Vec::new();
    };
    // The query matches once for each imported name, so matches are grouped by the place of their module.
    let mut imports: BTreeMap<usize, (&str, Vec<String>)> = BTreeMap::new();
    for found in parsed.mark_matches() {
        let Some(module) = found.capture("module") else {
            continue;
        };
        let (_, names) = imports
            .entry(module.start_byte())
            .or_insert((parsed.text(module), Vec::new()));
        if let Some(name) = found.capture("imported") {
            names.push(parsed.text(name).to_owned());
        }
    }
    let mut references = Vec::new();
    for (module, names) in imports.into_values() {
        if let Some(target) = (language.resolve_import)(path, module) {
            references.push(Reference {
                target: module.to_owned(),
                candidates: target.candidates,
                names,
                is_local: target.is_local,
            });
        }
    }
    references
}

/// The scripts and style sheets that a page loads by a relative path.
fn find_links(path: &str, html: &str) -> Vec<Reference> {
    let link =
        regex!(r#"<(?:script|link)\b[^>]*\b(?:src|href)=["']([\w.][\w./-]*\.(?:m?js|css))["']"#);
    link.captures_iter(html)
        .map(|found| Reference {
            target: found[1].to_owned(),
            candidates: vec![beside(path, &found[1])],
            names: Vec::new(),
            is_local: true,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_leads_to_its_likeliest_file() {
        // A file, its text, the likeliest file, and whether the import must mean a file of the project.
        let table = [
            ("shop/a.py", "import tax.rates", "tax/rates.py", false),
            (
                "shop/cart/a.py",
                "from ..tax import rate",
                "shop/tax.py",
                true,
            ),
            (
                "src/a.js",
                "import { rate } from './tax';",
                "src/tax.js",
                true,
            ),
            (
                "src/a.js",
                "const tax = require('../tax.cjs');",
                "tax.cjs",
                true,
            ),
            ("src/lib.rs", "mod tax;", "src/tax.rs", true),
            ("bin/a.sh", "source lib/tax.sh", "lib/tax.sh", true),
            (
                "web/a.html",
                "<script src=\"tax.js\"></script>",
                "web/tax.js",
                true,
            ),
        ];
        for (path, source, file, is_local) in table {
            let found = &in_file(path, source)[0];
            assert_eq!(
                (found.candidates[0].as_str(), found.is_local),
                (file, is_local)
            );
        }
    }

    #[test]
    fn a_package_or_an_address_is_no_reference() {
        assert_eq!(in_file("a.js", "import fs from 'node:fs';"), []);
        assert_eq!(
            in_file("a.html", "<script src=\"https://a.example/a.js\">"),
            []
        );
    }

    #[test]
    fn a_command_has_the_imports_of_its_inline_code() {
        let found = in_command("python3 -c 'from calc import half, double'");
        assert_eq!(found[0].target, "calc");
        assert_eq!(found[0].names, ["half", "double"]);
    }
}
