//! The acceptance test comes first. Where the user gave none, the model writes one, and it must fail before the code exists.

use super::Session;
use super::goal::{Aim, is_refactoring};
use super::step::Step;
use crate::Result;
use crate::check::Check;
use crate::context::Query;
use crate::git::Snapshot;
use crate::language::outline::{self, Kind};
use crate::language::results::Case;
use crate::language::toolchain::Toolchain;
use crate::language::{self, is_source, is_test};
use crate::state::{Draft, GeneratedTest};
use crate::text::{has_word, regex, slug, stem};

pub(super) const MOST_DROPPED: u32 = 2;
const TRIES: u32 = 2;

pub(super) enum Acceptance {
    /// The step goes on with the checks that it has.
    AsItIs,
    Frozen(Draft),
    /// The test passes already, and shows that the work is done.
    Satisfied(Draft),
}

impl Session {
    pub(super) fn acceptance_for(&mut self, step: &Step) -> Result<Acceptance> {
        let Aim::Requirement(index) = step.goal.aim else { return Ok(Acceptance::AsItIs) };
        let progress = self.run.progress.get(&step.goal.key).cloned().unwrap_or_default();
        let has_users_checks = !step.goal.checks.is_empty();
        if let Some(draft) = progress.draft.filter(|draft| !has_users_checks && !self.head.has(&draft.path)) {
            return Ok(Acceptance::Frozen(draft));
        }
        if self.checker.toolchain.language.is_none() {
            let sketch = self.head.with_text(&step.files[0], "")?;
            self.checker.toolchain = Toolchain::detect(&sketch, Some(&self.intent), &self.settings.project);
        }
        let source = step.files.iter().find(|path| language::of_path(path).is_some()).unwrap_or(&step.files[0]);
        let name = test_name(&step.title);
        let wants_test = !has_users_checks
            && step.is_testable
            && !is_refactoring(&step.goal.text)
            && progress.dropped_tests < MOST_DROPPED;
        let Some(path) = self.checker.toolchain.new_test_path(&self.head, &name, source).filter(|_| wants_test) else {
            return Ok(Acceptance::AsItIs);
        };
        let mut complaint =
            (progress.dropped_tests > 0).then(|| "no code could pass it. Keep to what the intent states.".to_owned());
        for number in 0..TRIES {
            let temperature = if number + progress.dropped_tests == 0 { 0.0 } else { 0.7 };
            let body = self.ask_for_test(step, &path, complaint.as_deref(), temperature)?;
            let draft = Draft { path: path.clone(), body, blocked: 0 };
            complaint = Some(match self.try_test(step, &draft)? {
                Ok(false) => {
                    self.events.note(format!("{path} fails before the code is written, and is now frozen."));
                    self.run.progress.entry(step.goal.key.clone()).or_default().draft = Some(draft.clone());
                    self.save()?;
                    return Ok(Acceptance::Frozen(draft));
                }
                // A test that passed before the run began shows nothing, unless the user says that the work was done by then.
                Ok(true) if self.intent.requirements[index].ticked || !self.passes_on_base(&draft)? => {
                    return Ok(Acceptance::Satisfied(draft));
                }
                Ok(true) => "it passes already. Test what is still missing.".to_owned(),
                Err(fault) => fault,
            });
            self.events.note(format!(
                "The generated test was refused: {}",
                crate::one_line(complaint.as_deref().unwrap_or_default(), 200)
            ));
        }
        Ok(Acceptance::AsItIs)
    }

    fn passes_on_base(&mut self, draft: &Draft) -> Result<bool> {
        Ok(self.checker.test_file(&self.base.with_text(&draft.path, &draft.body)?, &draft.path)?.passed)
    }

    /// Whether the test passes on the last commit, or why it is no test.
    fn try_test(&mut self, step: &Step, draft: &Draft) -> Result<Result<bool, String>> {
        let (path, body) = (&draft.path, &draft.body);
        let items = outline::of_file(path, body);
        let wanted = Query::new(&step.goal.text);
        let defined = items.iter().find(|item| {
            matches!(item.kind, Kind::Function | Kind::Container) && wanted.code_names().any(|name| name == item.name)
        });
        let sources = self
            .head
            .paths()
            .filter(|path| is_source(path) && !is_test(path))
            .chain(step.files.iter().map(String::as_str));
        let mut modules =
            sources.flat_map(|path| [stem(path), path.trim_start_matches("src/").split('/').next().unwrap_or(path)]);
        let reaches_code = language::of_path(path).is_some_and(|language| language.scaffold.is_some())
            || body.contains("'..")
            || modules.any(|module| has_word(body, module));
        let needs_class =
            self.checker.toolchain.runner.as_ref().is_some_and(|runner| runner.shape.contains("TestCase"));
        let tree = self.start_for(step, Some(draft))?;
        let fault = match defined {
            _ if !asserts(body) || needs_class && !body.contains("TestCase") => {
                Some("it is not a test in that shape, with an assertion.".to_owned())
            }
            Some(item) => Some(format!("it defines `{}` itself. Import it.", item.name)),
            None if !reaches_code => Some(format!("it does not use `{}`.", step.files[0])),
            None => self.checker.syntax_error(&tree, path)?,
        };
        if let Some(fault) = fault {
            return Ok(Err(fault));
        }
        let ran = self.checker.test_file(&tree, path)?;
        let is_broken =
            regex!(r"NameError|ReferenceError|fixture '\w+' not found|expected one of|imported and not used")
                .is_match(&ran.output)
                && super::locate::file_in_error(&tree, &ran.output).is_none();
        Ok(if !ran.passed && (is_broken || !ran.cases.values().any(|case| *case == Case::Failed)) {
            Err(format!("it is broken itself. {}", ran.failure))
        } else {
            Ok(ran.passed)
        })
    }

    /// The last commit, with the frozen test and, for a new project, its manifest.
    pub(super) fn start_for(&self, step: &Step, draft: Option<&Draft>) -> Result<Snapshot> {
        let mut start = draft.map_or(Ok(self.head.clone()), |draft| self.head.with_text(&draft.path, &draft.body))?;
        let language = step.files.iter().find_map(|path| language::of_path(path));
        if let Some((scaffold, manifest)) =
            language.and_then(|language| language.scaffold.zip(language.manifests.first()))
            && !start.paths().any(|path| path.ends_with(manifest))
        {
            let text = self.intent.text();
            let named =
                regex!(r"(?i)\b(?:package|crate|module|binary)(?: is)?(?: named| called)? `([A-Za-z][\w/.-]*)`")
                    .captures(&text)
                    .map(|found| found[1].to_owned());
            let fallback = || {
                format!("{}-app", slug(&self.run.feature.replace(|c: char| !c.is_ascii_alphabetic(), " "), "-", 2))
                    .trim_start_matches('-')
                    .to_owned()
            };
            start = start.with_text(manifest, &scaffold.replace("{name}", &named.unwrap_or_else(fallback)))?;
            if *manifest == "Cargo.toml" && !start.has(".gitignore") {
                start = start.with_text(".gitignore", "/target\n")?;
            }
        }
        Ok(start)
    }

    /// Makes the frozen test part of the run's evidence, as `tree` is about to be committed with it.
    pub(super) fn keep_test(&mut self, step: &Step, tree: &Snapshot) -> Result<()> {
        let new = step
            .checks
            .iter()
            .filter(|check| matches!(check, Check::TestFile(_)))
            .map(Check::name)
            .filter(|path| !self.head.has(path));
        for path in new.collect::<Vec<_>>() {
            let cases = self.checker.test_file(tree, &path)?.cases.keys().cloned().collect();
            self.run.tests.retain(|test| test.path != path);
            self.run.tests.push(GeneratedTest { path, requirement: step.goal.key.clone(), cases });
        }
        self.run.progress.entry(step.goal.key.clone()).or_default().draft = None;
        Ok(())
    }
}

/// The last name in `title` that looks like code, else its first telling words.
pub(super) fn test_name(title: &str) -> String {
    let title = title.replace(|c: char| !c.is_ascii(), " ");
    let code = regex!(r"\w+\(|\b[a-z]+[_A-Z\d]\w+").find_iter(&title).last().map(|name| name.as_str().to_owned());
    let filler = regex!(
        r"(?i)^(add|implement|make|write|create|support|handle)\b|\b(an?|the|to|that|of|for|with|and|in|by|from|as|it|its)\b"
    );
    let words = code.unwrap_or_else(|| filler.replace_all(&title, " ").into_owned());
    let name = slug(&regex!(r"([a-z])([A-Z])").replace_all(&words, "$1 $2"), "_", 3);
    if name.is_empty() { "step".to_owned() } else { name }
}

pub(super) fn asserts(body: &str) -> bool {
    let claims = regex!(r"(?m)(\bassert|\bexpect\(|\bt\.(Error|Fatal|Fail)|\braises\(|^\s*(if )?(! )?(test |\[\[? )|\| *(grep|diff|cmp)\b).*").find_iter(body);
    claims.into_iter().any(|claim| {
        !regex!(r"^assert(True|\.ok|!)?[ (]+(?i:true|1)\)?;?$|require\(|^assert.*['\x22];?$|^assert from")
            .is_match(claim.as_str())
            || claim.as_str().contains("==")
    })
}
