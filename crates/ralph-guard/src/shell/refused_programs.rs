//! Commands that are refused for their name and arguments alone.

use super::arguments::{has_option, is_one_of};
use super::value::CHILD_PID;
use crate::refusal::{Result, refuse};

const KILL_ONLY_YOUR_OWN: &str = "End only your own, with kill \"$!\"";

/// Programs that are never run.
struct Ban {
    /// Separated by spaces.
    programs: &'static str,
    /// Follows the program's name in the refusal.
    cause: &'static str,
    instead: &'static str,
}

const BANS: [Ban; 6] = [
    Ban {
        programs: "sudo su doas pkexec runuser sudoedit chroot nsenter",
        cause: "asks for more privilege",
        instead: "Work inside the project, as you are",
    },
    Ban {
        programs: "shutdown reboot halt poweroff init mkfs fdisk parted wipefs diskutil mount \
            umount systemctl service launchctl crontab at iptables nft useradd userdel usermod \
            passwd chsh swapoff modprobe",
        cause: "changes the machine",
        instead: "Change only the project's files",
    },
    Ban {
        programs: "apt apt-get aptitude yum dnf pacman apk zypper brew snap",
        cause: "installs software on the machine",
        instead: "Use the tools that are here, or add a dependency to the project's manifest",
    },
    Ban {
        programs: "vi vim nvim view nano pico emacs less more most man top htop watch ssh telnet \
            ftp sftp tmux screen",
        cause: "waits for a person at a terminal",
        instead: "Read with cat, head or grep, and change a file with an edit",
    },
    Ban {
        programs: "pkill killall killall5",
        cause: "ends processes by name, other people's too",
        instead: KILL_ONLY_YOUR_OWN,
    },
    Ban {
        programs: "import from def class const var fn",
        cause: "starts source code, not a command",
        instead: "Write code to a file",
    },
];

pub(super) fn check(program: &str, arguments: &[String]) -> Result<()> {
    let listed_name = if program.starts_with("mkfs.") {
        "mkfs"
    } else {
        program
    };
    if let Some(ban) = BANS.iter().find(|ban| is_one_of(listed_name, ban.programs)) {
        return refuse(format!("`{program}` {}", ban.cause), ban.instead);
    }
    match program {
        "alias" => refuse(
            "an alias hides what a command does",
            "Write the command out",
        ),
        "env" if arguments.iter().take(2).any(|word| splits_or_moves(word)) => refuse(
            "`env -S` and `env -C` hide what runs, and where",
            "Use cd, and write the command out",
        ),
        "kill" if !kills_only_children(arguments) => refuse(
            "that process was not started by this command",
            KILL_ONLY_YOUR_OWN,
        ),
        "tail" if has_option(arguments, "fF", "follow") => {
            refuse("`tail -f` never ends", "Use tail -n")
        }
        "npm" | "pnpm" | "yarn" if is_global(arguments) => refuse(
            "a global install changes the machine",
            "Add the package to package.json; Ralph installs it",
        ),
        _ => Ok(()),
    }
}

/// Whether an option of `env` splits a string into a command, or changes the folder.
fn splits_or_moves(option: &str) -> bool {
    matches!(option, "-S" | "-C") || option.starts_with("--split") || option.starts_with("--chdir")
}

fn is_global(arguments: &[String]) -> bool {
    arguments
        .iter()
        .any(|word| is_one_of(word, "-g --global global"))
}

fn kills_only_children(arguments: &[String]) -> bool {
    let targets = match arguments {
        [option, ..] if option == "-l" => &[],
        [option, _signal, targets @ ..] if option == "-s" => targets,
        [signal, targets @ ..] if signal.starts_with('-') && !targets.is_empty() => targets,
        targets => targets,
    };
    targets
        .iter()
        .all(|target| target.starts_with(['%', CHILD_PID]))
}

#[cfg(test)]
mod tests {
    use super::check;
    use crate::shell::arguments::words;

    #[test]
    fn some_programs_are_refused_always_and_some_for_an_argument() {
        let table = [
            ("vim a", false),
            ("mkfs.ext4 a", false),
            ("alias a=b", false),
            ("env A=1 ls", true),
            ("env -C sub ls", false),
            ("kill -s TERM %1", true),
            ("kill 123", false),
            ("tail -n 5 log", true),
            ("tail -f log", false),
            ("npm install a", true),
            ("npm install -g a", false),
        ];
        for (command, is_allowed) in table {
            let words = words(command);
            assert_eq!(
                check(&words[0], &words[1..]).is_ok(),
                is_allowed,
                "{command}"
            );
        }
    }
}
