//! Random git and Ralph commands. What the user wrote stays where they put it; a ref under `refs/ralph/` does not count.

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
    written: usize,
    told: Vec<String>,
}

fn words_in(text: &str) -> BTreeSet<String> {
    let lines = text.lines().filter_map(|line| line.split_once("# words "));
    lines.map(|(_, number)| number.to_owned()).collect()
}

impl Story {
    fn new(seed: u64) -> Self {
        let site = Site::with(&[
            ("intent.md", GREET),
            ("build/old.sh", "true\n"),
            ("greet.sh", "true\n"),
        ]);
        // The model adds its line at the end, where the user adds theirs.
        let server = Server::steady(vec![run("echo 'echo \"Hello, $1!\"' >> greet.sh")]);
        site.start(&server, &[]).exits(0);
        Self {
            worktree: site.field("worktree").into(),
            site,
            server,
            random: seed,
            written: 0,
            told: vec![format!("seed {seed}")],
        }
    }

    fn pick(&mut self, count: usize) -> usize {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        usize::try_from(self.random >> 33).unwrap() % count
    }

    fn place(&mut self) -> PathBuf {
        if self.pick(2) == 0 && self.worktree.exists() {
            return self.worktree.clone();
        }
        self.site.folder.clone()
    }

    fn git(&mut self, place: &Path, arguments: &str) -> Outcome {
        let mut git = self.site.program("git");
        let outcome = Outcome::of(
            git.current_dir(place)
                .env("GIT_EDITOR", "true")
                .args(arguments.split(' ')),
        );
        self.told.push(format!(
            "{:?}: git {arguments}: {}",
            place.file_name(),
            outcome.code
        ));
        outcome
    }

    fn write(&mut self, file: &Path) {
        self.written += 1;
        let old = fs::read_to_string(file).unwrap_or_default();
        self.site
            .write(file, format!("{old}# words {}\n", self.written));
        self.told
            .push(format!("words {} in {}", self.written, file.display()));
    }

    fn write_somewhere(&mut self, place: &Path) {
        let name = ["greet.sh", "build/new.sh", "notes.txt"][self.pick(3)];
        self.write(&place.join(name));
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
                self.write(&place.join(name));
            }
            self.git(place, "add -A");
            outcome = self.git(place, &format!("{how} --continue"));
        }
    }

    fn read(&self, program: &str, arguments: &[&str]) -> BTreeSet<String> {
        words_in(&Outcome::of(self.site.program(program).args(arguments)).stdout)
    }

    fn on_disk(&self, folder: &Path) -> BTreeSet<String> {
        self.read(
            "grep",
            &[
                "-rh",
                "--exclude-dir=.git",
                "words",
                &folder.to_string_lossy(),
            ],
        )
    }

    /// In the checkout; on the run's branch or in its worktree; and anywhere that the user looks.
    fn words(&self) -> [BTreeSet<String>; 3] {
        let checkout = self.on_disk(&self.site.folder);
        let run =
            &self.on_disk(&self.worktree) | &self.read("git", &["grep", "-h", "words", BRANCH]);
        let history = self.read(
            "git",
            &["log", "-p", "-m", "--exclude=refs/ralph/*", "--all"],
        );
        let anywhere = &(&checkout | &run) | &history;
        [checkout, run, anywhere]
    }

    fn ralph(&mut self, command: &str) {
        let before = self.words();
        let mut arguments = Vec::from_iter(command.split(' '));
        if ["start", "resume"].contains(&command) {
            arguments.extend(["--max-iterations", "1", "--server", &self.server.url]);
        }
        let outcome = self.site.ralph(&arguments);
        self.told.push(format!("ralph {command}: {}", outcome.text));
        let after = self.words();
        let kept = [0, 1, 2].map(|place| before[place].is_subset(&after[place]));
        let holds = match command {
            // The user orders this commit out.
            "drop ralph/greet" => kept[0],
            "clean" => kept[0] && kept[2],
            _ => kept == [true; 3],
        };
        let says_why = outcome.code == 0 || !outcome.text.trim().is_empty() && outcome.code != 101;
        assert!(
            holds && says_why,
            "{before:?} {after:?}\n{}",
            self.told.join("\n")
        );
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
            let place = story.place();
            if story.pick(3) > 0 {
                story.write_somewhere(&place);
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
    let mut told = String::new();
    for seed in seeds() {
        let mut story = Story::new(seed);
        let checkout = story.site.folder.clone();
        let worktree = story.worktree.clone();
        for _ in 0..4 {
            if story.pick(2) == 0 {
                story.write_somewhere(&worktree);
                story.commit(&worktree);
                story.ralph("start");
            }
            story.write(&checkout.join("greet.sh"));
            story.commit(&checkout);
            story.ralph("merge --all");
            match story.pick(7) {
                0 | 1 => story.combine(&worktree, "merge", "main"),
                2 | 3 => story.combine(&worktree, "rebase", "main"),
                4 => story.combine(&checkout, "merge", BRANCH),
                _ => {}
            }
            if story.pick(2) == 0 {
                story.write_somewhere(&checkout);
                story.commit(&checkout);
            }
            story.ralph("resume");
        }
        told += &story.told.join("\n");
    }
    // The stories must reach what they are about.
    for event in [
        "merge --continue: 0",
        "rebase --continue: 0",
        "done anew",
        "resolve it and commit",
        "is under way",
    ] {
        assert!(told.contains(event), "no story has {event:?}");
    }
}
