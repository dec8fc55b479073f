//! The settings that give tests what they need, read from their text: `env`, `services`, `pass_env` and `host_ports`.

use std::collections::{BTreeMap, BTreeSet};

use ralph_core::{Service, variable_fault};

const MOST_PORTS: usize = 32;

pub(crate) fn variables(text: &str) -> Result<BTreeMap<String, String>, String> {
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
        variable_fault(&name, &value).map_or(Ok(()), Err)?;
        variables.insert(name, value);
    }
    Ok(variables)
}

pub(crate) fn services(text: &str) -> Result<Vec<Service>, String> {
    let form = "Write it as in services = [{ run = \"redis-server --port 6379\", port = 6379 }]";
    let services: Vec<Service> = text
        .parse::<toml::Value>()
        .and_then(toml::Value::try_into)
        .map_err(|error| format!("{}. {form}", error.message().trim()))?;
    if services.iter().any(|service| service.run.trim().is_empty()) {
        return Err(format!("a service has no command. {form}"));
    }
    check_ports(services.iter().map(|service| service.port))?;
    Ok(services)
}

pub(crate) fn names(list: &str) -> Result<Vec<String>, String> {
    let name = |name: &str| variable_fault(name, "").map_or(Ok(name.to_owned()), Err);
    items(list).map(name).collect()
}

pub(crate) fn ports(list: &str) -> Result<Vec<u16>, String> {
    let port = |text: &str| text.parse().map_err(|_| format!("`{text}` is no port"));
    let ports: Vec<u16> = items(list).map(port).collect::<Result<_, _>>()?;
    check_ports(ports.iter().copied())?;
    Ok(ports)
}

/// Each may stand only once.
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
    if seen.len() > MOST_PORTS {
        return Err(format!("it has more than {MOST_PORTS} ports"));
    }
    Ok(())
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_or_a_switch_is_a_variables_text() {
        let read = variables("{ A = 1, b = true, C = '$D' }").unwrap();
        assert_eq!(Vec::from_iter(read.values()), ["1", "$D", "true"]);
    }

    #[test]
    fn each_mistake_is_named() {
        let table = [
            (variables("MODE=test").err(), "must be a table"),
            (variables("{ 'A B' = '1' }").err(), "no name"),
            (variables("{ A = [1] }").err(), "one string"),
            (services("[{ run = 'a' }]").err(), "missing field `port`"),
            (
                services("[{ run = 'a', port = 1, image = 'b' }]").err(),
                "`image`",
            ),
            (
                services("[{ run = 'a', port = 1 }, { run = 'b', port = 1 }]").err(),
                "twice",
            ),
            (names("A,B=1").err(), "no name"),
            (ports("80,70000").err(), "`70000` is no port"),
        ];
        for (fault, words) in table {
            assert!(
                fault.as_ref().is_some_and(|fault| fault.contains(words)),
                "{fault:?}"
            );
        }
    }
}
