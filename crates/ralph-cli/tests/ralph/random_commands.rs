//! Random git and Ralph commands. What the user wrote stays where they
//! put it; a ref under `refs/ralph/` does not count.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

const BRANCH: &str = "ralph/greet";

/// A project whose run is done, and a user who goes on at random.
struct Story {
    site: Site,
    server: Server,
    worktree: PathBuf,
    random: u64,
    marks_written: usize,
    /// What has happened so far, for the message of a failure.
    log: Vec<String>,
}

/// The numbers of the marked lines in `text`. Each line that the user writes is `# words N`, with a new N.
fn marks_in(text: &str) -> BTreeSet<String> {
    let lines = text.lines().filter_map(|line| line.split_once("# words "));
    lines.map(|(_, number)| number.to_owned()).collect()
}

/// The user's marked lines, by where they can be found.
#[derive(Debug)]
struct Marks {
    checkout: BTreeSet<String>,
    /// On the run's branch or in its worktree.
    run: BTreeSet<String>,
    /// In either of those places, or in the history of any of the user's refs.
    anywhere: BTreeSet<String>,
}

impl Story {
    fn new(seed: u64) -> Self {
        let site = Site::with(&[
            ("intent.md", GREET),
            ("build/old.sh", "true\n"),
            ("greet.sh", "true\n"),
        ]);
        // The model adds its line at the end, where the user adds theirs.
        let server =
            Server::in_each_conversation(vec![run("echo 'echo \"Hello, $1!\"' >> greet.sh")]);
        site.start(&server, &[]).exits(0);
        Self {
            worktree: site.field("worktree").into(),
            site,
            server,
            random: seed,
            marks_written: 0,
            log: vec![format!("seed {seed}")],
        }
    }

    /// A random number below `count`.
    fn pick(&mut self, count: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        usize::try_from(self.random >> 33).unwrap() % count
    }

    /// The checkout or the worktree.
    fn pick_folder(&mut self) -> PathBuf {
        if self.pick(2) == 0 && self.worktree.exists() {
            return self.worktree.clone();
        }
        self.site.folder.clone()
    }

    fn git(&mut self, place: &Path, arguments: &str) -> Outcome {
        let mut git = self.site.program("git");
        let outcome = Outcome::from_command(
            git.current_dir(place)
                .env("GIT_EDITOR", "true")
                .args(arguments.split(' ')),
        );
        self.log.push(format!(
            "{:?}: git {arguments}: {}",
            place.file_name(),
            outcome.code
        ));
        outcome
    }

    /// Appends a new marked line to `file`.
    fn append_mark(&mut self, file: &Path) {
        self.marks_written += 1;
        let old = fs::read_to_string(file).unwrap_or_default();
        self.site
            .write(file, format!("{old}# words {}\n", self.marks_written));
        self.log.push(format!(
            "words {} in {}",
            self.marks_written,
            file.display()
        ));
    }

    fn append_mark_somewhere(&mut self, place: &Path) {
        let name = ["greet.sh", "build/new.sh", "notes.txt"][self.pick(3)];
        self.append_mark(&place.join(name));
    }

    fn commit(&mut self, place: &Path) {
        self.git(place, "add -A");
        self.git(place, "commit -qm Mine");
    }

    /// Merges or rebases. A conflict is resolved with both sides and new words, or now and then left as it is.
    fn combine(&mut self, place: &Path, how: &str, other: &str) {
        let mut outcome = self.git(place, &format!("{how} {other}"));
        while outcome.text.contains("CONFLICT") && self.pick(6) > 0 {
            for name in self
                .git(place, "diff --name-only --diff-filter=U")
                .stdout
                .lines()
            {
                let text = fs::read_to_string(place.join(name)).unwrap();
                let kept = text
                    .split_inclusive('\n')
                    .filter(|line| !line.starts_with(['<', '=', '>']));
                self.site.write(place.join(name), kept.collect::<String>());
                self.append_mark(&place.join(name));
            }
            self.git(place, "add -A");
            outcome = self.git(place, &format!("{how} --continue"));
        }
    }

    fn marks_printed_by(&self, program: &str, arguments: &[&str]) -> BTreeSet<String> {
        marks_in(&Outcome::from_command(self.site.program(program).args(arguments)).stdout)
    }

    fn marks_on_disk(&self, folder: &Path) -> BTreeSet<String> {
        self.marks_printed_by(
            "grep",
            &[
                "-rh",
                "--exclude-dir=.git",
                "words",
                &folder.to_string_lossy(),
            ],
        )
    }

    fn marks(&self) -> Marks {
        let checkout = self.marks_on_disk(&self.site.folder);
        let run = &self.marks_on_disk(&self.worktree)
            | &self.marks_printed_by("git", &["grep", "-h", "words", BRANCH]);
        let history = self.marks_printed_by(
            "git",
            &["log", "-p", "-m", "--exclude=refs/ralph/*", "--all"],
        );
        let anywhere = &(&checkout | &run) | &history;
        Marks {
            checkout,
            run,
            anywhere,
        }
    }

    /// Runs a command of Ralph, and asserts that it loses none of the user's lines.
    fn ralph(&mut self, command: &str) {
        let before = self.marks();
        let mut arguments = Vec::from_iter(command.split(' '));
        if ["start", "resume"].contains(&command) {
            arguments.extend(["--max-iterations", "1", "--server", &self.server.url]);
        }
        let outcome = self.site.ralph(&arguments);
        self.log.push(format!("ralph {command}: {}", outcome.text));
        let after = self.marks();
        let story = format!("{before:?} {after:?}\n{}", self.log.join("\n"));
        assert!(before.checkout.is_subset(&after.checkout), "{story}");
        // With `drop`, the user orders a commit out. `clean` removes the run's branch and worktree.
        if command != "drop ralph/greet" {
            assert!(before.anywhere.is_subset(&after.anywhere), "{story}");
            if command != "clean" {
                assert!(before.run.is_subset(&after.run), "{story}");
            }
        }
        // A refusal gives its reason, and is no panic.
        if outcome.code != 0 {
            assert!(!outcome.text.trim().is_empty(), "{story}");
            assert_ne!(outcome.code, 101, "{story}");
        }
    }
}

/// `RALPH_STORIES` asks for more seeds.
fn seeds() -> std::ops::RangeInclusive<u64> {
    1..=std::env::var("RALPH_STORIES").map_or(6, |count| count.parse().unwrap())
}

#[test]
fn every_byte_that_the_user_wrote_survives_random_git_and_ralph_commands() {
    for seed in seeds() {
        let mut story = Story::new(seed);
        for turn in 0..10 {
            let place = story.pick_folder();
            if story.pick(3) > 0 {
                story.append_mark_somewhere(&place);
            }
            let actions = [
                "checkout -q --detach ralph/greet",
                &format!("checkout -qb own-{turn} ralph/greet"),
                "checkout -q main",
                "revert --no-edit HEAD",
                "commit -qam Amended --amend",
                "add -A",
                "commit -qam Mine",
                "commit -qam Mine",
                &format!("switch -qc own-{turn}"),
                "stash -q",
                "update-index --assume-unchanged greet.sh",
                "merge main",
                "rebase main",
                "merge ralph/greet",
                "status",
            ];
            let action = actions[story.pick(actions.len())];
            story.git(&place, action);
            if story.pick(12) == 0 && !story.site.folder.ends_with("renamed") {
                story.site.rename();
            }
            let commands = [
                "merge",
                "merge --squash",
                "merge --all",
                "clean",
                "drop ralph/greet",
                "start",
                "resume",
            ];
            let command = commands[story.pick(commands.len())];
            story.ralph(command);
        }
    }
}

#[test]
fn every_byte_stays_on_the_branch_through_conflicts_merges_rebases_and_resume() {
    let mut log = String::new();
    for seed in seeds() {
        let mut story = Story::new(seed);
        let checkout = story.site.folder.clone();
        let worktree = story.worktree.clone();
        for _ in 0..4 {
            if story.pick(2) == 0 {
                story.append_mark_somewhere(&worktree);
                story.commit(&worktree);
                story.ralph("start");
            }
            story.append_mark(&checkout.join("greet.sh"));
            story.commit(&checkout);
            story.ralph("merge --all");
            match story.pick(7) {
                0 | 1 => story.combine(&worktree, "merge", "main"),
                2 | 3 => story.combine(&worktree, "rebase", "main"),
                4 => story.combine(&checkout, "merge", BRANCH),
                _ => {}
            }
            if story.pick(2) == 0 {
                story.append_mark_somewhere(&checkout);
                story.commit(&checkout);
            }
            story.ralph("resume");
        }
        log += &story.log.join("\n");
    }
    // The stories must reach what they are about.
    for event in [
        "merge --continue: 0",
        "rebase --continue: 0",
        "done anew",
        "resolve it and commit",
        "is under way",
    ] {
        assert!(log.contains(event), "no story has {event:?}");
    }
}
