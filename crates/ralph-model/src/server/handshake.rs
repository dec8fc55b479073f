//! The handshake: loads a model, and checks its window before any prompt is sent.

use super::{Server, refuse_cloud_name, retry_while_loading};
use crate::profile::{CONTEXT_SETTING, MIN_WINDOW};
use crate::protocol::LoadOptions;
use crate::{Failure, FailureClass, Model, Profile};

impl Server {
    /// Loads the model `name`. `context` is the window that the user asks for, if any.
    pub async fn load_model(&self, name: &str, context: Option<usize>) -> Result<Model, Failure> {
        refuse_cloud_name(name)?;
        let options = LoadOptions {
            context,
            memory: self.memory,
        };
        let result =
            retry_while_loading(async || self.protocol.load(&self.http, name, options).await).await;
        let mut loaded = match result {
            Ok(loaded) => loaded,
            Err(failure) if failure.class == FailureClass::UnknownModel => {
                let names = self.local_model_names().await?;
                if names.is_empty() {
                    return Err(self.no_model());
                }
                let detail = format!("{name} (it has {})", names.join(", "));
                return Err(Failure::new(FailureClass::UnknownModel, detail));
            }
            Err(failure) => return Err(failure),
        };
        if context.is_some() {
            loaded.profile.window_source = CONTEXT_SETTING;
        }
        let window = usable_window(&loaded.profile, context)?;
        Ok(Model::new(self.http.clone(), self.protocol, loaded, window))
    }

    /// The models that the user could name instead.
    async fn local_model_names(&self) -> Result<Vec<String>, Failure> {
        let mut names = Vec::new();
        for model in self.list_models().await? {
            if !model.is_cloud {
                names.push(model.name);
            }
        }
        Ok(names)
    }
}

/// The window that Ralph will fill: the user's `context`, or else all that the server gives.
fn usable_window(profile: &Profile, context: Option<usize>) -> Result<usize, Failure> {
    let served = profile.served_window;
    let window = context.unwrap_or(served);
    if window > served {
        let id = &profile.id;
        let detail =
            format!("--context is {window} tokens, but the server gives {id} only {served}");
        return Err(Failure::new(FailureClass::Mismatch, detail));
    }
    if window < MIN_WINDOW {
        let detail = format!("it is {window} tokens, and Ralph needs at least {MIN_WINDOW}");
        return Err(Failure::new(FailureClass::Mismatch, detail));
    }
    Ok(window)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Thinking;
    use crate::protocol::LoadedModel;

    #[test]
    fn the_window_lies_between_ralphs_minimum_and_what_is_served() {
        // The served window, `--context`, and the window that is used.
        let table = [
            (8192, None, Ok(8192)),
            (8192, Some(4096), Ok(4096)),
            (8192, Some(8193), Err(FailureClass::Mismatch)),
            (8192, Some(1023), Err(FailureClass::Mismatch)),
            (512, None, Err(FailureClass::Mismatch)),
        ];
        let mut profile = LoadedModel::example(Thinking::Never).profile;
        for (served, context, expected) in table {
            profile.served_window = served;
            let window = usable_window(&profile, context).map_err(|failure| failure.class);
            assert_eq!(window, expected, "{served}, {context:?}");
        }
    }
}
