//! The command that starts a project's app.

use crate::workspace::Snapshot;

pub(super) const FRONT_PAGES: [&str; 2] = ["index.html", "public/index.html"];

/// The start command, from `Procfile`, `package.json` or `manage.py`. In it,
/// `$PORT` is the port that a server is to listen on.
pub(crate) fn command(tree: &Snapshot) -> Option<String> {
    let procfile = tree.text("Procfile").unwrap_or_default();
    if let Some(command) = procfile.lines().find_map(|line| line.strip_prefix("web:")) {
        return Some(command.trim().to_owned());
    }
    let manifest: serde_json::Value =
        serde_json::from_str(&tree.text("package.json").unwrap_or_default()).unwrap_or_default();
    let command = if manifest["scripts"]["start"].is_string() {
        "npm start"
    } else if manifest["scripts"]["dev"].is_string() {
        "npm run dev"
    } else if tree.has("manage.py") {
        "python3 manage.py runserver $PORT"
    } else {
        return None;
    };
    Some(command.to_owned())
}

/// What a person types to start the app, or to open its page.
pub(crate) fn command_for_user(tree: &Snapshot) -> Option<String> {
    if let Some(command) = command(tree) {
        return Some(command.replace("$PORT", "8000"));
    }
    let mut top_pages = tree
        .paths()
        .filter(|path| path.ends_with(".html") && !path.contains('/'));
    let front_page = FRONT_PAGES.into_iter().find(|path| tree.has(path));
    let page = front_page.or_else(|| top_pages.next())?;
    let opener = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    Some(format!("{opener} {}", shell_words::quote(page)))
}

/// The port after the first `localhost:` in `text`, or else after the first `127.0.0.1:`.
pub(crate) fn port_in(text: &str) -> Option<u16> {
    let (_, rest) = text
        .split_once("localhost:")
        .or(text.split_once("127.0.0.1:"))?;
    let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    digits.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_procfile_comes_before_a_script() {
        let manifest = ("package.json", r#"{"scripts": {"dev": "vite"}}"#);
        let table = [
            (
                vec![manifest, ("Procfile", "web: python3 app.py\n")],
                Some("python3 app.py"),
            ),
            (vec![manifest], Some("npm run dev")),
            (vec![("app.py", "")], None),
        ];
        for (files, expected) in table {
            let (_folder, tree) = crate::tree_of(&files);
            assert_eq!(command(&tree).as_deref(), expected);
        }
    }

    #[test]
    fn only_a_local_address_has_a_port() {
        assert_eq!(port_in("curl -s http://localhost:8000/items"), Some(8000));
        assert_eq!(port_in("curl example.org:8000"), None);
    }
}
