//! Visits `find`. The files that it will find are unknown, so each folder that it searches gets one
//! sample path, and its actions are judged on those.

use super::Walk;
use crate::refusal::Result;
use crate::shell::arguments::is_one_of;
use crate::shell::path::Change;
use crate::shell::value::is_known;

/// The tests that make `find` select some files, and not all.
const NARROWING_TESTS: &str =
    "-name -iname -path -ipath -regex -iregex -empty -newer -size -mtime -mmin";
/// These two limits keep nested `-exec` commands from taking exponential time to judge.
const MAX_EXEC_SAMPLES: usize = 8;
const MAX_PLACEHOLDERS_IN_WORD: usize = 4;

impl Walk {
    pub(super) fn visit_find(&mut self, arguments: &[String]) -> Result<()> {
        let (_, arguments) = split_before(arguments, |word| !is_one_of(word, "-H -L -P"));
        let (folders, expression) =
            split_before(arguments, |word| word.starts_with(['-', '(', '!']));
        let name = sample_name(expression);
        let mut samples: Vec<String> = folders
            .iter()
            .map(|folder| format!("{folder}/{name}"))
            .collect();
        if samples.is_empty() {
            samples.push(format!("./{name}"));
        }
        let most_dangerous = samples
            .iter()
            .find(|sample| !self.is_in_project_or_tmp(sample) || !is_known(sample))
            .or(samples.first());
        self.find_output = most_dangerous.cloned();
        self.visit_find_actions(expression, &samples)
    }

    fn visit_find_actions(&mut self, mut expression: &[String], samples: &[String]) -> Result<()> {
        while let Some(word) = expression.split_off_first() {
            match word.as_str() {
                "-delete" => {
                    for sample in samples {
                        self.visit_change(sample, Change::Recursive)?;
                    }
                }
                "-fprint" | "-fprintf" | "-fls" => {
                    if let Some(file) = expression.first() {
                        self.visit_change(file, Change::OneFile)?;
                    }
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let (command, rest) =
                        split_before(expression, |word| matches!(word, ";" | "+"));
                    for sample in samples.iter().take(MAX_EXEC_SAMPLES) {
                        self.visit_inner_program(&fill_placeholder(command, sample))?;
                    }
                    expression = rest;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// `command` with `path` in place of `{}`.
pub(super) fn fill_placeholder(command: &[String], path: &str) -> Vec<String> {
    command
        .iter()
        .map(|word| word.replacen("{}", path, MAX_PLACEHOLDERS_IN_WORD))
        .collect()
}

/// A file name that stands for all that `expression` selects.
fn sample_name(expression: &[String]) -> &'static str {
    // With `-o`, the usual purpose of naming `.git` is to prune it.
    let selects_git = expression.windows(2).any(|pair| pair == ["-name", ".git"])
        && !expression.iter().any(|word| word == "-o");
    if selects_git {
        ".git"
    } else if is_narrowed(expression) {
        "found"
    } else {
        "*"
    }
}

fn is_narrowed(expression: &[String]) -> bool {
    expression.iter().enumerate().any(|(index, word)| {
        let is_negated = index > 0 && is_one_of(&expression[index - 1], "! -not");
        let matches_all = expression
            .get(index + 1)
            .is_some_and(|pattern| pattern == "*");
        is_one_of(word, NARROWING_TESTS) && !is_negated && !matches_all
    })
}

/// Splits `words` before the first word that `is_boundary` accepts.
fn split_before(words: &[String], is_boundary: impl Fn(&str) -> bool) -> (&[String], &[String]) {
    let boundary = words.iter().position(|word| is_boundary(word));
    words.split_at(boundary.unwrap_or(words.len()))
}

#[cfg(test)]
mod tests {
    use super::sample_name;
    use crate::shell::arguments::words;

    #[test]
    fn an_expression_selects_all_files_unless_a_test_narrows_it() {
        let table = [
            ("-name '*.orig'", "found"),
            ("-empty", "found"),
            ("-name .git -prune -o -name a", "found"),
            ("-name .git", ".git"),
            ("-type f", "*"),
            ("-name '*'", "*"),
            ("! -name keep", "*"),
        ];
        for (expression, expected) in table {
            assert_eq!(sample_name(&words(expression)), expected, "{expression}");
        }
    }
}
