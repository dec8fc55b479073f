//! Reads a command's arguments by the usual Unix conventions.

/// Whether `word` is in `list`, whose entries are separated by spaces.
pub(super) fn is_one_of(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

/// The arguments that are not options. The value of an option counts as an operand too.
pub(super) fn operands(arguments: &[String]) -> Vec<&str> {
    let mut operands = Vec::new();
    let mut options_ended = false;
    for argument in arguments {
        if options_ended || !argument.starts_with('-') {
            operands.push(argument.as_str());
        } else if argument == "--" {
            options_ended = true;
        }
    }
    operands
}

/// Whether one of `letters` is among the short options, or the option `--long_name` is given.
pub(super) fn has_option(arguments: &[String], letters: &str, long_name: &str) -> bool {
    arguments
        .iter()
        .take_while(|argument| *argument != "--")
        .any(|argument| match argument.strip_prefix("--") {
            Some(option) => option.split('=').next() == Some(long_name),
            None => argument.starts_with('-') && argument.contains(|c| letters.contains(c)),
        })
}

/// The paths that are given to any of `options`, which are separated by spaces.
pub(super) fn option_paths<'a>(arguments: &'a [String], options: &str) -> Vec<&'a str> {
    let mut paths = Vec::new();
    for argument in arguments {
        if let Some((option, value)) = argument.split_once('=')
            && is_one_of(option, options)
        {
            paths.push(value);
        }
    }
    for [option, value] in arguments.array_windows() {
        if is_one_of(option, options) || cluster_ends_with(option, options) {
            paths.push(value);
        }
    }
    // A dash stands for standard output.
    paths.retain(|path| *path != "-");
    paths
}

/// Whether `argument` is a cluster such as `-so` whose last letter is one of `options`.
fn cluster_ends_with(argument: &str, options: &str) -> bool {
    let Some(letters) = argument.strip_prefix('-') else {
        return false;
    };
    letters.len() > 1
        && letters.bytes().all(|byte| byte.is_ascii_alphabetic())
        && is_one_of(&format!("-{}", &letters[letters.len() - 1..]), options)
}

/// The arguments after an option. If the option takes a value, the value is skipped too.
pub(super) fn skip_option<'a>(arguments: &'a [String], options_with_value: &str) -> &'a [String] {
    match arguments {
        [option, _, rest @ ..] if is_one_of(option, options_with_value) => rest,
        [_, rest @ ..] => rest,
        [] => &[],
    }
}

#[cfg(test)]
pub(super) fn words(text: &str) -> Vec<String> {
    shell_words::split(text).unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_dashes_end_the_options() {
        assert_eq!(operands(&words("-f a -- -r b")), ["a", "-r", "b"]);
        let table = [
            ("-fr a", true),
            ("--recursive a", true),
            ("--force a", false),
            ("-- -r", false),
        ];
        for (text, expected) in table {
            assert_eq!(
                has_option(&words(text), "r", "recursive"),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn an_options_path_is_found_in_each_spelling() {
        let table: [(&str, &[&str]); 5] = [
            ("-o a", &["a"]),
            ("--output=a", &["a"]),
            ("-so a", &["a"]),
            ("-os a", &[]),
            ("-o -", &[]),
        ];
        for (text, expected) in table {
            assert_eq!(
                option_paths(&words(text), "-o --output"),
                expected,
                "{text}"
            );
        }
    }
}
