//! Which files a goal is about, by the harness's own lights.

use super::Brief;
use crate::Place;
use crate::code::locate::file_in_error;
use crate::code::rank::{RankedFile, rank};
use crate::code::{Index, Query, SelectedFiles, is_source};
use crate::intent::{named_paths, without_fenced_blocks};
use crate::text::{identifiers, slug};
use crate::work::{Check, Goal, GoalKind};

pub(crate) struct Located {
    /// The likeliest first; never empty.
    pub files: Vec<String>,
    /// The intent or its examples name the first, so there is nothing to ask.
    pub is_certain: bool,
    /// The goal names further files, or a name that several files use.
    pub has_rivals: bool,
    /// The likeliest definitions in the likeliest files.
    pub places: Vec<Place>,
}

/// A few definitions of each file, as long as they are nearly as likely as its first.
fn places(ranked: &[RankedFile]) -> Vec<Place> {
    let in_file = |file: &RankedFile| {
        let best = file.definitions.first().map_or(0.0, |(score, _)| *score);
        let likely = file
            .definitions
            .iter()
            .take(3)
            .filter(|(score, _)| *score > 0.0 && *score >= 0.75 * best);
        likely
            .map(|(_, name)| Place::new(&file.path, name))
            .collect::<Vec<_>>()
    };
    ranked.iter().flat_map(in_file).collect()
}

pub(crate) fn of(brief: &Brief, goal: &Goal, failure: &str) -> Located {
    let (usage, intent, head) = (brief.usage(), &brief.intent, &brief.head);
    if let GoalKind::Stubs(path, _) | GoalKind::Finding(_, path) = &goal.kind {
        return Located {
            files: vec![path.clone()],
            is_certain: true,
            has_rivals: false,
            places: Vec::new(),
        };
    }
    let commands = goal
        .checks
        .iter()
        .filter_map(Check::example)
        .map(|example| example.command.as_str());
    let asked = [goal.text.as_str()]
        .into_iter()
        .chain(commands)
        .collect::<Vec<_>>()
        .join("\n");
    let told = if intent.is_bug_report {
        format!("{}\n{}", intent.text(), brief.reproduction.trace)
    } else {
        asked.clone()
    };
    // The files in a report are the reporter's own, or lines of a trace, and no order to change them.
    let named = |text: &str| {
        let is_a_frame = |line: &&str| line.trim_start().starts_with("File \"");
        let prose = match intent.is_bug_report {
            true => without_fenced_blocks(text)
                .lines()
                .filter(|line| !is_a_frame(line))
                .collect::<Vec<_>>()
                .join("\n"),
            false => text.to_owned(),
        };
        usage
            .named_sources(&prose)
            .into_iter()
            .filter(|path| !intent.is_bug_report || head.has(path))
            .collect::<Vec<_>>()
    };
    let (in_goal, in_intent) = (named(&goal.text), named(&intent.text()));
    let (text, ran) = (
        format!("{told}\n{failure}"),
        &brief.reproduction.called_functions,
    );
    // Where the user has said which files, the rest are read only once those have failed.
    let ranked = if !in_goal.is_empty()
        && !intent.is_bug_report
        && goal.plateaus == 0
        && brief.is_large_project()
    {
        rank(
            &Index::default(),
            &SelectedFiles(head, &in_goal),
            &text,
            ran,
        )
    } else {
        rank(&brief.index, head, &text, ran)
    };
    let used: Vec<String> = usage
        .files_used_by(&goal.checks)
        .into_iter()
        .map(|(path, _)| path)
        .collect();
    // A package's front door is seldom where the names that its examples call are defined.
    let own_names = Query::new(&asked);
    let defines = |file: &&RankedFile| {
        file.definitions.iter().any(|(_, name)| {
            own_names
                .code_names()
                .any(|wanted| identifiers(name).last() == Some(wanted))
        })
    };
    let defining = ranked
        .iter()
        .take(if intent.is_bug_report { 1 } else { 3 })
        .filter(defines)
        .map(|file| file.path.clone());
    let lacking = used.iter().filter(|path| !head.has(path)).cloned();
    let in_error = file_in_error(head, failure).filter(|_| in_goal.is_empty());
    // Feedback may be about other code than the intent was.
    let is_elsewhere = goal.is_feedback && defining.clone().next().is_some();
    let only_one = in_intent
        .first()
        .filter(|_| in_intent.len() == 1 && !is_elsewhere)
        .cloned();
    let mut files: Vec<String> = in_goal
        .into_iter()
        .chain(in_error)
        .chain(lacking)
        .chain(only_one)
        .chain(defining)
        .collect();
    // A text that names only a settings file or a page is about that, and one that cannot be edited is told so.
    let documents: Vec<String> = named_paths(&goal.text)
        .into_iter()
        .filter(|path| {
            !is_source(path) && !intent.is_bug_report && (head.has(path) || path.ends_with(".md"))
        })
        .collect();
    let is_named = !files.is_empty() || !used.is_empty() && !brief.is_large_project();
    files.extend(used);
    let language = brief.toolchain.language;
    let is_certain = is_named
        || ranked
            .iter()
            .filter(|file| {
                head.text(&file.path)
                    .is_some_and(|text| !text.trim().is_empty())
            })
            .count()
            == 1
        || ranked.len() == 1
        || ranked.is_empty()
            && (language.is_some_and(|language| language.new_manifest.is_some())
                || documents.iter().any(|path| head.has(path)));
    if files.is_empty() || intent.is_bug_report {
        files.extend(
            documents
                .into_iter()
                .chain(ranked.iter().take(3).map(|file| file.path.clone()))
                .chain(in_intent)
                .chain(brief.plan.files(head)),
        );
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|path| seen.insert(path.clone()));
    let main_file = || {
        language
            .map_or("{name}.py", |language| language.main_file)
            .replace("{name}", &slug(&intent.title, "_", 2))
    };
    files.extend(files.is_empty().then(main_file));
    let is_widely_used = |name: &str| {
        brief
            .index
            .files_using(head, name)
            .iter()
            .filter(|path| !crate::code::is_test(path))
            .count()
            > 1
    };
    let has_rivals = !intent.is_bug_report
        && (named_paths(&goal.text).len() > 1
            || !brief.is_large_project() && own_names.code_names().take(4).any(is_widely_used));
    Located {
        files,
        is_certain,
        has_rivals,
        places: places(&ranked),
    }
}
