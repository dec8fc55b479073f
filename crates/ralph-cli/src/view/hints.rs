//! Adds `--run NAME` to the commands that a hint suggests. Without it, they would act on the latest run.

use ralph_core::Project;

/// The commands that take `--run`.
const RUN_COMMANDS: [&str; 12] = [
    "accept", "clean", "diff", "drop", "logs", "merge", "report", "resume", "revise", "status",
    "steer", "stop",
];

/// `text` with each of its commands in backticks aimed at the run `name`, if there are several runs.
pub(crate) fn aim_hints(project: &Project, name: &str, text: &str) -> String {
    if !has_several_runs(project) {
        return text.to_owned();
    }
    let pieces: Vec<String> = text.split('`').map(|it| aim_command(it, name)).collect();
    pieces.join("`")
}

pub(super) fn has_several_runs(project: &Project) -> bool {
    let state = project.runs().state();
    state.is_ok_and(|state| state.runs.len() > 1)
}

/// Leaves `command` as it is, unless it is a command of Ralph's that needs a run and names none.
pub(super) fn aim_command(command: &str, name: &str) -> String {
    let mut words: Vec<&str> = command.split(' ').collect();
    if let ["ralph", verb, rest @ ..] = words.as_slice()
        && RUN_COMMANDS.contains(verb)
        && !rest.contains(&"--run")
        && !rest.contains(&"--all")
    {
        words.splice(2..2, ["--run", name]);
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::args::Arguments;

    #[test]
    fn only_a_command_that_lacks_its_run_is_changed() {
        let table = [
            ("ralph logs -f", "ralph logs --run a -f"),
            ("ralph resume", "ralph resume --run a"),
            ("ralph resume --run b", "ralph resume --run b"),
            ("ralph merge --all", "ralph merge --all"),
            ("ralph start", "ralph start"),
            ("git merge", "git merge"),
        ];
        for (command, expected) in table {
            assert_eq!(aim_command(command, "a"), expected);
        }
    }

    #[test]
    fn the_list_has_every_command_with_the_flag() {
        let arguments = Arguments::command();
        let mut names: Vec<&str> = arguments
            .get_subcommands()
            .filter(|command| command.get_arguments().any(|flag| flag.get_id() == "run"))
            .map(clap::Command::get_name)
            .collect();
        names.sort_unstable();
        assert_eq!(names, RUN_COMMANDS);
    }
}
