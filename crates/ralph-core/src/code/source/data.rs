//! Checks that an edit leaves a file of data, such as JSON or YAML, well-formed.

use serde_json::Value;

use crate::text::{extension, file_name, regex};

/// A JSON file with one of these in its path may have comments, so it is not checked.
const JSON_WITH_COMMENTS: [&str; 6] = [
    "tsconfig",
    "jsconfig",
    ".vscode/",
    "devcontainer",
    "eslintrc",
    ".jsonc",
];
/// Files with these extensions are never checked as XML, even if they begin with `<`.
const LOOSE_MARKUP: [&str; 6] = ["html", "htm", "vue", "svelte", "md", "txt"];

#[derive(Clone, Copy)]
enum Format {
    Json,
    /// Any number of values, as in JSON Lines.
    JsonValues,
    Toml,
    Yaml,
    Xml,
}

impl Format {
    /// By the file's name, or else by how its `old` text begins.
    fn detect(path: &str, old: &str) -> Option<Self> {
        if JSON_WITH_COMMENTS.iter().any(|name| path.contains(name)) {
            return None;
        }
        let start = old.trim_start_matches('\u{feff}').trim_start();
        match extension(path) {
            "json" | "ipynb" => Some(Self::Json),
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            "xml" | "svg" => Some(Self::Xml),
            _ if file_name(path) == "Pipfile" => Some(Self::Toml),
            "lock" if !start.starts_with('{') => Some(Self::Toml),
            _ if start.starts_with(['{', '[']) => Some(Self::JsonValues),
            ending if start.starts_with('<') && !LOOSE_MARKUP.contains(&ending) => Some(Self::Xml),
            _ => None,
        }
    }

    fn find_error(self, text: &str) -> Option<String> {
        let text = text.trim_start_matches('\u{feff}');
        let message = match self {
            Self::Json => serde_json::from_str::<Value>(text).err()?.to_string(),
            Self::JsonValues => {
                let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
                values.find_map(Result::err)?.to_string()
            }
            Self::Toml => text.parse::<toml::Table>().err()?.to_string(),
            // A template need not be YAML until it is filled in.
            Self::Yaml if text.contains("{{") => return None,
            Self::Yaml => {
                // Aliases are not expanded, since a few nested ones can exhaust memory.
                let without_aliases = regex!(r"(^|[\s\[])\*[\w-]+").replace_all(text, "${1}alias");
                yaml_rust2::YamlLoader::load_from_str(&without_aliases)
                    .err()?
                    .to_string()
            }
            Self::Xml => {
                let options = roxmltree::ParsingOptions {
                    allow_dtd: true,
                    ..Default::default()
                };
                roxmltree::Document::parse_with_options(text, options)
                    .err()?
                    .to_string()
            }
        };
        Some(message)
    }
}

/// Why `new` does not parse, unless `old` did not parse either. `old` is empty for a new file.
pub(crate) fn introduced_parse_error(path: &str, old: &str, new: &str) -> Option<String> {
    let format = Format::detect(path, old)?;
    if !old.is_empty() && format.find_error(old).is_some() {
        return None;
    }
    format.find_error(new)
}

#[cfg(test)]
mod tests {
    use super::introduced_parse_error;

    #[test]
    fn a_file_that_parsed_must_still_parse_whatever_its_name() {
        let table = [
            ("rates.ipynb", "{\"a\": 1}", "{\"a\": 1,}", true),
            ("map.geojson", "{\"a\": 1}", "{\"a\": }", true),
            (".babelrc", "{}", "{", true),
            ("App.csproj", "<a/>", "<a>", true),
            ("Cargo.lock", "a = 1", "a = ", true),
            ("new.yaml", "", "a: [", true),
            ("log.jsonl", "{}", "{}\n{}", false),
            ("app.ini", "[a]\nb = 1", "[a]\nb = c", false),
            ("tsconfig.json", "{}", "// why\n{}", false),
            ("page.html", "<p></p>", "<p><br></p>", false),
            ("broken.json", "{", "{{", false),
        ];
        for (path, old, new, is_broken) in table {
            assert_eq!(
                introduced_parse_error(path, old, new).is_some(),
                is_broken,
                "{path}"
            );
        }
    }
}
