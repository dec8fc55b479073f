//! `run`: runs a shell command on the candidate. The command's changes become part of the candidate.

use ralph_guard::{Approved, Call, SedDialect};

use super::{CallError, Shell, Spec, Tool, Workbench, list_briefly, require};
use crate::text::plural;
use crate::workspace::Snapshot;

pub(super) struct Run;

impl Tool for Run {
    fn spec(&self) -> Spec {
        Spec {
            name: "run",
            aliases: &[
                "bash",
                "sh",
                "shell",
                "exec",
                "terminal",
                "run_command",
                "execute_command",
                "execute_bash",
            ],
            description: "Run a shell command in the project's folder. Its changes and /tmp are kept. No network; git only reads",
            required: &[("command", "string")],
            optional: &[],
        }
    }

    fn call(
        &self,
        call: &Call,
        workbench: &mut Workbench,
        shell: &mut dyn Shell,
    ) -> Result<String, CallError> {
        let script = require(call.script(), "command")?;
        let command = ralph_guard::approve(&script, SedDialect::NATIVE)
            .map_err(|refusal| refusal.to_string());
        let detaches = command.as_ref().is_ok_and(Approved::detaches);
        let may_write = command.as_ref().is_ok_and(|command| !command.only_reads());
        let ran = shell
            .run(workbench, command, &script)?
            .map_err(|refusal| format!("It was not run: {refusal}"))?;
        if may_write {
            workbench.may_have_written = true;
        }
        let mut lines = vec![
            workbench.shorten_output(ran.output.trim_end()),
            format!("[{}]", ran.ending),
        ];
        let paths = ran.tree.changed_since(&workbench.tree);
        let changed: Vec<String> = paths
            .iter()
            .map(|path| describe_change(path, &workbench.tree, &ran.tree))
            .collect();
        if !changed.is_empty() {
            lines.push(format!("It changed: {}.", list_briefly(&changed)));
        }
        if !ran.not_kept.is_empty() {
            lines.push(format!(
                "Left out of the work, as large, a binary file of the project's or a link out of it: {}.",
                list_briefly(&ran.not_kept)
            ));
        }
        if detaches {
            lines.push(
                "What it left in the background has been ended. Use a server in the command that starts it.".to_owned(),
            );
        }
        workbench.tree = ran.tree;
        Ok(lines.join("\n").trim_start().to_owned())
    }
}

/// `path`, and what became of it.
fn describe_change(path: &str, before: &Snapshot, after: &Snapshot) -> String {
    let what = match (before.text(path), after.text(path)) {
        _ if !before.has(path) => "new".to_owned(),
        _ if !after.has(path) => "removed".to_owned(),
        (Some(old), Some(new)) if old == new => "its mode".to_owned(),
        (Some(old), Some(new)) => format!(
            "from {} to {}",
            plural(old.lines().count(), "line"),
            new.lines().count()
        ),
        _ => "replaced".to_owned(),
    };
    format!("{path} ({what})")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::tools::testing::Bench;

    #[test]
    fn what_a_command_changes_is_kept_and_named() {
        let mut workbench = Bench::with(&[]);
        let result = workbench
            .call("bash", json!({ "command": "sleep 9 &" }))
            .unwrap();
        assert!(
            result.contains("[exit 0]\nIt changed: made.txt (new).")
                && result.contains("background"),
            "{result}"
        );
        assert_eq!(workbench.text("made.txt"), "x");
    }

    #[test]
    fn a_refused_command_changes_nothing() {
        let mut workbench = Bench::with(&[]);
        assert!(
            workbench
                .call("run", json!({ "command": "git commit" }))
                .unwrap_err()
                .contains("not run")
        );
        assert!(!workbench.workbench.tree.has("made.txt"));
    }

    #[test]
    fn long_output_keeps_its_start_and_its_end() {
        let script: String = (0..900).map(|number| format!("echo {number};")).collect();
        let result = Bench::with(&[])
            .call("run", json!({ "command": script }))
            .unwrap();
        assert!(
            result.starts_with("echo 0\n")
                && result.contains("lines left out")
                && result.contains("echo 899")
        );
    }
}
