//! What a name alone says of a file or a program.

use crate::text::{extension, file_name};

const CODE: &str = "py js mjs cjs jsx ts mts cts tsx rs go sh bash html css c h cc cpp hpp java kt rb php pl lua swift \
    cs ex exs hs zig sql awk vue svelte tcl";
const PROGRAMS: &str = "python python3 node npm npx cargo go bash sh make ruby perl java";

pub(crate) fn is_code(path: &str) -> bool {
    let ending = extension(path);
    CODE.split(' ').any(|known| known == ending)
}

pub(crate) fn is_command(word: &str) -> bool {
    word.starts_with("./") || PROGRAMS.split(' ').any(|known| known == word)
}

/// Whether one of the folders above `path` has one of these names.
pub(crate) fn is_under(path: &str, names: &[&str]) -> bool {
    path.rsplit('/')
        .skip(1)
        .any(|folder| names.contains(&folder))
}

pub(crate) fn is_test(path: &str) -> bool {
    // Whole trees are asked, and few of their paths get further.
    if !path.contains("est") && !path.contains("spec") {
        return false;
    }
    let name = file_name(path);
    let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
    let is_a_class = ["java", "cs", "php", "kt", "swift"].contains(&ending)
        && (stem.ends_with("Test") || stem.ends_with("Tests"));
    let last_word = stem.rsplit_once(['.', '_', '-']).map(|(_, word)| word);
    is_under(path, &["test", "tests", "Tests", "__tests__"])
        || is_a_spec(path, stem, ending)
        || path.contains(".Tests/")
        || name.starts_with("test_")
        || name.starts_with("test-")
        || matches!(stem, "test" | "tests")
        || matches!(last_word, Some("test" | "spec"))
        || is_a_class
}

/// `spec/` holds the tests of RSpec, Jasmine and their kind. In other projects it holds a specification, or source.
fn is_a_spec(path: &str, stem: &str, ending: &str) -> bool {
    let is_a_script = ["js", "mjs", "cjs", "jsx", "ts", "tsx", "lua"].contains(&ending);
    is_under(path, &["spec"])
        && (ending == "rb" && !path.starts_with("lib/")
            || stem.ends_with("Spec")
            || is_a_script && path.starts_with("spec/")
            || is_under(path, &["fixtures", "support"]))
}

/// Installed packages and caches, which are never source.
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

/// Those, and what a build usually makes. Neither is committed, unless the project tracks such a folder.
pub(crate) fn is_leftover(path: &str) -> bool {
    is_dependency(path)
        || matches!(
            path.split('/').next(),
            Some("target" | "dist" | "build" | "coverage" | "test-results" | "playwright-report")
        )
}

pub(crate) fn is_secret(path: &str) -> bool {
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

/// Whether a link at `path` leads to a place in the project. A `..` after a name could follow another link out of it.
pub(crate) fn link_stays_inside(path: &str, target: &str) -> bool {
    let parts = Vec::from_iter(target.split('/').filter(|part| *part != "."));
    let ups = parts.iter().take_while(|part| **part == "..").count();
    !target.starts_with('/')
        && ups <= path.matches('/').count()
        && !parts[ups..]
            .iter()
            .any(|part| *part == ".." || part.eq_ignore_ascii_case(".git"))
}

#[cfg(test)]
mod tests {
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
            assert_eq!(
                super::link_stays_inside(path, target),
                is_inside,
                "{target}"
            );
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
            assert!(super::is_test(path), "{path}");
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
            assert!(!super::is_test(path), "{path}");
        }
    }
}
