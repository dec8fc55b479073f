//! Classifies a file or a program by its name alone.

use crate::text::{extension, file_name};

const CODE_EXTENSIONS: &[&str] = &[
    "py", "js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "rs", "go", "sh", "bash", "html",
    "css", "c", "h", "cc", "cpp", "hpp", "java", "kt", "rb", "php", "pl", "lua", "swift", "cs",
    "ex", "exs", "hs", "zig", "sql", "awk", "vue", "svelte", "tcl",
];
const PROGRAMS: &[&str] = &[
    "python", "python3", "node", "npm", "npx", "cargo", "go", "bash", "sh", "make", "ruby", "perl",
    "java",
];

pub(crate) fn is_code(path: &str) -> bool {
    CODE_EXTENSIONS.contains(&extension(path))
}

/// Whether `word` is likely to begin a command: a well-known program, or a script such as `./run`.
pub(crate) fn is_command(word: &str) -> bool {
    word.starts_with("./") || PROGRAMS.contains(&word)
}

/// Whether one of the folders above `path` has one of these names.
pub(crate) fn is_under(path: &str, names: &[&str]) -> bool {
    path.rsplit('/')
        .skip(1)
        .any(|folder| names.contains(&folder))
}

/// Whether the file is a test, or lies among the tests.
pub fn is_test(path: &str) -> bool {
    // This runs on every path of a tree, so most paths should be ruled out quickly.
    if !path.contains("est") && !path.contains("spec") {
        return false;
    }
    is_under(path, &["test", "tests", "Tests", "__tests__"])
        || path.contains(".Tests/")
        || is_test_in_spec_folder(path)
        || is_test_name(file_name(path))
}

fn is_test_name(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
    let is_test_class = matches!(extension, "java" | "cs" | "php" | "kt" | "swift")
        && (stem.ends_with("Test") || stem.ends_with("Tests"));
    let last_word = stem.rsplit_once(['.', '_', '-']).map(|(_, word)| word);
    name.starts_with("test_")
        || name.starts_with("test-")
        || matches!(stem, "test" | "tests")
        || matches!(last_word, Some("test" | "spec"))
        || is_test_class
}

/// For RSpec, Jasmine and the like, `spec/` holds tests. In other projects it holds a specification or source code.
fn is_test_in_spec_folder(path: &str) -> bool {
    if !is_under(path, &["spec"]) {
        return false;
    }
    let (stem, extension) = file_name(path).rsplit_once('.').unwrap_or_default();
    let is_script = matches!(
        extension,
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" | "lua"
    );
    (extension == "rb" && !path.starts_with("lib/"))
        || (is_script && path.starts_with("spec/"))
        || stem.ends_with("Spec")
        || is_under(path, &["fixtures", "support"])
}

/// Whether the file is an installed package, a cache or compiled code. Such a file is never source.
pub(crate) fn is_dependency(path: &str) -> bool {
    const NAMES: [&str; 10] = [
        "node_modules",
        ".venv",
        "venv",
        "__pycache__",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".tox",
        ".DS_Store",
        ".coverage",
    ];
    path.split('/')
        .any(|part| NAMES.contains(&part) || part.ends_with(".egg-info"))
        || matches!(extension(path), "pyc" | "o" | "so" | "class" | "swp")
}

/// Whether the file is a dependency, or lies in a usual folder for build output.
/// Such a file is not committed, unless the project already tracks its folder.
pub(crate) fn is_build_artifact(path: &str) -> bool {
    is_dependency(path)
        || matches!(
            path.split('/').next(),
            Some("target" | "dist" | "build" | "coverage" | "test-results" | "playwright-report")
        )
}

/// Whether a file of this name usually holds keys or passwords.
pub(crate) fn is_key_file(path: &str) -> bool {
    const NAMES: [&str; 9] = [
        ".env",
        ".netrc",
        ".npmrc",
        ".pypirc",
        "id_rsa",
        "id_ed25519",
        "id_ecdsa",
        "credentials",
        "credentials.json",
    ];
    let name = file_name(path);
    match extension(path) {
        "example" | "sample" | "template" => false,
        "pem" | "key" | "p12" => true,
        _ => NAMES.contains(&name) || name.starts_with(".env."),
    }
}

/// Whether a symbolic link at `path` leads to a place inside the project, and outside `.git`.
pub(crate) fn link_stays_inside(path: &str, target: &str) -> bool {
    let parts: Vec<&str> = target.split('/').filter(|part| *part != ".").collect();
    let levels_up = parts.iter().take_while(|part| **part == "..").count();
    let depth = path.matches('/').count();
    // A `..` after a name is refused, because that name could itself be a link.
    let has_unsafe_part = parts[levels_up..]
        .iter()
        .any(|part| *part == ".." || part.eq_ignore_ascii_case(".git"));
    !target.starts_with('/') && levels_up <= depth && !has_unsafe_part
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caches_anywhere_and_build_output_at_the_root_are_leftovers() {
        let table = [
            ("web/node_modules/a/index.js", true),
            ("shop.egg-info/PKG-INFO", true),
            ("src/a.pyc", true),
            ("build/a.js", true),
            ("src/build/a.js", false),
            ("build.rs", false),
        ];
        for (path, expected) in table {
            assert_eq!(is_build_artifact(path), expected, "{path}");
        }
    }

    #[test]
    fn a_key_file_is_a_secret_and_its_sample_is_not() {
        let table = [
            ("app/.env", true),
            (".env.local", true),
            ("server.pem", true),
            (".env.example", false),
            ("id_rsa.pub", false),
            ("credentials.py", false),
        ];
        for (path, expected) in table {
            assert_eq!(is_key_file(path), expected, "{path}");
        }
    }

    #[test]
    fn a_link_may_not_lead_out_of_the_project() {
        let table = [
            ("alias.py", "calc.py", true),
            ("docs/readme.md", "./../README.md", true),
            ("alias.py", "../calc.py", false),
            ("a/b", "c/../../d", false),
            ("hooks", ".git/hooks", false),
            ("key", "/etc/key", false),
        ];
        for (path, target, is_inside) in table {
            assert_eq!(link_stays_inside(path, target), is_inside, "{target}");
        }
    }

    #[test]
    fn a_test_is_known_by_its_folder_or_its_name() {
        for path in [
            "test/res.send.js",
            "shop/tests.py",
            "a_test.go",
            "a.spec.ts",
            "Foo.Tests/Data.cs",
            "FooTest.java",
            "test_a",
            "spec/spec_helper.rb",
            "spec/parser.js",
            "spec/fixtures/users.yml",
        ] {
            assert!(is_test(path), "{path}");
        }
        for path in [
            "latest.py",
            "contest/a.py",
            "Request.java",
            "testing.py",
            "spec.md",
            "spec/openapi.yaml",
            "spec/loader.py",
            "src/spec/parser.ts",
        ] {
            assert!(!is_test(path), "{path}");
        }
    }
}
