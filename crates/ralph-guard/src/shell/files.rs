//! Programs that write, move and remove files: which of their arguments they change.

use super::place::{Change, resolve};
use super::programs::{has_option, listed, operands};
use super::walk::Walk;
use super::word::shown;
use crate::refusal::{Verdict, refuse};

/// Programs that write where an option says: their names, then the options.
const OUTPUT_OPTIONS: [(&str, &str); 7] = [
    ("cp mv install ln", "-t --target-directory"),
    ("gcc cc g++ clang rustc go sort patch", "-o --output"),
    ("curl", "-o --output"),
    ("wget", "-O --output-document -P --directory-prefix"),
    ("unzip", "-d"),
    ("dd", "of"),
    ("pip pip3", "-t --target --prefix"),
];

fn values<'a>(arguments: &'a [String], options: &str) -> Vec<&'a str> {
    let joined = arguments
        .iter()
        .filter_map(|word| word.split_once('='))
        .filter(|(option, _)| listed(options, option));
    let ends_cluster = |word: &str| {
        let is_cluster = word.len() > 2
            && word.starts_with('-')
            && word[1..].bytes().all(|byte| byte.is_ascii_alphabetic());
        is_cluster && listed(options, &format!("-{}", &word[word.len() - 1..]))
    };
    let apart = arguments
        .windows(2)
        .filter(|pair| listed(options, &pair[0]) || ends_cluster(&pair[0]));
    joined
        .map(|(_, value)| value)
        .chain(apart.map(|pair| pair[1].as_str()))
        .filter(|value| *value != "-")
        .collect()
}

impl Walk {
    pub(super) fn file_command(&mut self, name: &str, arguments: &[String]) -> Option<Verdict> {
        let given = operands(arguments);
        let output_options = OUTPUT_OPTIONS.iter().find(|(names, _)| listed(names, name));
        let mut written =
            output_options.map_or_else(Vec::new, |(_, options)| values(arguments, options));
        let mut swept = Vec::new();
        let (last, sources) = given
            .split_last()
            .map_or((None, &[][..]), |(last, rest)| (Some(*last), rest));
        match name {
            "rm" | "shred" => swept.extend(
                given
                    .iter()
                    .filter(|path| has_option(arguments, "rR", "recursive") || path.ends_with('*')),
            ),
            "chmod" | "chown" | "chgrp" => {
                written.extend(given.iter().skip(usize::from(given.len() > 1)))
            }
            "mv" => swept.extend(sources),
            "ln" => {
                if let Some(outside) = sources
                    .iter()
                    .find(|source| source.starts_with('/') && !self.is_inside(source))
                {
                    return Some(refuse(
                        format!("a link to {} leads out of the project", shown(outside)),
                        "Copy the file instead",
                    ));
                }
            }
            "rsync" if arguments.iter().any(|word| word.starts_with("--delete")) => {
                swept.extend(last)
            }
            "tar" if arguments.first().is_some_and(|mode| mode.contains('x')) => {
                written = values(arguments, "-C --directory")
            }
            "tar" if arguments.first().is_some_and(|mode| mode.contains('c')) => {
                written.extend(arguments.get(1).map(String::as_str))
            }
            "curl" | "wget" => {
                self.note_download();
                let named_by_url = given
                    .iter()
                    .filter(|word| word.contains("://"))
                    .filter_map(|url| url.rsplit('/').next());
                let files = written
                    .iter()
                    .copied()
                    .chain(named_by_url)
                    .map(|file| resolve(&self.scope.folder, file));
                self.downloaded_files.extend(files.collect::<Vec<_>>());
            }
            _ if listed("rmdir unlink touch mkdir tee truncate mkfifo rsync", name)
                || output_options.is_some() => {}
            _ => return None,
        }
        if listed(
            "rm shred rmdir unlink touch mkdir tee truncate mkfifo",
            name,
        ) {
            written.extend(&given);
        } else if listed("cp mv install ln rsync", name) && written.is_empty() {
            written.extend(last);
        }
        self.changes |= name != "sort";
        let changes = swept
            .into_iter()
            .map(|path| (path, Change::Sweep))
            .chain(written.into_iter().map(|path| (path, Change::Write)));
        let overwrote = self.overwrites;
        let verdict = changes
            .into_iter()
            .try_for_each(|(path, change)| self.may_change(path, change));
        if listed("touch mkdir", name) {
            self.overwrites = overwrote;
        }
        Some(verdict)
    }
}
