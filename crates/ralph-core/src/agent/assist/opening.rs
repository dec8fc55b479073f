//! Small models get the shape of code wrong more often than its logic, so Ralph writes the lines that are certain.

use super::Wanted;
use crate::agent::Brief;
use crate::agent::hang_up::{ASSERTIONS, assertions_end, block_end};
use crate::code::outline::{self, Kind, flatten};
use crate::code::{self, is_test, public_names, tag_for, tag_suits};
use crate::intent::{Claim, code_spans, function_name, signatures};
use crate::text::{has_word, regex};
use crate::work::{Check, GapKind, Step};

/// A longer body cannot be written from its description.
const LONGEST_HIDDEN_LINES: usize = 25;

/// The wanted functions that the file has already, in its order, and where the head and docstring of each end.
fn existing(wanted: &Wanted) -> Vec<(outline::Item, usize)> {
    let source = wanted.source.unwrap_or_default();
    let items = outline::of_file(wanted.file, source);
    let mut functions = flatten(&items);
    functions.retain(|(_, item)| item.kind == Kind::Function);
    let with_head = |(_, item): &(String, &outline::Item)| {
        let is_meant = wanted.only.iter().any(|only| item.name == function_name(only))
            && functions.iter().filter(|(_, other)| other.name == item.name).count() == 1;
        let line = item.signature(source);
        let end = item.docstring(source).map_or(item.code_start + line.len(), |docstring| docstring.end);
        (is_meant && item.code(source).starts_with(line) && line.ends_with([':', '{'])).then(|| ((*item).clone(), end))
    };
    functions.iter().filter_map(with_head).collect()
}

/// The first line of the one function that is wanted. The docstring is kept for it.
pub(super) fn signature(wanted: &Wanted) -> String {
    let sole = existing(wanted).pop().filter(|_| wanted.only.len() == 1);
    sole.map(|(item, _)| item.signature(wanted.source.unwrap_or_default()).trim().to_owned()).unwrap_or_default()
}

/// The file without the short bodies of the wanted functions, if all of them exist.
pub(super) fn without_bodies(wanted: &Wanted) -> Option<String> {
    let (functions, source) = (existing(wanted), wanted.source?);
    let mut shown = source.to_owned();
    for (item, head_end) in functions.iter().rev().filter(|_| functions.len() == wanted.only.len()) {
        let (body, closing) = (*head_end..item.range.end, if item.code(source).ends_with('}') { "\n}" } else { "" });
        if source[body.clone()].lines().count() <= LONGEST_HIDDEN_LINES {
            shown.replace_range(body, &format!("\n    ...{closing}"));
        }
    }
    (shown != source).then_some(shown)
}

/// The line with which the file `from` takes `names` from `file`.
fn import_line(from: &str, file: &str, names: &[String]) -> Option<String> {
    let form = code::of_path(from).filter(|_| !names.is_empty())?.import?;
    let (bare, extension) = file.rsplit_once('.').filter(|(_, extension)| from.ends_with(&format!(".{extension}")))?;
    let is_importable =
        matches!(extension, "py" | "js") && !bare.starts_with("src/") && regex!(r"^[\w/]+$").is_match(bare);
    let up = "../".repeat(from.matches('/').count());
    let path = format!("{}{bare}", if up.is_empty() { "./" } else { &up });
    is_importable.then(|| {
        form.replace("{names}", &names.join(", ")).replace("{module}", &bare.replace('/', ".")).replace("{path}", &path)
    })
}

/// False for JavaScript that is an ES module, or may run in a browser.
fn is_plain_module(brief: &Brief, file: &str) -> bool {
    let manifest: serde_json::Value =
        serde_json::from_str(&brief.head.text("package.json").unwrap_or_default()).unwrap_or_default();
    let has_page = brief.intent.text().contains(".html") || brief.head.paths().any(|path| path.ends_with(".html"));
    !file.ends_with(".js") || manifest["type"] != "module" && !has_page
}

/// The first class that a text writes as code.
fn class_in(text: &str) -> Option<String> {
    let is_a_class = |name: &&str| {
        regex!(r"^[A-Z][a-z]\w*$").is_match(name) && !regex!(r"^(None|True|False)$|(Error|Exception)$").is_match(name)
    };
    let is_built = |name: &&str| {
        text.contains(&format!("{name}(")) || text.contains(&format!("`{name}.")) || has_word(text, "class")
    };
    code_spans(text)
        .filter_map(|span| span.trim_start_matches("new ").split(['(', '.']).next())
        .filter(is_a_class)
        .find(is_built)
        .map(str::to_owned)
}

/// The class that a goal writes as code, or else its functions.
fn names_in(goal: &str) -> Vec<String> {
    let functions = signatures(goal).into_iter().filter(|signature| !signature.contains('.'));
    class_in(goal)
        .map_or_else(|| functions.map(|signature| function_name(signature).to_owned()).collect(), |class| vec![class])
}

/// The lines that a new module must have for the intent's use of it, where its language exports by hand.
pub(super) fn module_shape(brief: &Brief, step: &Step, file: &str) -> Vec<String> {
    let Some(form) = code::of_path(file).and_then(|language| language.module_form.as_ref()) else { return Vec::new() };
    let mut examples = Check::of_blocks(&brief.intent.blocks);
    examples.retain(|check| check.example().is_some_and(|example| example.command.contains(form.loaded_by)));
    let is_unshown = brief.intent.blocks.is_empty() && is_plain_module(brief, file);
    let names = if is_unshown {
        class_in(&brief.intent.prose()).map_or_else(|| names_in(&step.goal.text), |class| vec![class])
    } else {
        brief.usage().names_used(&examples, file)
    };
    let demands = brief.intent.demands();
    let is_exported = |signature: &&str| {
        signature.starts_with(char::is_lowercase) && names.iter().any(|name| signature.starts_with(&format!("{name}(")))
    };
    let functions = signatures(&demands)
        .into_iter()
        .filter(is_exported)
        .map(|signature| form.function.replace("{signature}", signature));
    functions.chain((!names.is_empty()).then(|| form.exports.replace("{names}", &names.join(", ")))).collect()
}

/// A sentence for each way that a program is given its data.
pub(super) fn inputs_of(brief: &Brief, file: &str) -> Vec<String> {
    let form = code::of_path(file)
        .and_then(|language| language.program_form.as_ref())
        .filter(|_| is_plain_module(brief, file));
    let Some((form, program)) = form.zip(brief.usage().as_program(file)) else { return Vec::new() };
    let arguments = program.has_arguments.then(|| format!("It takes its arguments from `{}`.", form.arguments));
    arguments.into_iter().chain(program.has_input.then(|| format!("It reads `{}`.", form.input))).collect()
}

/// What a new file is sure to start with: the imports that its goal calls for, and its one exported function.
pub(super) fn first_lines(brief: &Brief, &Wanted { step, tree, file, .. }: &Wanted) -> String {
    let form = code::of_path(file).and_then(|language| language.program_form.as_ref());
    let own = form.filter(|form| !form.first_line.is_empty() && !inputs_of(brief, file).is_empty());
    let spans = code_spans(&step.goal.text).collect::<Vec<_>>().join(" ");
    let neighbours = brief
        .plan
        .files(tree)
        .into_iter()
        .filter(|path| path != file && !is_test(path) && is_plain_module(brief, file));
    let imports = neighbours.filter_map(|path| {
        let mut names = public_names(&path, &tree.text(&path)?);
        names.retain(|name| !name.contains('.') && has_word(&spans, name));
        import_line(file, &path, &names)
    });
    let function = match module_shape(brief, step, file).as_slice() {
        [function, _exports] => Some(format!("{function} {{")),
        _ => None,
    };
    own.map(|form| form.first_line.to_owned()).into_iter().chain(imports).chain(function).collect::<Vec<_>>().join("\n")
}

/// All of a test but its assertions.
pub(crate) struct Frame {
    pub opening: String,
    form: code::TestForm,
    /// It runs a program, and trims the line end from what that prints.
    is_program: bool,
}

impl Frame {
    /// `None` if the intent leaves open how the step's code is called.
    pub(super) fn of(brief: &Brief, step: &Step, path: &str) -> Option<Self> {
        let (form, file) =
            (brief.toolchain.suite_for(path).filter(|suite| suite.folder.is_empty())?.form?, &step.files[0]);
        let language =
            code::of_path(file).filter(|_| tag_suits(tag_for(file), path) && is_plain_module(brief, file))?;
        let program = brief.usage().as_program(file);
        let is_program = program.is_some() || language.scaffold.is_some() && file == language.main_file;
        let text = if is_program {
            let manifest = crate::edit::with_manifest(&brief.head, &step.files, &brief.intent).ok()?.text("Cargo.toml");
            let manifest: serde_json::Value = toml::from_str(&manifest.unwrap_or_default()).unwrap_or_default();
            let is_fed = program.is_some_and(|program| program.has_input);
            let command = if is_fed { "echo".to_owned() } else { format!("{} {file}", language.tool.0) };
            form.program
                .replace("{command}", &command)
                .replace("{package}", manifest["package"]["name"].as_str().unwrap_or_default())
        } else {
            let mut names = public_names(file, &brief.head.text(file).unwrap_or_default());
            let prose = brief.intent.prose();
            let is_a_class = |name: &String| regex!(r"^[A-Z][a-z]").is_match(name) && has_word(&prose, name);
            let has_class = names.iter().any(is_a_class);
            // A class that the intent names anywhere holds the methods that its requirements list.
            let class = class_in(&step.goal.text).or_else(|| class_in(&prose).filter(|_| !brief.head.has(file)));
            names.extend(
                class.map_or_else(|| names_in(&step.goal.text), |class| vec![class]).into_iter().filter(|_| !has_class),
            );
            // A function that is only mentioned would draw the test away from those that are described.
            let described: Vec<&str> = signatures(&prose).into_iter().map(function_name).collect();
            let is_aside = |name: &str| {
                name.starts_with(char::is_lowercase)
                    && !described.is_empty()
                    && !described.contains(&name)
                    && !step.goal.text.starts_with(&format!("`{name}`"))
            };
            names.retain(|name| !name.contains('.') && has_word(&prose, name) && !is_aside(name));
            names.sort();
            names.dedup();
            form.library?.replace("{import}", &import_line(path, file, &names)?)
        };
        let text = format!("```{}\n{}", tag_for(path), text.replace("{name}", &crate::agent::test::name(&step.title)));
        // A small model follows the line before more surely than the request.
        let cases = step.goal.gaps.iter().filter(|gap| gap.kind == GapKind::Case).take(ASSERTIONS);
        let remarks: String = cases.map(|gap| format!("\n{}{}", form.remark, gap.key.replace('`', ""))).collect();
        let (start, rest) = text.split_at(text.rfind('\n').filter(|_| is_program).unwrap_or(text.len()));
        let opening = format!("{start}{remarks}{rest}");
        Some(Self { opening, form, is_program })
    }

    /// The whole test of a claim, with no model.
    pub(crate) fn asserting(&self, claim: &Claim) -> Option<String> {
        let (_, start) = self.opening.split_once('\n').filter(|_| !self.is_program)?;
        let (before, after) = self.form.assertion.split_once("{result}")?;
        Some(format!(
            "{start}\n{}{}{after}\n{}",
            before.replace("{call}", &claim.call),
            claim.result,
            self.form.closing
        ))
    }

    /// The reply as a whole block, however it ended.
    pub(crate) fn complete(&self, reply: &str) -> String {
        let text =
            if self.is_program { regex!(r#"(?m)\\n(["']\)?;?)$"#).replace_all(reply, "$1") } else { reply.into() };
        // A shell takes `\n` between quotes for two characters.
        let text =
            regex!(r#"(?m)^(test .* ==? )"([^"'\n]*\\n[^"'\n]*)"$"#).replace_all(&text, r#"$1"$$(printf '%b' '$2')""#);
        match assertions_end(&text).filter(|_| block_end(&text).is_none()) {
            Some(end) => format!("{}{}```", &text[..end], self.form.closing),
            None => text.into_owned(),
        }
    }
}
