//! Judges one command, once its words are expanded. The rules depend on the program.

use super::{Input, Walk, refuse_to_run_download};
use crate::prose::is_prose;
use crate::refusal::{Result, refuse};
use crate::shell::arguments::{is_one_of, operands};
use crate::shell::file_commands::{self, ChangedPaths};
use crate::shell::path::Change;
use crate::shell::sed::{SedCommand, SedDialect};
use crate::shell::value::{COMPUTED, DOWNLOADED, HOME, PROJECT, UNSET, display, is_known};
use crate::shell::{git, refused_programs};

const READ_ONLY_PROGRAMS: &str = "cat head tail wc grep egrep fgrep rg cut tr uniq nl tac rev diff \
    cmp od xxd jq sha256sum md5sum ls pwd echo printf test [ true false : which type file stat du \
    df tree date uname basename dirname realpath seq sleep wait exit set whoami printenv";
const INTERPRETERS: &str = "python node ruby perl php lua irb sqlite";

impl Walk {
    /// `words` are the program and its arguments.
    pub(super) fn visit_program(&mut self, words: &[String]) -> Result<()> {
        let Some((path, arguments)) = words.split_first() else {
            return Ok(());
        };
        if path.contains(DOWNLOADED) || (path.contains('/') && self.is_download(path)) {
            return refuse_to_run_download();
        }
        let program = path.rsplit('/').next().unwrap_or(path);
        self.check_is_a_command(program, words)?;
        refused_programs::check(program, arguments)?;
        self.effects.detaches |= matches!(program, "setsid" | "nohup");
        for file in files_read(program, arguments) {
            self.pipeline_files.read.push(self.absolute(file));
        }

        if let Some(result) = self.visit_if_wrapper(program, arguments) {
            return result;
        }
        if let Some(paths) = file_commands::changed_paths(program, arguments) {
            return self.visit_file_command(program, arguments, &paths);
        }
        match program {
            "git" => git::check(arguments)?,
            "sed" => self.visit_sed(arguments, self.sed)?,
            "gsed" => self.visit_sed(arguments, SedDialect::Gnu)?,
            "cd" | "pushd" => self.scope.working_folder = self.folder_after_cd(arguments),
            "popd" => self.scope.working_folder = PROJECT.to_owned(),
            "read" | "mapfile" => self.set_each_variable(arguments, COMPUTED),
            "unset" => self.set_each_variable(arguments, UNSET),
            // `refused_programs` has already checked which processes it signals.
            "kill" => {}
            _ if is_interpreter(program) => self.visit_interpreter(program, arguments)?,
            _ => self.effects.may_change_files |= !is_one_of(program, READ_ONLY_PROGRAMS),
        }
        Ok(())
    }

    /// Refuses a program with an unknown name, a sentence, and a function that calls itself.
    fn check_is_a_command(&self, program: &str, words: &[String]) -> Result<()> {
        if !is_known(program) {
            return refuse(
                "the program's name is known only when the command runs",
                "Write the name out",
            );
        }
        let line = words.join(" ");
        let has_quoted_text = words.iter().any(|word| word.contains(' '));
        if is_prose(&line) && !has_quoted_text {
            return refuse(
                format!("`{}` is a sentence, not a command", display(&line)),
                "Send only the command",
            );
        }
        if self.enclosing_functions.iter().any(|name| name == program) {
            return refuse(
                format!("`{program}` calls itself, which can start processes without end"),
                "Use a loop",
            );
        }
        Ok(())
    }

    fn visit_file_command(
        &mut self,
        program: &str,
        arguments: &[String],
        paths: &ChangedPaths,
    ) -> Result<()> {
        match program {
            "ln" => self.check_link_targets(arguments)?,
            "curl" | "wget" => self.record_download(arguments, &paths.written),
            _ => {}
        }
        // `sort` writes only where `-o` says. The others may write files that they do not name.
        self.effects.may_change_files |= program != "sort";
        let overwrote_before = self.effects.overwrites;
        for path in &paths.recursive {
            self.visit_change(path, Change::Recursive)?;
        }
        for path in &paths.written {
            self.visit_change(path, Change::OneFile)?;
        }
        // These two never destroy content.
        if matches!(program, "touch" | "mkdir") {
            self.effects.overwrites = overwrote_before;
        }
        Ok(())
    }

    fn check_link_targets(&self, arguments: &[String]) -> Result<()> {
        for target in file_commands::sources(arguments) {
            if target.starts_with('/') && !self.is_in_project_or_tmp(target) {
                return refuse(
                    format!("a link to {} leads out of the project", display(target)),
                    "Copy the file instead",
                );
            }
        }
        Ok(())
    }

    /// A download may be saved by a redirection, by an option, or under the last part of its URL.
    fn record_download(&mut self, arguments: &[String], output_files: &[&str]) {
        self.download_count += 1;
        self.downloaded_files
            .extend_from_slice(&self.pipeline_files.truncated);
        let names_in_urls = operands(arguments)
            .into_iter()
            .filter(|operand| operand.contains("://"))
            .filter_map(|url| url.rsplit('/').next());
        for file in output_files.iter().copied().chain(names_in_urls) {
            self.downloaded_files.push(self.absolute(file));
        }
    }

    fn visit_sed(&mut self, arguments: &[String], dialect: SedDialect) -> Result<()> {
        let command = SedCommand::parse(arguments, dialect)?;
        if let Some(script) = command.parse_script()? {
            for file in &script.written_files {
                self.visit_change(file, Change::OneFile)?;
            }
            command.check_keeps_content(&script)?;
        }
        for file in command.files_edited_in_place()? {
            self.visit_change(file, Change::OneFile)?;
        }
        Ok(())
    }

    fn folder_after_cd(&self, arguments: &[String]) -> String {
        if arguments.first().is_some_and(|argument| argument == "-") {
            return PROJECT.to_owned();
        }
        let target = operands(arguments).first().copied().unwrap_or(HOME);
        if is_known(target) {
            self.absolute(target)
        } else {
            // An unknown folder may be anywhere, so it counts as outside the project.
            "/".to_owned()
        }
    }

    fn set_each_variable(&mut self, arguments: &[String], placeholder: char) {
        for name in operands(arguments) {
            self.set_variable(name, placeholder.into());
        }
    }

    fn visit_interpreter(&mut self, program: &str, arguments: &[String]) -> Result<()> {
        self.effects.may_change_files = true;
        let operands = operands(arguments);
        let runs_its_input =
            operands.is_empty() || arguments.first().is_some_and(|first| first == "-");
        if (runs_its_input && self.input == Input::Download)
            || operands
                .first()
                .is_some_and(|script| self.is_download(script))
        {
            return refuse_to_run_download();
        }
        if self.input == Input::Nothing && arguments.iter().all(|argument| argument == "-i") {
            return refuse(
                format!("`{program}` alone waits for a person to type"),
                "Give it a script, or code with -c or -e",
            );
        }
        let edits_in_place = program == "perl"
            && arguments
                .iter()
                .any(|word| word.starts_with("-i") || word.starts_with("-pi"));
        if edits_in_place {
            // The first operand is the code.
            for file in operands.iter().skip(1) {
                self.visit_change(file, Change::OneFile)?;
            }
        }
        Ok(())
    }
}

/// A version may follow the name, as in `python3.12`.
fn is_interpreter(program: &str) -> bool {
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    is_one_of(name, INTERPRETERS)
}

/// The files that a text filter reads.
fn files_read<'a>(program: &str, arguments: &'a [String]) -> Vec<&'a str> {
    match program {
        "cat" | "head" | "tail" | "cut" | "uniq" | "nl" | "tac" | "rev" | "sort" => {
            operands(arguments)
        }
        // The first operand is a pattern or a script.
        "grep" | "sed" | "awk" | "jq" => operands(arguments).into_iter().skip(1).collect(),
        _ => Vec::new(),
    }
}
