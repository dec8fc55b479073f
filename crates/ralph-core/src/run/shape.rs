//! The shape that the intent gives its code. Small models get that wrong more often than the logic, so Ralph spells it out.

use super::Session;
use crate::check::Check;
use crate::gate::public_names;
use crate::git::Snapshot;
use crate::intent::code_spans;
use crate::language::outline::{self, Kind, flatten};
use crate::language::{self, is_test, tag_suits};
use crate::text::{has_word, identifiers, regex};

/// The functions that `text` names with their parameters, such as `Shelf.take(title)`.
pub(super) fn signatures(text: &str) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    code_spans(text)
        .filter(|span| regex!(r"^[A-Za-z_][\w.]*\([\w\s,=*]*\)$").is_match(span) && seen.insert(*span))
        .collect()
}

/// The name in a signature, without its owner.
pub(super) fn function_name(signature: &str) -> &str {
    identifiers(signature.split('(').next().unwrap_or_default()).last().unwrap_or_default()
}

/// The first line of the one function that is `wanted`, if the file has it already.
pub(super) fn signature_in(file: &str, source: &str, wanted: &[&str]) -> String {
    let items = outline::of_file(file, source);
    let mut found = flatten(&items);
    found.retain(|(_, item)| {
        item.kind == Kind::Function && wanted.iter().all(|wanted| function_name(wanted) == item.name)
    });
    match (wanted, found.as_slice()) {
        ([_], [(_, item)])
            if item.code(source).starts_with(item.signature(source))
                && item.signature(source).ends_with([':', '{']) =>
        {
            item.signature(source).trim().to_owned()
        }
        _ => String::new(),
    }
}

/// The line with which the file `from` takes `names` from `file`.
pub(super) fn import_line(from: &str, file: &str, names: &[String]) -> Option<String> {
    let form = language::of_path(from).filter(|_| !names.is_empty())?.import?;
    let (bare, extension) = file.rsplit_once('.').filter(|(_, extension)| from.ends_with(&format!(".{extension}")))?;
    let is_importable =
        matches!(extension, "py" | "js") && !bare.starts_with("src/") && regex!(r"^[\w/]+$").is_match(bare);
    let up = "../".repeat(from.matches('/').count());
    let path = format!("{}{bare}", if up.is_empty() { "./" } else { &up });
    is_importable.then(|| {
        form.replace("{names}", &names.join(", ")).replace("{module}", &bare.replace('/', ".")).replace("{path}", &path)
    })
}

/// How the intent runs a file as a program.
#[derive(Default)]
pub(super) struct Usage {
    pub has_arguments: bool,
    pub has_input: bool,
}

impl Session {
    /// The lines that a new module must have for the intent's use of it, where its language exports by hand.
    pub(super) fn module_shape(&self, file: &str) -> Vec<String> {
        let Some(form) = language::of_path(file).and_then(|language| language.module_form.as_ref()) else {
            return Vec::new();
        };
        let mut examples = Check::of_blocks(&self.intent.blocks);
        examples.retain(|check| check.example().is_some_and(|example| example.command.contains(form.loaded_by)));
        let (mut names, demands) = (self.names_used(&examples, file), self.intent.demands());
        if self.intent.blocks.is_empty() && self.loads_with_require(file) {
            names = self.promised_names(file);
        }
        let is_exported = |signature: &&str| {
            signature.starts_with(char::is_lowercase)
                && names.iter().any(|name| signature.starts_with(&format!("{name}(")))
        };
        let functions = signatures(&demands)
            .into_iter()
            .filter(is_exported)
            .map(|signature| form.function.replace("{signature}", signature));
        functions.chain((!names.is_empty()).then(|| form.exports.replace("{names}", &names.join(", ")))).collect()
    }

    /// False for JavaScript that may be an ES module or run in a browser.
    pub(super) fn loads_with_require(&self, file: &str) -> bool {
        !file.ends_with(".js") || regex!(r"(?i)commonjs|\brequire\(").is_match(&self.intent.text())
    }

    /// The class, or else the functions, that the requirements which name `file` give it.
    pub(super) fn promised_names(&self, file: &str) -> Vec<String> {
        let own = self.intent.requirements.iter().filter(|requirement| requirement.text.contains(&format!("`{file}`")));
        let text = own.map(|requirement| requirement.text.as_str()).collect::<Vec<_>>().join("\n");
        let classes: Vec<String> =
            regex!(r"\bclass `(\w+)").captures_iter(&text).map(|found| found[1].to_owned()).collect();
        let functions = signatures(&text)
            .into_iter()
            .filter(|signature| !signature.contains('.'))
            .map(|signature| function_name(signature).to_owned());
        if classes.is_empty() { functions.collect() } else { classes }
    }

    /// `None` if neither an example nor a requirement runs `file`.
    pub(super) fn usage(&self, file: &str) -> Option<Usage> {
        let demands = self.intent.demands();
        let says_input = |text: &str| text.contains(file) && regex!(r"(?i)\b(stdin|standard input)\b").is_match(text);
        let mut usage = demands.lines().any(says_input).then(|| Usage { has_input: true, ..Usage::default() });
        let commands = self.intent.examples().map(|example| example.command.as_str()).chain(code_spans(&demands));
        for pipeline in commands.flat_map(|command| regex!(r";|&&|\n").split(command)) {
            for (position, command) in pipeline.split('|').enumerate() {
                let words: Vec<&str> = command.split_whitespace().collect();
                let at = words.iter().position(|word| word.trim_start_matches("./") == file);
                let Some(at) = at.filter(|_| language::is_command(words[0])) else { continue };
                let usage = usage.get_or_insert_default();
                usage.has_arguments |= words.get(at + 1).is_some_and(|word| !regex!(r"^\d?[<>]").is_match(word));
                usage.has_input |= position > 0 || words.iter().any(|word| *word == "<" || word.starts_with("<<"));
            }
        }
        usage
    }

    /// A sentence for each way that a program is given its data.
    pub(super) fn inputs_of(&self, file: &str) -> Vec<String> {
        let form = language::of_path(file).and_then(|language| language.program_form.as_ref());
        let Some((form, usage)) = form.filter(|_| self.loads_with_require(file)).zip(self.usage(file)) else {
            return Vec::new();
        };
        let arguments = usage.has_arguments.then(|| format!("It takes its arguments from `{}`.", form.arguments));
        arguments.into_iter().chain(usage.has_input.then(|| format!("It reads `{}`.", form.input))).collect()
    }

    /// What a new file is sure to start with: the imports that its goal calls for, and its one exported function.
    pub(super) fn first_lines(&self, file: &str, tree: &Snapshot, goal: &str) -> String {
        let form = language::of_path(file).and_then(|language| language.program_form.as_ref());
        let own = form.filter(|_| !self.inputs_of(file).is_empty()).map(|form| form.first_line.to_owned());
        let (spans, promised) = (code_spans(goal).collect::<Vec<_>>().join(" "), self.promised_names(file));
        let neighbours = self
            .planned_files()
            .into_iter()
            .filter(|path| path != file && !is_test(path) && self.loads_with_require(file));
        let imports = neighbours.filter_map(|path| {
            let mut names = public_names(&path, &tree.text(&path)?);
            names.retain(|name| !name.contains('.') && has_word(&spans, name) && !promised.contains(name));
            import_line(file, &path, &names)
        });
        let function = match self.module_shape(file).as_slice() {
            [function, _exports] => Some(format!("{function} {{")),
            _ => None,
        };
        own.into_iter().filter(|line| !line.is_empty()).chain(imports).chain(function).collect::<Vec<_>>().join("\n")
    }

    /// A code block of the intent's that outlines `file` up to a function whose body is missing, and that outline.
    pub(super) fn outline_in_intent(&self, file: &str) -> Option<(String, String)> {
        let text = Some(self.intent.text()).filter(|_| self.planned_files() == [file])?;
        regex!(r"(?ms)^```(\w+)\n(.*?)\n```\n*")
            .captures_iter(&text)
            .filter(|found| tag_suits(&found[1], file))
            .find_map(|found| {
                let code = &found[2];
                let last = outline::of_file(file, code).pop().filter(|item| item.kind == Kind::Function)?;
                let body = last
                    .body
                    .filter(|_| outline::of_file(file, code).iter().all(|item| item.kind != Kind::Container))?;
                let described = regex!(r#"(?s)^(\s*(?:""".*?"""|'''.*?'''))\s*(?:pass|\.\.\.)?\s*$"#)
                    .captures(&code[body.clone()])?;
                Some((found[0].to_owned(), code[..body.start + described[1].len()].to_owned()))
            })
    }
}
