//! Asking for a generated test.

use minijinja::context;
use ralph_guard::{Action, Reply};
use ralph_model::{Purpose, Request};

use super::allowance::Allowance;
use super::brief::query_for;
use super::client::Question;
use super::hang_up::{ASSERTIONS, CodeWatcher, Enough};
use super::models::Role;
use super::prompt::{Prompt, render};
use super::{Agent, Brief, Runner, view};
use crate::Result;
use crate::code::outline::{self, Kind, flatten};
use crate::code::syntax::asserts;
use crate::code::{self, Query, is_test, tag_for, tag_suits};
use crate::edit::{Cuts, Mode, Target};
use crate::intent::{Claim, is_refactoring};
use crate::text::{fenced, regex, slug};
use crate::work::{GapKind, Step};

pub(crate) struct Wanted<'a> {
    pub step: &'a Step,
    pub path: &'a str,
    pub claim: Option<&'a Claim>,
    /// Why the last was refused.
    pub complaint: Option<&'a str>,
    pub temperature: f64,
}

/// The last name in `title` that looks like code, else its first telling words.
pub(super) fn name(title: &str) -> String {
    let title = title.replace(|c: char| !c.is_ascii(), " ");
    let code = regex!(r"\w+\(|\b[a-z]+[_A-Z\d]\w+").find_iter(&title).last().map(|name| name.as_str().to_owned());
    let filler = regex!(
        r"(?i)^(add|implement|make|write|create|support|handle)\b|\b(an?|the|to|that|of|for|with|and|in|by|from|as|it|its)\b"
    );
    let words = code.unwrap_or_else(|| filler.replace_all(&title, " ").into_owned());
    let name = slug(&regex!(r"([a-z])([A-Z])").replace_all(&words, "$1 $2"), "_", 4);
    if name.is_empty() { "step".to_owned() } else { name }
}

/// The file that the step's test belongs in; `None` if the project has no way to run one.
pub(crate) fn home(brief: &Brief, step: &Step) -> Option<String> {
    let source =
        step.files.iter().find(|path| code::of_path(path).is_some() && !is_test(path)).unwrap_or(&step.files[0]);
    let names: Vec<&str> = step.places.iter().filter_map(|place| place.name.as_deref()).collect();
    let text = format!("{}\n{}\n{source} {}", step.title, step.goal.text, names.join(" "));
    let nearest = brief.index.nearest(&brief.head, &|path| is_test(path) && code::of_path(path).is_some(), &text);
    brief.toolchain.suite_for(source)?.home_for_tests(&brief.head, source, &nearest)
}

/// A test that says just what the report claims, where Ralph can write that and the model had better not.
pub(crate) fn of_claim(agent: &Agent, brief: &Brief, step: &Step, path: &str, claim: &Claim) -> Option<String> {
    agent.assist.frame_test(brief, step, path)?.asserting(claim)
}

/// Whether a further test that the committed code fails should send the model back to that code.
pub(crate) fn is_trusted(agent: &Agent) -> bool {
    !agent.assist.lacks_judgement(Role::Coder)
}

/// Shown the code that it is to judge, a tiny model asserts whatever that code does.
fn without_new_bodies(brief: &Brief, path: &str, mut text: String) -> String {
    let changed = code::mutants::changed(path, &brief.base.text(path).unwrap_or_default(), &text);
    let (items, mut bodies) = (outline::of_file(path, &text), Vec::new());
    for (name, item) in flatten(&items) {
        let is_new = changed.iter().any(|function| function.name == name && !function.lines.is_empty());
        let body = item.body.clone().filter(|_| is_new);
        bodies.extend(body.map(|body| item.docstring(&text).map_or(body.clone(), |kept| kept.end..body.end)));
    }
    bodies.into_iter().rev().for_each(|body| text.replace_range(body, "..."));
    text
}

/// A file of tests: its imports, its fixtures' first lines, and the case that is nearest to the step.
fn sample(path: &str, text: &str, query: &Query, tokens: &mut Allowance) -> String {
    let items = outline::of_file(path, text);
    let cases = flatten(&items).into_iter().filter(|(_, item)| item.is_test_case(text) && item.text(text).len() < 1500);
    let weight = |item: &outline::Item| query.weight_of_text(item.text(text));
    let nearest = cases.map(|(_, item)| item).max_by(|one, other| weight(one).total_cmp(&weight(other)));
    let owner = items.iter().find(|item| {
        nearest.is_some_and(|case| item.kind == Kind::Container && item.range.contains(&case.range.start))
    });
    let imports = items.iter().filter(|item| item.kind == Kind::Import).map(|item| item.code(text));
    let imports = tokens.take_start(&imports.collect::<Vec<_>>().join("\n"), 350);
    let rest = owner
        .map(|class| class.signature(text))
        .into_iter()
        .chain(nearest.map(|case| case.text(text)))
        .collect::<Vec<_>>()
        .join("\n");
    let body = if nearest.is_some() {
        format!("{imports}\n\n{rest}")
    } else {
        text.lines().take(20).collect::<Vec<_>>().join("\n")
    };
    tokens.take_start(&format!("{path} (in part)\n{}", fenced(tag_for(path), body.trim_start())), tokens.left / 3)
}

/// The fixtures that pytest offers to the tests in `path`.
fn fixtures(brief: &Brief, path: &str) -> Option<String> {
    let files = path
        .rmatch_indices('/')
        .map(|(at, _)| format!("{}conftest.py", &path[..=at]))
        .chain(["conftest.py".to_owned(), path.to_owned()]);
    let in_file = |file: String| {
        let text = brief.head.text(&file).unwrap_or_default();
        let is_offered = |item: &outline::Item| {
            item.code(&text).lines().next().is_some_and(|line| line.contains("fixture") && !line.contains("autouse"))
        };
        outline::of_file(&file, &text).into_iter().filter(is_offered).map(|item| item.name).collect::<Vec<_>>()
    };
    let names: Vec<String> = files.flat_map(in_file).take(24).collect();
    (!names.is_empty()).then(|| format!("Fixtures that a test there can take: {}", names.join(", ")))
}

fn is_document(path: &str) -> bool {
    matches!(crate::text::extension(path), "md" | "rst" | "txt") || path.chars().all(char::is_uppercase)
}

/// The test's file, which the model may have chosen otherwise, and its text; that is empty if the reply held none.
pub(crate) fn write(agent: &mut Agent, brief: &Brief, runner: Runner, wanted: &Wanted) -> Result<(String, String)> {
    let &Wanted { step, path, claim, complaint, temperature } = wanted;
    let (budget, offer) =
        (agent.client.models.budget(Role::Coder), agent.offer(brief, Role::Coder, brief.is_small_job(step)));
    let (mut tokens, query) = (agent.allowance(Role::Coder, offer, budget.code_room()), query_for(step, ""));
    let (suite, joins) = (brief.toolchain.suite_for(path).cloned().unwrap_or_default(), brief.head.has(path));
    let frame = agent.assist.frame_test(brief, step, path).filter(|_| agent.client.models.can_continue());
    // A small program's first code serves all of the intent, and no part of it can be run alone.
    let is_whole_program = frame.is_some()
        && !brief.head.has(&step.files[0])
        && brief.usage().as_program(&step.files[0]).is_some_and(|program| program.has_input);
    let is_said = brief.shows_whole_intent(&tokens) && (brief.intent.requirements.len() == 1 || is_whole_program);
    let goal = Some(&step.goal.text).filter(|_| !is_said);
    let task = context! {
        path, joins, offer, complaint, goal, runner => suite.name, assertions => frame.is_some().then_some(ASSERTIONS),
        shape => (!suite.shape.is_empty() && frame.is_none() && !joins).then(|| fenced(tag_for(path), &suite.shape)),
        title => step.is_planned.then_some(&step.title), files => step.files.iter().filter(|file| !is_document(file)).take(4).collect::<Vec<_>>(),
        gaps => step.goal.gaps.iter().map(|gap| &gap.text).take(6).collect::<Vec<_>>(), claim => claim.map(|claim| [&claim.call, &claim.result]),
        is_report => brief.intent.is_report, is_refactoring => is_refactoring(&step.goal.text) && step.goal.gaps.is_empty(),
    };
    tokens.spend(&render("test", task.clone())?);
    let (mut shown, guidance) = (brief.preamble(&query, &[], &mut tokens), brief.guidance(None, &mut tokens));
    // Shown the examples, a tiny model copies them.
    if frame.is_some()
        && brief.shows_whole_intent(&tokens)
        && step.goal.gaps.iter().any(|gap| gap.kind == GapKind::Case)
    {
        shown[0] = regex!(r"(?m)^#+ .*\s*\z").replace(&brief.intent.prose(), "").into_owned();
    }
    for (file, text) in step
        .files
        .iter()
        .filter(|path| code::is_source(path))
        .take(2)
        .filter_map(|file| Some((file, brief.head.text(file)?)))
    {
        let most = brief.share_of(file, &tokens);
        let text = if is_trusted(agent) { text } else { without_new_bodies(brief, file, text) };
        shown.push(view::file(file, &text, &query, &mut tokens, most).text);
    }
    if frame.is_none() {
        let neighbour = Some(path).filter(|_| joins).or_else(|| suite.files(&brief.head).first().copied());
        shown.extend(neighbour.and_then(|path| Some(sample(path, &brief.head.text(path)?, &query, &mut tokens))));
        shown.extend(fixtures(brief, path).filter(|text| tokens.take(text)));
    }
    let prompt = Prompt::new([shown, guidance].concat(), "test", task)?;
    let opening = frame.as_ref().map(|frame| frame.opening.clone()).unwrap_or_default();
    let enough = if frame.is_some() { Enough::Assertions } else { Enough::Code(CodeWatcher::new(path, false)) };
    let request = Request { opening, most_answer: budget.code_room(), temperature, ..Request::default() };
    let answer =
        agent.ask_looking(brief, runner, &prompt, Question::new(Purpose::Test, Role::Coder, request, enough), offer)?;
    let text =
        answer.map(|reply| frame.map_or(reply.text.clone(), |frame| frame.complete(&reply.text))).unwrap_or_default();
    Ok(in_reply(brief, path, &Reply::read(&text)))
}

fn in_reply(brief: &Brief, path: &str, reply: &Reply) -> (String, String) {
    let is_a_home = |label: &&String| brief.toolchain.test_files(&brief.head).contains(&label.as_str());
    let blocks = reply.actions.iter().filter_map(|action| match action {
        Action::Code(block) if block.path.as_deref().is_none_or(is_test) && tag_suits(&block.tag, path) => {
            Some((block.path.as_ref().filter(is_a_home).map_or(path, String::as_str).to_owned(), block.body.clone()))
        }
        _ => None,
    });
    // Of a file that an edit gives, only the new cases are taken.
    let edited = || {
        let target = Target {
            tree: &brief.head,
            file: path,
            mode: Mode::Edits,
            others: &[],
            hint: "",
            cuts: &Cuts::asked_in(""),
        };
        let (tree, written) = target.apply(&reply.actions).ok()?;
        written.iter().find(is_a_home).and_then(|path| Some((path.clone(), tree.text(path)?)))
    };
    blocks
        .min_by_key(|(_, body)| !asserts(path, body))
        .or_else(edited)
        .unwrap_or_else(|| (path.to_owned(), String::new()))
}
