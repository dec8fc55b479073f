//! A model may read the history. Only the harness changes it.

use super::programs::{listed, operands};
use super::word::shown;
use crate::refusal::{Verdict, refuse};

const READS: &str = "status log diff show blame grep ls-files ls-tree rev-parse rev-list cat-file describe shortlog \
    show-ref for-each-ref diff-tree merge-base check-ignore name-rev version";
const INSTEAD: &str = "Ralph does all commits and rollbacks. Change the files themselves; git status, diff and log are allowed";

pub(super) fn judge(mut arguments: &[String]) -> Verdict {
    while let [option, rest @ ..] = arguments
        && option.starts_with('-')
    {
        let setting = rest.first().map_or("", String::as_str);
        if option == "-c"
            && !setting.starts_with("color.")
            && !listed("core.pager=cat core.quotepath=false", setting)
        {
            return refuse("a git setting can name a program to run", "Leave out -c");
        }
        arguments = rest
            .get(usize::from(listed("-C -c --git-dir --work-tree", option))..)
            .unwrap_or_default();
    }
    let Some((verb, rest)) = arguments.split_first() else {
        return Ok(());
    };
    let has = |options: &str| rest.iter().any(|word| listed(options, word));
    let first = operands(rest).first().copied();
    let only_reads = match verb.as_str() {
        "branch" | "tag" => {
            first.is_none() && !has("-d -D -m -M --unset-upstream") || has("-l --list --contains")
        }
        "stash" | "worktree" => first.is_some_and(|action| listed("list show", action)),
        "remote" | "reflog" => first.is_none_or(|action| listed("show get-url", action)),
        "config" => {
            has("--get --get-all --list -l")
                || operands(rest).len() == 1 && !has("--unset --unset-all")
        }
        _ => listed(READS, verb) && !rest.iter().any(|word| word.starts_with("--output")),
    };
    if only_reads {
        Ok(())
    } else {
        refuse(
            format!("`git {}` changes the repository", shown(verb)),
            INSTEAD,
        )
    }
}
