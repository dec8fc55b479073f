//! A project folder and a home folder that belong to one test. Ralph runs there in a cleared environment.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::Server;

pub(crate) struct Site {
    /// Holds the project and, beside it, `home`.
    pub root: TempDir,
    /// The project. Commands run here, and relative paths start here.
    pub folder: PathBuf,
    /// Further environment variables for every command.
    pub variables: Vec<(&'static str, String)>,
}

/// How a command ended, and what it printed.
pub(crate) struct Outcome {
    pub code: i32,
    pub stdout: String,
    /// Standard output, followed by standard error.
    pub text: String,
}

impl Outcome {
    /// Runs `command` to its end.
    pub(crate) fn from_command(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            text: stdout.clone() + &String::from_utf8_lossy(&output.stderr),
            stdout,
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(
            self.text.contains(words),
            "{words:?} is not in:\n{}",
            self.text
        );
        self
    }
}

impl Site {
    /// A folder that is no repository. Its name has a space and an accent, as people's do.
    pub(crate) fn without_git(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let site = Self {
            folder: root.path().join("my projét"),
            root,
            variables: Vec::new(),
        };
        fs::create_dir_all(&site.folder).unwrap();
        site.write(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        for (path, text) in files {
            site.write(path, text);
        }
        site
    }

    /// A git repository with these files in its first commit.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let site = Self::without_git(files);
        site.git(&["init", "-q"]);
        site.commit_all();
        site
    }

    /// Gives the project's folder another name.
    pub(crate) fn rename(&mut self) {
        let new = self.folder.with_file_name("renamed");
        fs::rename(&self.folder, &new).unwrap();
        self.folder = new;
    }

    pub(crate) fn commit_all(&self) {
        self.git(&["add", "-A"]);
        self.git(&[
            "commit",
            "-qm",
            "By the user",
            "--allow-empty",
            "--no-verify",
        ]);
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes an executable shell script.
    pub(crate) fn write_script(&self, path: &str, body: &str) {
        self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(
            self.folder.join(path),
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.folder.join(path)).unwrap()
    }

    /// A command for any program. It inherits only the variables that toolchains need.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.folder)
            .env_clear()
            .stdin(Stdio::null())
            .env("HOME", self.root.path().join("home"));
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("LANG", "C.UTF-8");
        for (name, usual) in [
            ("CARGO_HOME", ".cargo"),
            ("RUSTUP_HOME", ".rustup"),
            ("PYENV_ROOT", ".pyenv"),
        ] {
            command.env(
                name,
                std::env::var_os(name)
                    .map_or_else(|| std::env::home_dir().unwrap().join(usual), PathBuf::from),
            );
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// A command for Ralph.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_ralph"));
        command.args(arguments);
        command
    }

    pub(crate) fn ralph(&self, arguments: &[&str]) -> Outcome {
        Outcome::from_command(&mut self.command(arguments))
    }

    /// Runs Ralph with `input` on its standard input.
    pub(crate) fn ralph_with_input(&self, input: &str, arguments: &[&str]) -> Outcome {
        self.write("../input", input);
        Outcome::from_command(
            self.command(arguments)
                .stdin(fs::File::open(self.folder.join("../input")).unwrap()),
        )
    }

    /// Runs `ralph start` on this server.
    pub(crate) fn start(&self, server: &Server, flags: &[&str]) -> Outcome {
        self.ralph(&[&["start", "--server", &server.url], flags].concat())
    }

    /// Runs `ralph start -` on this server, with `input` on its standard input.
    pub(crate) fn start_from(&self, input: &str, server: &Server) -> Outcome {
        let flags = ["--server", &server.url, "--max-iterations", "3"];
        self.ralph_with_input(input, &[&["start", "-"], &flags[..]].concat())
    }

    /// Starts a run that may take one iteration.
    pub(crate) fn try_once(&self, server: &Server) -> Outcome {
        self.start(server, &["--max-iterations", "1"])
    }

    /// Runs git, which must succeed, and gives its output.
    pub(crate) fn git(&self, arguments: &[&str]) -> String {
        Outcome::from_command(self.program("git").args(arguments))
            .exits(0)
            .stdout
    }

    pub(crate) fn status(&self) -> Value {
        serde_json::from_str(&self.ralph(&["status", "--json"]).exits(0).stdout).unwrap()
    }

    /// A string from `ralph status --json`.
    pub(crate) fn field(&self, name: &str) -> String {
        self.status()[name].as_str().unwrap().to_owned()
    }

    /// The events of this kind in the run's log.
    pub(crate) fn events(&self, kind: &str) -> Vec<Value> {
        let log = self.ralph(&["logs", "--json"]).exits(0).stdout;
        log.lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|record| record["event"] == kind)
            .collect()
    }

    /// A file as the run committed it.
    pub(crate) fn committed(&self, path: &str) -> String {
        self.git(&["show", &format!("{}:{path}", self.field("branch"))])
    }

    /// The paths that the run has changed, a line each.
    pub(crate) fn changed_files(&self) -> String {
        self.git(&["diff", "--name-only", "HEAD", &self.field("branch")])
    }

    /// Links the folder `source` of `scripts/test`'s cache into the project, as its installed dependencies.
    pub(crate) fn link_tools(&self, name: &str, source: &str) {
        std::os::unix::fs::symlink(super::cached_tool(source), self.folder.join(name)).unwrap();
    }

    pub(crate) fn put_on_path(&mut self, folder: PathBuf) {
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        self.variables.push(("PATH", path));
    }

    /// How many commits the run's branch has that the checkout lacks.
    pub(crate) fn commit_count(&self) -> usize {
        self.git(&["rev-list", &format!("HEAD..{}", self.field("branch"))])
            .lines()
            .count()
    }
}

/// A run in the background must not outlive its test.
impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.command(&["stop"]).output();
    }
}
