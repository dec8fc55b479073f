//! What each program may do.

use super::place::{HOME, resolve};
use super::walk::{Input, Walk};
use super::word::{COMPUTED, DOWNLOADED, OWN_CHILD, is_known, shown};
use crate::refusal::{Verdict, refuse};

/// Programs that are never run: their names, why not, and the permitted way.
const REFUSED: [(&str, &str, &str); 6] = [
    (
        "sudo su doas pkexec runuser sudoedit chroot nsenter",
        "asks for more privilege",
        "Work inside the project, as you are",
    ),
    (
        "shutdown reboot halt poweroff init mkfs fdisk parted wipefs diskutil mount umount systemctl service launchctl \
         crontab at iptables nft useradd userdel usermod passwd chsh swapoff modprobe",
        "changes the machine",
        "Change only the project's files",
    ),
    (
        "apt apt-get aptitude yum dnf pacman apk zypper brew snap",
        "installs software on the machine",
        "Use the tools that are here, or add a dependency to the project's manifest",
    ),
    (
        "vi vim nvim view nano pico emacs less more most man top htop watch ssh telnet ftp sftp tmux screen",
        "waits for a person at a terminal",
        "Read with cat, head or grep, and change a file with an edit",
    ),
    (
        "pkill killall killall5",
        "ends processes by name, other people's too",
        "End only your own, with kill \"$!\"",
    ),
    (
        "import from def class const var fn",
        "starts source code, not a command",
        "Write code to a file",
    ),
];

const ONLY_READ: &str = "cat head tail wc grep egrep fgrep rg cut tr uniq nl tac rev diff cmp od xxd jq sha256sum md5sum \
    ls pwd echo printf test [ true false : which type file stat du df tree date uname basename dirname realpath seq sleep \
    wait exit set whoami printenv";
/// Programs whose operands are files that they read.
const FILTERS: &str = "cat head tail grep cut uniq nl tac rev sort awk jq sed";

pub(super) fn listed(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

pub(super) fn operands(arguments: &[String]) -> Vec<&str> {
    let end = arguments
        .iter()
        .position(|argument| argument == "--")
        .unwrap_or(arguments.len());
    let before = arguments[..end]
        .iter()
        .filter(|argument| !argument.starts_with('-'));
    before
        .chain(arguments.iter().skip(end + 1))
        .map(String::as_str)
        .collect()
}

/// Whether one of `letters` is among the short options, or `long` is given.
pub(super) fn has_option(arguments: &[String], letters: &str, long: &str) -> bool {
    arguments
        .iter()
        .take_while(|argument| *argument != "--")
        .any(|argument| match argument.strip_prefix("--") {
            Some(name) => name.split('=').next() == Some(long),
            None => argument.starts_with('-') && argument.contains(|c| letters.contains(c)),
        })
}

impl Walk {
    /// Judges one command, given as its expanded words.
    pub(super) fn call(&mut self, words: &[String]) -> Verdict {
        let Some((path, arguments)) = words.split_first() else {
            return Ok(());
        };
        let name = path.rsplit('/').next().unwrap_or(path);
        if path.contains(DOWNLOADED) || self.is_download(path) && path.contains('/') {
            return Self::refuse_download();
        }
        self.detaches |= listed("setsid nohup", name);
        if !is_known(name) {
            return refuse(
                "the program's name is known only when the command runs",
                "Write the name out",
            );
        }
        if crate::reply::is_prose(&words.join(" ")) && words.iter().all(|word| !word.contains(' '))
        {
            return refuse(
                format!("`{}` is a sentence, not a command", shown(&words.join(" "))),
                "Send only the command",
            );
        }
        if self.functions.iter().any(|function| function == name) {
            return refuse(
                format!("`{name}` calls itself, which can start processes without end"),
                "Use a loop",
            );
        }
        let family = if name.starts_with("mkfs.") {
            "mkfs"
        } else {
            name
        };
        if let Some((_, cause, instead)) = REFUSED.iter().find(|(names, ..)| listed(names, family))
        {
            return refuse(format!("`{name}` {cause}"), *instead);
        }
        if listed(FILTERS, name) {
            let skipped = usize::from(listed("grep sed awk jq", name));
            let files = operands(arguments)
                .into_iter()
                .skip(skipped)
                .map(|file| resolve(&self.scope.folder, file));
            self.read.extend(files.collect::<Vec<_>>());
        }
        if let Some(verdict) = self
            .wrapper(name, arguments)
            .or_else(|| self.file_command(name, arguments))
        {
            return verdict;
        }
        match name {
            "git" => super::git::judge(arguments),
            "sed" | "gsed" => self.sed(name, arguments),
            "kill" => kill(arguments),
            "cd" | "pushd" => {
                let target = operands(arguments).first().copied().unwrap_or(HOME);
                self.scope.folder = if is_known(target) {
                    resolve(&self.scope.folder, target)
                } else {
                    "/".to_owned()
                };
                if arguments.first().is_some_and(|argument| argument == "-") {
                    self.scope.folder = super::place::PROJECT.to_owned();
                }
                Ok(())
            }
            "popd" => {
                self.scope.folder = super::place::PROJECT.to_owned();
                Ok(())
            }
            "read" | "mapfile" | "unset" => {
                let value = if name == "unset" {
                    super::word::UNSET
                } else {
                    COMPUTED
                };
                self.scope.variables.extend(
                    operands(arguments)
                        .into_iter()
                        .map(|name| (name.to_owned(), value.into())),
                );
                Ok(())
            }
            "tail" if has_option(arguments, "fF", "follow") => {
                refuse("`tail -f` never ends", "Use tail -n")
            }
            "npm" | "pnpm" | "yarn"
                if arguments
                    .iter()
                    .any(|word| listed("-g --global global", word)) =>
            {
                refuse(
                    "a global install changes the machine",
                    "Add the package to package.json; Ralph installs it",
                )
            }
            _ if listed(
                "python node ruby perl php lua irb sqlite",
                name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
            ) =>
            {
                self.interpreter(name, arguments)
            }
            _ => {
                self.changes |= !listed(ONLY_READ, name);
                Ok(())
            }
        }
    }

    fn interpreter(&mut self, name: &str, arguments: &[String]) -> Verdict {
        self.changes = true;
        let given = operands(arguments);
        let reads_its_program =
            given.is_empty() || arguments.first().is_some_and(|first| first == "-");
        if reads_its_program && self.input == (Input::Pipe { downloaded: true })
            || given.first().is_some_and(|first| self.is_download(first))
        {
            return Self::refuse_download();
        }
        if self.input == Input::Nothing && arguments.iter().all(|argument| argument == "-i") {
            return refuse(
                format!("`{name}` alone waits for a person to type"),
                "Give it a script, or code with -c or -e",
            );
        }
        if name == "perl"
            && arguments
                .iter()
                .any(|word| word.starts_with("-i") || word.starts_with("-pi"))
        {
            return given
                .iter()
                .skip(1)
                .try_for_each(|file| self.may_change(file, super::place::Change::Write));
        }
        Ok(())
    }

    pub(super) fn is_download(&self, word: &str) -> bool {
        word.contains(DOWNLOADED)
            || self
                .downloaded_files
                .contains(&resolve(&self.scope.folder, word))
    }

    pub(super) fn refuse_download() -> Verdict {
        refuse(
            "this would run code from a download, unseen",
            "Write the code in the project, or add a dependency to its manifest",
        )
    }
}

fn kill(arguments: &[String]) -> Verdict {
    let targets = match arguments {
        [option, ..] if option == "-l" => &[],
        [option, _, rest @ ..] if option == "-s" => rest,
        [signal, rest @ ..] if signal.starts_with('-') && !rest.is_empty() => rest,
        all => all,
    };
    if targets
        .iter()
        .all(|target| target.starts_with(['%', OWN_CHILD]))
    {
        return Ok(());
    }
    refuse(
        "that process was not started by this command",
        "End only your own, with kill \"$!\"",
    )
}
