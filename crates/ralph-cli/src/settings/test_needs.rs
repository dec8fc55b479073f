//! Parsers for the settings that give tests what they need: `env`, `services`, `pass_env` and `host_ports`.

use std::collections::{BTreeMap, BTreeSet};

use ralph_core::{Service, why_variable_is_invalid};

const MAX_PORTS: usize = 32;

pub(super) fn parse_variables(text: &str) -> Result<BTreeMap<String, String>, String> {
    let Ok(toml::Value::Table(table)) = text.parse() else {
        return Err("it must be a table, as in env = { MODE = \"test\" }".to_owned());
    };
    let mut variables = BTreeMap::new();
    for (name, value) in table {
        let value = match value {
            toml::Value::String(text) => text,
            toml::Value::Array(_) | toml::Value::Table(_) => {
                return Err(format!("the value of {name} must be one string"));
            }
            other => other.to_string(),
        };
        if let Some(fault) = why_variable_is_invalid(&name, &value) {
            return Err(fault);
        }
        variables.insert(name, value);
    }
    Ok(variables)
}

pub(super) fn parse_services(text: &str) -> Result<Vec<Service>, String> {
    let hint = "Write it as in services = [{ run = \"redis-server --port 6379\", port = 6379 }]";
    let services: Vec<Service> = text
        .parse::<toml::Value>()
        .and_then(toml::Value::try_into)
        .map_err(|error| format!("{}. {hint}", error.message().trim()))?;
    if services.iter().any(|service| service.run.trim().is_empty()) {
        return Err(format!("a service has no command. {hint}"));
    }
    check_ports(services.iter().map(|service| service.port))?;
    Ok(services)
}

pub(super) fn parse_variable_names(list: &str) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    for name in split_list(list) {
        if let Some(fault) = why_variable_is_invalid(name, "") {
            return Err(fault);
        }
        names.push(name.to_owned());
    }
    Ok(names)
}

pub(super) fn parse_ports(list: &str) -> Result<Vec<u16>, String> {
    let mut ports = Vec::new();
    for text in split_list(list) {
        let port = text
            .parse()
            .map_err(|_| format!("`{text}` is not a port number"))?;
        ports.push(port);
    }
    check_ports(ports.iter().copied())?;
    Ok(ports)
}

fn check_ports(ports: impl Iterator<Item = u16>) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    for port in ports {
        if port == 0 {
            return Err("a port must be from 1 to 65535".to_owned());
        }
        if !seen.insert(port) {
            return Err(format!("port {port} is listed twice"));
        }
    }
    if seen.len() > MAX_PORTS {
        return Err(format!("it has more than {MAX_PORTS} ports"));
    }
    Ok(())
}

fn split_list(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_or_a_boolean_becomes_the_text_of_a_variable() {
        let read = parse_variables("{ A = 1, b = true, C = '$D' }").unwrap();
        assert_eq!(Vec::from_iter(read.values()), ["1", "$D", "true"]);
    }

    #[test]
    fn each_mistake_is_named() {
        let table = [
            (parse_variables("MODE=test").err(), "must be a table"),
            (parse_variables("{ 'A B' = '1' }").err(), "no name"),
            (parse_variables("{ A = [1] }").err(), "one string"),
            (
                parse_services("[{ run = 'a' }]").err(),
                "missing field `port`",
            ),
            (
                parse_services("[{ run = 'a', port = 1, image = 'b' }]").err(),
                "`image`",
            ),
            (
                parse_services("[{ run = 'a', port = 1 }, { run = 'b', port = 1 }]").err(),
                "twice",
            ),
            (parse_variable_names("A,B=1").err(), "no name"),
            (
                parse_ports("80,70000").err(),
                "`70000` is not a port number",
            ),
            (parse_ports("0").err(), "from 1 to 65535"),
            (
                parse_services("[{ run = ' ', port = 1 }]").err(),
                "has no command",
            ),
        ];
        for (fault, words) in table {
            assert!(
                fault.as_ref().is_some_and(|fault| fault.contains(words)),
                "{fault:?}"
            );
        }
    }
}
