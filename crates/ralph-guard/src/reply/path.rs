//! Distinguishes a file's path from other words with a dot in them.

const NAMES_WITHOUT_EXTENSION: [&str; 6] = [
    "Makefile",
    "Dockerfile",
    "LICENSE",
    "Justfile",
    "Gemfile",
    "Rakefile",
];
const LONG_EXTENSIONS: [&str; 3] = ["properties", "graphql", "markdown"];
const PRODUCT_NAMES: [&str; 9] = [
    "node.js",
    "vue.js",
    "next.js",
    "three.js",
    "d3.js",
    "react.js",
    "express.js",
    "chart.js",
    "nuxt.js",
];

/// Whether `word` is a file's path, and not a language tag, a product's name or a placeholder.
pub fn looks_like_path(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let is_file_name = has_extension(name) || NAMES_WITHOUT_EXTENSION.contains(&name);
    is_file_name
        && word.len() < 256
        && has_only_path_characters(word)
        && !word.contains("path/to/")
        && !matches!(word, "e.g" | "i.e")
        && !is_product_name(word)
}

fn has_extension(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    // In a dotfile such as `.gitattributes`, the whole name is the extension, so it may be longer.
    let max_length = if stem.is_empty() { 14 } else { 6 };
    (extension.len() <= max_length || LONG_EXTENSIONS.contains(&extension))
        && extension.starts_with(|c: char| c.is_ascii_lowercase())
        && extension.chars().all(|c| c.is_ascii_alphanumeric())
}

fn has_only_path_characters(word: &str) -> bool {
    let punctuation = if may_be_route(word) {
        "/._-@+ []()$"
    } else {
        "/._-@+ "
    };
    word.chars()
        .all(|c| c.is_alphanumeric() || punctuation.contains(c))
}

/// Web frameworks name files like `app/[id]/(shop)/page.js`. A bracket after a letter is code: an
/// index or a call.
fn may_be_route(word: &str) -> bool {
    (word.contains('/') || word.starts_with('['))
        && word
            .split('/')
            .all(|part| has_route_brackets(part, '[', ']') && has_route_brackets(part, '(', ')'))
}

fn has_route_brackets(part: &str, open: char, close: char) -> bool {
    let is_balanced = part.matches(open).count() == part.matches(close).count();
    is_balanced && (!part.contains(open) || part.starts_with(open))
}

fn is_product_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && PRODUCT_NAMES.contains(&word.to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::looks_like_path;

    #[test]
    fn a_path_is_told_from_other_words() {
        let table = [
            ("src/a.py", true),
            ("Makefile", true),
            (".gitattributes", true),
            ("app.properties", true),
            ("app/[id]/(shop)/page.js", true),
            ("node.js", true),
            ("Node.js", false),
            ("python", false),
            ("3.11", false),
            ("e.g", false),
            ("path/to/file.py", false),
            ("rows[0].name", false),
            ("user.first_name", false),
        ];
        for (word, expected) in table {
            assert_eq!(looks_like_path(word), expected, "{word}");
        }
    }
}
