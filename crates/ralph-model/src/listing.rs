//! An entry in a server's list of models.

/// A model as the server lists it. The model need not be loaded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedModel {
    pub name: String,
    /// The size of the weights, if the server reports it.
    pub bytes: Option<u64>,
    /// The number of parameters, if the server reports it.
    pub(crate) parameters: Option<usize>,
    /// Whether the server would forward prompts to a hosted service.
    pub is_cloud: bool,
}

impl ListedModel {
    /// An entry of which only the name is known.
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            bytes: None,
            parameters: None,
            is_cloud: is_cloud_name(name),
        }
    }
}

/// Ollama sends a prompt to its cloud if the model's tag is `cloud`, or ends in `-cloud`.
pub(crate) fn is_cloud_name(name: &str) -> bool {
    match name.to_lowercase().rsplit_once(':') {
        Some((_, tag)) => tag == "cloud" || tag.ends_with("-cloud"),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::is_cloud_name;

    #[test]
    fn only_the_tag_makes_a_cloud_name() {
        let table = [
            ("glm:cloud", true),
            ("gpt-oss:120b-CLOUD", true),
            ("word-cloud", false),
            ("cloud:7b", false),
            ("coder:cloudy", false),
        ];
        for (name, expected) in table {
            assert_eq!(is_cloud_name(name), expected, "{name}");
        }
    }
}
