//! The names, values and cases that a requirement states, each of which a check must reach.

use super::{code_spans, named_paths, sentences};
use crate::text::{identifiers, regex};

/// Calls that a requirement mentions without asking for them.
const BUILT_IN: &str = "print len str int float bool list dict set tuple repr sorted sum min max abs round range open input \
    type isinstance require log format main super join split strip map filter any all zip";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Stated {
    /// Functions and classes that it asks for.
    pub asked: Vec<String>,
    /// Every name that it writes as code.
    pub names: Vec<String>,
    /// Errors, and values that it writes as code or gives as a result.
    pub values: Vec<String>,
    /// Its other numbers, which may be mere remarks.
    pub numbers: Vec<String>,
    /// Each clause after the first that has no value of its own to tell whether a check reaches it.
    pub cases: Vec<String>,
}

impl Stated {
    pub(crate) fn in_text(text: &str) -> Self {
        let (mut stated, text) = (Self::default(), regex!(r"(?s)```.*?(```|\z)").replace_all(text, ""));
        for sentence in sentences(&text) {
            // What follows "instead of" or "not" is what the code must not do.
            let wanted = regex!(r"(?i)\b(instead of|rather than|not|no longer|never|without|from|like|such as|e\.g\.)\s+((an?|the|use|using|raise|return|changing|behaviou?r of|module|function)\s+)*(`[^`]*`|\w+)").replace_all(sentence, "");
            let wanted = regex!(r"(?i)\b(change|replace|rename|remove|delete|drop|inline)\s+((the|module|function|method|class)\s+)*`[^`]*`(\s*(,|and)\s*`[^`]*`)*").replace_all(&wanted, "");
            stated.read(&wanted);
        }
        let has_own_value = |clause: &String| {
            let mut own = Self::default();
            own.read(clause);
            own.values.iter().any(|value| !regex!(r#"(?i)^([01]|true|false|""|'')$"#).is_match(value))
        };
        stated.cases = further_clauses(&text).into_iter().filter(|clause| !has_own_value(clause)).collect();
        for list in [&mut stated.asked, &mut stated.names, &mut stated.values, &mut stated.numbers] {
            let mut seen = std::collections::HashSet::new();
            list.retain(|word| seen.insert(word.clone()));
        }
        stated
    }

    fn read(&mut self, sentence: &str) {
        let listed = regex!(
            r"(?i)\b(?:add|define|has|export|implement|provide|create|write)s?\s+(?:(?:an?|the|new|functions?|class|methods?|helper)\s+)*((?:`[^`]+`(?:, and |, | and )?)+)"
        );
        let listed: Vec<&str> = listed
            .captures_iter(sentence)
            .filter_map(|found| found.get(1))
            .flat_map(|list| code_spans(list.as_str()))
            .collect();
        for span in code_spans(sentence) {
            let is_signature = regex!(r"^[A-Za-z_][\w.]*\(.*\)$").is_match(span);
            let name = identifiers(span.split('(').next().unwrap_or_default()).last().unwrap_or_default();
            if regex!(
                r#"^(None|null|nil|undefined|NaN|[Tt]rue|[Ff]alse|-?\d[\d.]*|\[\]|\{\}|"[^"]*"|'[^']*'|--[\w-]+)$"#
            )
            .is_match(span)
            {
                self.values.push(span.to_owned());
            } else if (is_signature
                || regex!(r"^[A-Za-z_][\w.]*$").is_match(span) && !ralph_guard::looks_like_path(span))
                && !BUILT_IN.split(' ').any(|known| known == name)
                && !name.ends_with("Error")
            {
                self.names.push(name.to_owned());
                let is_own = is_signature && !regex!(r"^[a-z]\w*\.|^(Math|JSON|Object|Array|Number)\.").is_match(span);
                self.asked.extend((is_own || listed.contains(&span)).then(|| name.to_owned()));
            }
        }
        self.values.extend(
            regex!(r"\b[A-Z]\w+(Error|Exception)\b").find_iter(sentence).map(|error| error.as_str().to_owned()),
        );
        let prose = regex!(r"`[^`]*`").replace_all(sentence, "");
        let results =
            regex!(r"\b(?:returns?|gives?|status|code|or) (-?\d+|None|null)\b(?:[,.]| (?:for|if|when|on)\b|$)")
                .captures_iter(&prose);
        self.values.extend(results.map(|found| found[1].to_owned()));
        self.numbers
            .extend(regex!(r"(?:^|[\s$€£(])(\d+(?:\.\d+)?)\b").captures_iter(&prose).map(|found| found[1].to_owned()));
    }
}

/// A later sentence, a remark in brackets and what follows a semicolon are each taken for a case, whatever their words,
/// unless they plainly go on about the same thing. After a comma it takes a condition.
fn further_clauses(text: &str) -> Vec<String> {
    let has_condition = regex!(r"(?i)\b(if|unless|otherwise|except|with no)\b|^\W*(or|and|but)\b.*\bwhen\b");
    let goes_on = regex!(r"(?i)^\W*((it|this|that|see|so|e\.g|i\.e|for example)\b|x+\W*$)|^\W*x+ \w+s\b");
    let mut clauses = Vec::new();
    for (position, sentence) in sentences(text).into_iter().enumerate() {
        // Code is masked, so that its own punctuation cuts nothing.
        let masked =
            regex!(r"`[^`]*`|\w\([^()]*\)").replace_all(sentence, |code: &regex::Captures| "x".repeat(code[0].len()));
        for part in regex!(r"(^|[,;]\s|[()])(\s*[^,;()]+)").captures_iter(&masked) {
            let (mark, Some(clause)) = (part[1].trim(), part.get(2)) else { continue };
            let (words, own) = (clause.as_str(), &sentence[clause.range()]);
            let is_apart = words.split_whitespace().nth(2).is_some()
                && !matches!(mark, "," | ")")
                && !goes_on.is_match(words)
                && named_paths(own).is_empty();
            if (position > 0 || !mark.is_empty()) && (is_apart || has_condition.is_match(words)) {
                // What a case gives often follows its comma.
                let end = masked[clause.start()..].find([';', '(', ')']).map_or(masked.len(), |at| clause.start() + at);
                let whole = crate::one_line(sentence[clause.start()..end].trim_end_matches([' ', '.']), 140);
                clauses.push(whole);
            }
        }
    }
    clauses
}

#[cfg(test)]
mod tests {
    use super::Stated;

    #[test]
    fn names_errors_values_and_cases_are_found() {
        let stated = Stated::in_text(
            "`triple(n)` returns three times n, raises `ValueError` for a negative n, and returns 0 for `None`.",
        );
        assert_eq!(
            (stated.asked, stated.values),
            (vec!["triple".to_owned()], ["None", "ValueError", "0"].map(String::from).into())
        );
        assert_eq!(
            Stated::in_text("Add `triple`, `square` and `negate` to `calc.py`.").asked,
            ["triple", "square", "negate"]
        );
        assert_eq!(Stated::in_text("Add `triple` without changing the behaviour of `double`.").names, ["triple"]);
        assert_eq!(
            Stated::in_text("It gives the best student, or nothing if there are none.").cases,
            ["or nothing if there are none"]
        );
        assert_eq!(Stated::in_text("Use 422 instead of 400.").numbers, ["422"]);
    }

    #[test]
    fn a_case_is_found_by_its_place_and_not_by_its_words() {
        for (text, cases) in [
            ("`free(seat)` frees it. Unknown seat: no-op.", &["Unknown seat: no-op"][..]),
            ("`top(a, b)` picks the larger; ties go to `a`.", &["ties go to `a`"]),
            ("`cut(text)` splits (blank lines are skipped) and sorts.", &["blank lines are skipped"]),
            ("`mean(xs)` averages. An empty list gives `0`.", &["An empty list gives `0`"]),
            ("`mean(xs)` averages. An empty list gives `None`.", &[]),
            ("Add `pad(a; b)`. It pads text, left or right. Put it in `pad.py`. Thanks!", &[]),
        ] {
            assert_eq!(Stated::in_text(text).cases, cases, "{text}");
        }
    }
}
