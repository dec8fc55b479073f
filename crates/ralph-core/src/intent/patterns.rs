//! What an entry of "May change" or "Do not touch" matches.

use globset::GlobBuilder;

/// Whether `pattern` is `path`, a folder above it, or a glob for either. Only `**` crosses folders.
pub(super) fn matches_from_root(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    let mut candidates = folders.chain([path]);
    // The plain comparison comes first, because brackets may be part of a name, as in `[id].tsx`.
    if candidates.clone().any(|candidate| candidate == pattern) {
        return true;
    }
    // Compiling a glob is slow, and most patterns are plain paths.
    if !pattern.contains(['*', '?', '[', '{']) {
        return false;
    }
    let Ok(glob) = GlobBuilder::new(pattern).literal_separator(true).build() else {
        return false;
    };
    let matcher = glob.compile_matcher();
    candidates.any(|candidate| matcher.is_match(candidate))
}

/// Whether `pattern` matches `path` from the root or from any folder. A leading `/` or `./` means the root only.
///
/// Suits protections, which may safely match more than the user meant. A permission must not.
pub(crate) fn matches_in_any_folder(pattern: &str, path: &str) -> bool {
    if matches_from_root(pattern, path) {
        return true;
    }
    let is_anchored = pattern.starts_with("./") || pattern.starts_with('/');
    let mut suffixes = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    !is_anchored && suffixes.any(|suffix| matches_from_root(pattern, suffix))
}

/// Whether `entry` means the definition `name` in the file `path`, or the class around it.
/// The entry may have a file or module in front and brackets behind, as in `test_x.py::T::test_a[1]`.
pub(super) fn matches_definition(entry: &str, path: &str, name: &str) -> bool {
    let without_file = match entry.split_once("::") {
        Some((file, rest)) if matches_in_any_folder(file, path) => rest,
        _ if ralph_guard::looks_like_path(entry) => return false,
        _ => entry,
    };
    let without_brackets = without_file.split(['(', '[']).next().unwrap_or_default();
    let dotted_entry = without_brackets.replace("::", ".");
    let last_part = dotted_entry.rsplit('.').next().unwrap_or_default();

    let module = path.rsplit_once('.').map_or(path, |(module, _)| module);
    let qualified_name = format!(".{}.{name}.", module.replace('/', "."));
    name.split('.').any(|part| part == last_part)
        && qualified_name.contains(&format!(".{dotted_entry}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_protection_holds_in_any_folder_unless_it_is_anchored() {
        let table = [
            ("config.py", "app/config.py", true),
            ("config.py", "app/old_config.py", false),
            ("./config.py", "config.py", true),
            ("./config.py", "app/config.py", false),
            ("/config.py", "app/config.py", false),
            ("vendor/", "web/vendor/a/b.js", true),
            ("*.lock", "web/yarn.lock", true),
            ("src/*.py", "src/deep/b.py", false),
            ("src/**/*.py", "src/deep/b.py", true),
            ("[", "a.py", false),
        ];
        for (pattern, path, expected) in table {
            assert_eq!(
                matches_in_any_folder(pattern, path),
                expected,
                "{pattern} {path}"
            );
        }
    }

    #[test]
    fn an_entry_matches_a_definition_or_its_class() {
        let table = [
            ("take()", true),
            ("Shelf", true),
            ("Shelf::take", true),
            ("shop/store.py::Shelf::take", true),
            ("store.Shelf", true),
            ("store", false),
            ("Box::take", false),
            ("other.py::Shelf::take", false),
        ];
        for (entry, expected) in table {
            let found = matches_definition(entry, "shop/store.py", "Shelf.take");
            assert_eq!(found, expected, "{entry}");
        }
    }
}
