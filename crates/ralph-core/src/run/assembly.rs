//! Builds the [`Judge`], the [`Workspace`] and the [`Journal`] of a run. None of them needs a model.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use git2::{Oid, Repository};

use super::{Journal, Judge};
use crate::agent::PromptStats;
use crate::checks::{Checker, ScorerFiles, choose_sandbox, inherited_examples};
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::gate::TestHistory;
use crate::project::site;
use crate::state::Lock;
use crate::stop::StopSignal;
use crate::verdict::Ledger;
use crate::work::Criteria;
use crate::workspace::{Branch, Identity, Snapshot, Workspace, follow, head_commit, history};
use crate::{
    Error, ExampleBlock, Intent, Options, Project, Result, Run, Settings, State, one_line,
};

/// How many of the project's commit subjects the model is shown, as examples of their style.
const SAMPLE_SUBJECTS: usize = 5;

/// What a command has loaded before it has a run.
pub(super) struct Startup {
    pub project: Project,
    pub settings: Settings,
    /// The stored runs. The run to work on is taken out before [`assemble`].
    pub state: State,
    pub events: Events,
    pub stop: StopSignal,
}

/// A run, and the lock that lets this process change it.
pub(super) struct LockedRun {
    pub run: Run,
    pub lock: Lock,
}

/// A run's options, and the files that they name. The files are read early, so that a bad one changes nothing.
pub(super) struct OptionFiles {
    options: Options,
    holdout: Vec<ExampleBlock>,
    probes: Vec<ExampleBlock>,
    scorer: Option<ScorerFiles>,
}

impl OptionFiles {
    /// Also chooses the sandbox, which must let checks read the scorer's files.
    pub(super) fn load(startup: &mut Startup, options: Options, intent: &Intent) -> Result<Self> {
        let holdout = load_examples(options.holdout.as_deref())?;
        let probes = load_examples(options.probe.as_deref())?;
        let settings = &mut startup.settings.project;
        let mut scorer = None;
        if let Some(scoring) = &options.score {
            let files = ScorerFiles::find(&startup.project.folder, &scoring.command, intent);
            settings.readable.extend(files.outside.clone());
            scorer = Some(files);
        }
        let sandbox = choose_sandbox(settings, &startup.project.environment)?;
        settings.sandboxes = vec![sandbox.backend];
        if let Some(limitation) = sandbox.limitation {
            startup.events.warn(limitation);
        }
        Ok(Self {
            options,
            holdout,
            probes,
            scorer,
        })
    }
}

fn load_examples(path: Option<&Path>) -> Result<Vec<ExampleBlock>> {
    match path {
        Some(path) => Intent::load_examples(path),
        None => Ok(Vec::new()),
    }
}

/// Opens the repository so that git flushes each object. The state names commits, so they must reach the disk first.
pub(super) fn open_with_fsync(project: &Project) -> Result<Repository> {
    let repository = Repository::open(&project.root)?;
    let config = project.state_file().with_file_name("gitconfig");
    std::fs::write(&config, "[core]\nfsyncObjectFiles = true\n")
        .map_err(Error::at_path(&config))?;
    repository
        .config()?
        .add_file(&config, git2::ConfigLevel::App, true)?;
    Ok(repository)
}

pub(super) fn assemble(
    mut startup: Startup,
    files: OptionFiles,
    intent: Intent,
    locked: LockedRun,
) -> Result<(Judge, Workspace, Journal)> {
    let run = &locked.run;
    let repository = Rc::clone(startup.project.git()?);
    let found = run.found_settings.clone().unwrap_or_default();
    startup.settings.project = startup.settings.project.with_found(&found);

    let mut hidden = paths_with_answers(&startup.project, &intent, &files.options);
    if let Some(scorer) = &files.scorer {
        hidden.extend(scorer.hidden_paths(&intent, &run.git.prefix));
    }
    let base_commit = find_base_commit(&repository, run)?;
    let base = Snapshot::from_commit(&repository, base_commit, &run.git.prefix)?
        .with_hidden(hidden)
        .with_private_objects(&run.git.objects_folder())?;
    let commit = run.git.head.parse()?;
    let workspace = Workspace {
        branch: Branch::for_run(&repository, run),
        identity: Identity::from_git_settings(Some(&repository), &startup.project.environment)?,
        head: base.at_commit(commit)?,
        repository,
        base,
        commit,
    };
    let intent = intent.with_project_paths(workspace.base.paths());
    let judge = create_judge(&startup, files, intent, run, &workspace, base_commit)?;
    let journal = create_journal(startup, locked)?;
    Ok((judge, workspace, journal))
}

/// The commit that the run's work starts from. A person may have merged or rebased the branch since the last save.
fn find_base_commit(repository: &Rc<Repository>, run: &Run) -> Result<Oid> {
    if let Some(tip) = Branch::for_run(repository, run).tip()
        && run.git.branch_still_at.is_none()
        && tip.to_string() != run.git.head
    {
        return follow::fork_point(run, repository, tip);
    }
    Ok(run.git.base.parse()?)
}

fn create_judge(
    startup: &Startup,
    files: OptionFiles,
    intent: Intent,
    run: &Run,
    workspace: &Workspace,
    base_commit: Oid,
) -> Result<Judge> {
    let Startup {
        project,
        settings,
        state,
        events,
        stop,
    } = startup;
    let OptionFiles {
        options,
        holdout,
        probes,
        scorer,
    } = files;
    let Workspace {
        repository,
        base,
        head,
        ..
    } = workspace;

    let users_tree = base.at_commit(last_commit_of_user(repository, base_commit)?)?;
    let folder = run.git.sandbox_folder();
    let mut site = site::create(project, &settings.project, &users_tree, folder, events)?;
    site.hidden.extend(options.holdout);
    site.hidden.extend(options.probe);
    site.stop = stop.clone();

    let toolchain = Toolchain::detect(head, Some(&intent), &settings.project);
    let mut checker = Checker::new(site, toolchain)?;
    checker.find_secrets(base, &intent);
    let latest_first = std::iter::once(run).chain(state.runs.iter().rev());
    checker.inherit_scratch(latest_first.map(|run| run.git.sandbox_folder()));

    let mut read_only_files = relative_paths(&project.intents, &project.folder);
    if let Some(scorer) = scorer {
        let scorer = scorer.load(&project.folder, base)?;
        read_only_files.extend(scorer.files.clone());
        checker.scorer = Some(scorer);
    }
    let criteria = Criteria {
        inherited_examples: inherited_examples(
            repository,
            state,
            base_commit,
            &run.git.prefix,
            &intent,
        ),
        intent: Rc::new(intent),
        base: base.clone(),
        holdout,
        probes,
        target_score: options.score.map(|scoring| scoring.target),
        read_only_files,
        has_turned_down_proposal: run.results.has_turned_down_proposal(),
    };
    Ok(Judge {
        checker,
        criteria,
        test_history: TestHistory::with_flaky(run.results.flaky.clone()),
    })
}

fn create_journal(startup: Startup, locked: LockedRun) -> Result<Journal> {
    let LockedRun { run, lock } = locked;
    let prompt_stats = PromptStats {
        prompts_sent: run.activity.samples,
        last_prompt_tokens: run.activity.context_used,
        window: run.activity.context_window,
    };
    Ok(Journal {
        ledger: Ledger::from_stored(&run.ledger),
        subjects: sample_subjects(startup.project.git()?, &run)?,
        project: startup.project,
        settings: startup.settings,
        events: startup.events,
        state: startup.state,
        run,
        lock,
        prompt_stats: Rc::new(Cell::new(prompt_stats)),
        index: Rc::default(),
    })
}

/// The last commit up to `base` that the checkout has. It is `base`, unless the run builds on an unmerged run.
fn last_commit_of_user(repository: &Repository, base: Oid) -> Result<Oid> {
    Ok(match head_commit(repository)? {
        Some(head) => repository.merge_base(head, base).unwrap_or(base),
        None => base,
    })
}

/// The subjects of the latest commits before the run, if there are enough to show a style.
fn sample_subjects(repository: &Repository, run: &Run) -> Result<Vec<String>> {
    let subjects = history::latest_subjects(repository, run.git.base.parse()?, SAMPLE_SUBJECTS)?;
    if subjects.len() < SAMPLE_SUBJECTS {
        return Ok(Vec::new());
    }
    Ok(subjects
        .iter()
        .map(|subject| one_line(subject, 72))
        .collect())
}

/// Files from which code could read the answers that the examples expect.
fn paths_with_answers(project: &Project, intent: &Intent, options: &Options) -> BTreeSet<String> {
    let mut paths = project.intents.clone();
    paths.retain(|path| is_only_an_intent(path, intent));
    paths.extend(options.holdout.clone());
    paths.extend(options.probe.clone());
    relative_paths(&paths, &project.root).into_iter().collect()
}

/// Whether the file serves only as an intent: its name contains "intent", and no example's command mentions it.
fn is_only_an_intent(path: &Path, intent: &Intent) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_used = intent
        .examples()
        .any(|example| example.command.contains(&*name));
    name.to_lowercase().contains("intent") && !is_used
}

/// Those of `paths` that are inside `folder`, as paths from there.
fn relative_paths(paths: &[PathBuf], folder: &Path) -> Vec<String> {
    paths
        .iter()
        .filter_map(|path| path.strip_prefix(folder).ok()?.to_str())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_intent_is_hidden_unless_the_project_or_an_example_needs_the_file() {
        let text = "It counts lines.\n\n```\n$ wc -l intent-data.md\n3 intent-data.md\n```\n";
        let intent = Intent::parse(&[("intent.md".into(), text.into())]).unwrap();
        let table = [
            ("/p/intent.md", true),
            ("/p/docs/INTENT.md", true),
            ("/p/README.md", false),
            ("/p/intent-data.md", false),
        ];
        for (path, is_hidden) in table {
            assert_eq!(
                is_only_an_intent(Path::new(path), &intent),
                is_hidden,
                "{path}"
            );
        }
    }
}
