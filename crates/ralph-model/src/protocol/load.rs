//! Loads a model on a server that chooses the window itself, as all but Ollama do.

use super::{LoadedModel, Protocol};
use crate::http::Http;
use crate::{Failure, FailureClass, ListedModel, Profile};

/// Finds `name` in the server's list, and asks how that model is served. `fallback_window` is
/// assumed if the server reports no window.
pub(crate) async fn load_listed_model(
    protocol: &(impl Protocol + ?Sized),
    http: &Http,
    name: &str,
    fallback_window: Option<usize>,
) -> Result<LoadedModel, Failure> {
    let mut warnings = Vec::new();

    let models = protocol.list_models(http).await?;
    let listed = models.into_iter().find(|model| is_named(&model.name, name));
    let model = match listed {
        Some(model) => model,
        None if protocol.has_aliases() => {
            let server = protocol.kind().name();
            warnings.push(format!(
                "{server} does not list {name}, so Ralph assumes that it is an alias"
            ));
            ListedModel::named(name)
        }
        None => return Err(Failure::new(FailureClass::UnknownModel, name)),
    };

    let properties = protocol.properties(http, &model.name).await?;
    let Some(window) = properties.window.or(fallback_window) else {
        return Err(Failure::new(
            FailureClass::Mismatch,
            "the server does not report its size, so give it with --context",
        ));
    };
    if properties.window.is_none() {
        warnings.push(format!(
            "the server does not report its window, so Ralph assumes {window} tokens; \
             --context changes that"
        ));
    }
    warnings.extend(properties.warning);

    Ok(LoadedModel {
        profile: Profile {
            id: model.name,
            parameters: model.parameters,
            slots: properties.slots,
            served_window: window,
            window_source: "the server",
            thinking: properties.thinking,
            refuses_overflow: properties.refuses_overflow,
            warnings,
        },
        requested_window: window,
        calls_tools: properties.calls_tools,
        sees_pictures: properties.sees_pictures,
        thinks_by_level: properties.thinks_by_level,
        sampling: properties.sampling,
    })
}

/// An id may be the path of a file. The user may then give just the file's name.
fn is_named(id: &str, name: &str) -> bool {
    let file = id.rsplit('/').next().unwrap_or(id);
    id == name || file == name || file.strip_suffix(".gguf") == Some(name)
}

#[cfg(test)]
mod tests {
    use super::is_named;

    #[test]
    fn a_model_is_found_by_its_id_or_by_its_file() {
        let table = [
            ("/models/coder.gguf", true),
            ("coder.gguf", true),
            ("coder", true),
            ("code", false),
            ("models", false),
        ];
        for (name, expected) in table {
            assert_eq!(is_named("/models/coder.gguf", name), expected, "{name}");
        }
    }
}
