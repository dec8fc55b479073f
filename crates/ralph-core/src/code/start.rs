//! The command that starts a project's app.

use crate::workspace::Snapshot;

/// From the project's own files. `$PORT` is the port that a server is to listen on.
pub(crate) fn command(tree: &Snapshot) -> Option<String> {
    let procfile = tree.text("Procfile").unwrap_or_default();
    if let Some(command) = procfile.lines().find_map(|line| line.strip_prefix("web:")) {
        return Some(command.trim().to_owned());
    }
    let manifest: serde_json::Value =
        serde_json::from_str(&tree.text("package.json").unwrap_or_default()).unwrap_or_default();
    let has_script = |name: &str| manifest["scripts"][name].is_string();
    let known = [
        (has_script("start"), "npm start"),
        (has_script("dev"), "npm run dev"),
        (tree.has("manage.py"), "python3 manage.py runserver $PORT"),
    ];
    known
        .into_iter()
        .find(|(holds, _)| *holds)
        .map(|(_, command)| command.to_owned())
}

/// What a person types to start the app, or to open it.
pub(crate) fn for_a_person(tree: &Snapshot) -> Option<String> {
    let opener = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let page = tree
        .has("index.html")
        .then(|| format!("{opener} index.html"));
    command(tree)
        .map(|command| command.replace("$PORT", "8000"))
        .or(page)
}

/// The port of the first address on this machine that `command` calls.
pub(crate) fn port_in(command: &str) -> Option<u16> {
    let (_, rest) = command
        .split_once("localhost:")
        .or(command.split_once("127.0.0.1:"))?;
    rest.split(|letter: char| !letter.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_procfile_comes_before_a_script() {
        let manifest = ("package.json", r#"{"scripts": {"dev": "vite"}}"#);
        let of = |files: &[(&str, &str)]| {
            let (_folder, tree) = crate::workspace::tree_of(files);
            command(&tree)
        };
        assert_eq!(
            of(&[manifest, ("Procfile", "web: python3 app.py\n")]).as_deref(),
            Some("python3 app.py")
        );
        assert_eq!(of(&[manifest]).as_deref(), Some("npm run dev"));
        assert_eq!(of(&[("app.py", "")]), None);
    }

    #[test]
    fn only_a_local_address_has_a_port() {
        assert_eq!(port_in("curl -s http://localhost:8000/items"), Some(8000));
        assert_eq!(port_in("curl example.org:8000"), None);
    }
}
