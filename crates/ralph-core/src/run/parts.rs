//! Puts together the parts of a run that need no model.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use git2::{Oid, Repository};

use super::{Journal, Judge};
use crate::agent::PromptStats;
use crate::checks::{Checker, ScorerFiles, inherited_examples};
use crate::code::toolchain::Toolchain;
use crate::event::Events;
use crate::gate::TestHistory;
use crate::project::site;
use crate::state::Lock;
use crate::stop::StopSignal;
use crate::verdict::Ledger;
use crate::work::Criteria;
use crate::workspace::{Branch, Identity, Snapshot, Workspace, history};
use crate::{Error, ExampleBlock, Intent, Options, Project, Result, Run, Settings, State};

const SAMPLE_SUBJECTS: usize = 5;

/// What the options name, read before anything changes.
pub(super) struct Extras {
    options: Options,
    holdout: Vec<ExampleBlock>,
    probes: Vec<ExampleBlock>,
    scorer: Option<ScorerFiles>,
    events: Events,
    stop: StopSignal,
}

impl Extras {
    /// Also settles the sandbox in `settings`.
    pub(super) fn load(
        project: &Project,
        settings: &mut Settings,
        options: Options,
        intent: &Intent,
        events: Events,
        stop: StopSignal,
    ) -> Result<Self> {
        let load = |path: &Option<PathBuf>| {
            path.as_deref()
                .map_or(Ok(Vec::new()), Intent::load_examples)
        };
        let (holdout, probes) = (load(&options.holdout)?, load(&options.probe)?);
        let scorer = options
            .score
            .as_ref()
            .map(|scoring| ScorerFiles::find(&project.folder, &scoring.command, intent));
        settings
            .project
            .readable
            .extend(scorer.iter().flat_map(|scorer| scorer.outside.clone()));
        let sandbox = crate::choose_sandbox(&settings.project, &project.environment)?;
        settings.project.sandboxes = vec![sandbox.backend];
        if let Some(shortfall) = sandbox.limitation {
            events.warn(shortfall);
        }
        Ok(Self {
            options,
            holdout,
            probes,
            scorer,
            events,
            stop,
        })
    }
}

/// `state` is without `run`.
pub(super) fn assemble(
    project: Project,
    mut settings: Settings,
    extras: Extras,
    intent: Intent,
    run: Run,
    state: State,
    lock: Lock,
) -> Result<(Judge, Workspace, Journal)> {
    let (
        Extras {
            options,
            holdout,
            probes,
            scorer,
            events,
            stop,
        },
        repository,
    ) = (extras, Rc::clone(project.git()?));
    settings.project = settings
        .project
        .with_found(&run.found_settings.clone().unwrap_or_default());
    let mut unseen = unseen(&project, &intent, &options);
    unseen.extend(
        scorer
            .iter()
            .flat_map(|scorer| scorer.hidden_paths(&intent, &run.git.prefix)),
    );
    // A person may have merged or rebased the branch since the state was saved.
    let base_commit = match Branch::for_run(&repository, &run).tip() {
        Some(tip) if run.git.pending_from.is_none() && tip.to_string() != run.git.head => {
            crate::workspace::follow::fork_point(&run, &repository, tip)?
        }
        _ => run.git.base.parse()?,
    };
    let base = Snapshot::from_commit(&repository, base_commit, &run.git.prefix)?
        .with_hidden(unseen)
        .with_private_objects(&run.git.objects_folder())?;
    let head = base.at_commit(run.git.head.parse()?)?;
    let intent = intent.with_project_paths(base.paths());

    let users_tree = base.at_commit(users_commit(&repository, base_commit)?)?;
    let mut site = site::create(
        &project,
        &settings.project,
        &users_tree,
        run.git.sandbox_folder(),
        &events,
    )?;
    site.hidden
        .extend(options.holdout.iter().chain(&options.probe).cloned());
    site.stop = stop;
    let mut checker = Checker::new(
        site,
        Toolchain::detect(&head, Some(&intent), &settings.project),
    )?;
    checker.find_secrets(&base, &intent);
    checker.inherit_scratch(
        [&run]
            .into_iter()
            .chain(state.runs.iter().rev())
            .map(|run| run.git.sandbox_folder()),
    );
    checker.scorer = scorer
        .map(|scorer| scorer.load(&project.folder, &base))
        .transpose()?;
    let intents = project.intents.iter().filter_map(|path| {
        Some(
            path.strip_prefix(&project.folder)
                .ok()?
                .to_str()?
                .to_owned(),
        )
    });
    let criteria = Criteria {
        inherited_examples: inherited_examples(
            &repository,
            &state,
            base_commit,
            &run.git.prefix,
            &intent,
        ),
        intent: Rc::new(intent),
        base: base.clone(),
        holdout,
        probes,
        target_score: options.score.as_ref().map(|scoring| scoring.target),
        read_only_files: intents
            .chain(
                checker
                    .scorer
                    .iter()
                    .flat_map(|scorer| scorer.files.clone()),
            )
            .collect(),
    };
    let judge = Judge {
        checker,
        criteria,
        test_history: TestHistory::with_flaky(run.results.flaky.clone()),
    };
    let subjects = subjects_in_style(&repository, &run)?;
    let (branch, identity) = (
        Branch::for_run(&repository, &run),
        Identity::from_git_settings(Some(&repository), &project.environment)?,
    );
    let workspace = Workspace {
        branch,
        repository,
        identity,
        base,
        commit: run.git.head.parse()?,
        head,
    };
    let prompt_stats = Rc::new(Cell::new(PromptStats {
        samples: run.activity.samples,
        last_size: run.activity.context_used,
        window: run.activity.context_window,
    }));
    let journal = Journal {
        ledger: Ledger::from_stored(&run.ledger),
        project,
        settings,
        events,
        run,
        state,
        lock,
        prompt_stats,
        index: Rc::default(),
        subjects,
    };
    Ok((judge, workspace, journal))
}

/// `base`, unless the run builds on another run's work that the user has not taken.
fn users_commit(repository: &Repository, base: Oid) -> Result<Oid> {
    Ok(match crate::workspace::head_commit(repository)? {
        Some(head) => repository.merge_base(head, base).unwrap_or(base),
        None => base,
    })
}

/// The subjects of the latest commits before the run, if there are enough to show a style.
fn subjects_in_style(repository: &Repository, run: &Run) -> Result<Vec<String>> {
    let subjects = history::latest_subjects(repository, run.git.base.parse()?, SAMPLE_SUBJECTS)?;
    if subjects.len() < SAMPLE_SUBJECTS {
        return Ok(Vec::new());
    }
    Ok(subjects
        .iter()
        .map(|subject| crate::one_line(subject, 72))
        .collect())
}

/// The state names commits, so they must reach the disk before it does.
pub(super) fn open_durably(project: &Project) -> Result<Repository> {
    let (repository, settings) = (
        Repository::open(&project.root)?,
        project.state_file().with_file_name("gitconfig"),
    );
    std::fs::write(&settings, "[core]\nfsyncObjectFiles = true\n")
        .map_err(Error::at_path(&settings))?;
    repository
        .config()?
        .add_file(&settings, git2::ConfigLevel::App, true)?;
    Ok(repository)
}

/// Files that code could read its answers from.
fn unseen(project: &Project, intent: &Intent, options: &Options) -> BTreeSet<String> {
    let is_only_an_intent = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.to_lowercase().contains("intent")
            && !intent
                .examples()
                .any(|example| example.command.contains(&*name))
    };
    let paths = project
        .intents
        .iter()
        .filter(is_only_an_intent)
        .chain(&options.holdout)
        .chain(&options.probe);
    paths
        .filter_map(|path| path.strip_prefix(&project.root).ok()?.to_str())
        .map(str::to_owned)
        .collect()
}
