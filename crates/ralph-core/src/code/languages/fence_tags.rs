//! The tags of Markdown fences, such as the `python` after three backticks.

use super::{ALL, Language, is_source, language_of};
use crate::text::{extension, file_name};

pub(crate) fn language_of_tag(tag: &str) -> Option<&'static Language> {
    ALL.iter()
        .copied()
        .find(|language| language.fence_tags.contains(&tag))
}

/// The tag with which a prompt shows the file at `path`.
pub(crate) fn fence_tag_for(path: &str) -> &str {
    language_of(path).map_or(extension(path), |language| language.fence_tags[0])
}

/// Whether a block with this tag may be the content of the file at `path`.
pub(crate) fn fence_tag_suits(tag: &str, path: &str) -> bool {
    match (language_of_tag(tag), language_of(path)) {
        (Some(of_block), Some(of_file)) => of_block.has_same_tool(of_file),
        // A script need not have an extension.
        (Some(_), None) => extension(path).is_empty() && file_name(path) != "Makefile",
        (None, Some(_)) => matches!(tag, "" | "code"),
        (None, None) => {
            let is_output = matches!(tag, "console" | "output");
            let is_other_code = tag != extension(path) && is_source(&format!("a.{tag}"));
            !is_output && !is_other_code
        }
    }
}

#[cfg(test)]
mod tests {
    use super::fence_tag_suits;

    #[test]
    fn a_block_may_be_a_file_only_of_its_own_kind() {
        let table = [
            ("python", "a.py", true),
            ("js", "a.ts", true),
            ("bash", "a.py", false),
            ("bash", "bin/deploy", true),
            ("bash", "Makefile", false),
            ("", "a.py", true),
            ("json", "a.py", false),
            ("text", "notes.txt", true),
            ("console", "notes.txt", false),
        ];
        for (tag, path, expected) in table {
            assert_eq!(fence_tag_suits(tag, path), expected, "{tag} {path}");
        }
    }
}
