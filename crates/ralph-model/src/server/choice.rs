//! Chooses a model for a user who names none.

use super::Server;
use crate::{Failure, FailureClass, ListedModel};

/// A model is not chosen if the memory leaves it a smaller window than this.
const MIN_FITTING_WINDOW: usize = 2048;

impl Server {
    /// The name of the best installed model for writing code. A model that the user has loaded
    /// comes first. Otherwise it is the model with the highest score that fits in memory.
    pub async fn choose_model(&self) -> Result<String, Failure> {
        if let Some(name) = self.protocol.preloaded_model(&self.http).await {
            return Ok(name);
        }
        let listed = self.list_models().await?;
        if listed.is_empty() {
            return Err(self.no_model());
        }
        let mut usable = Vec::new();
        for model in listed {
            if self.is_usable(&model).await {
                usable.push(model);
            }
        }
        match best_model(&usable) {
            Some(model) => Ok(model.name.clone()),
            None => Err(self.no_usable_model()),
        }
    }

    async fn is_usable(&self, model: &ListedModel) -> bool {
        if model.is_cloud || model.name.contains("embed") {
            return false;
        }
        if !self.protocol.generates_text(&self.http, &model.name).await {
            return false;
        }
        let window = self.window_that_fits(model).await;
        window.is_none_or(|window| window >= MIN_FITTING_WINDOW)
    }

    pub(super) fn no_model(&self) -> Failure {
        let detail = self.memory.map(|memory| {
            let name = memory.recommendation().name;
            format!("`ralph model pull {name}` gets one that suits this machine")
        });
        Failure::new(FailureClass::NoModel, detail.unwrap_or_default())
    }

    fn no_usable_model(&self) -> Failure {
        let mut detail = "none is installed that fits in memory".to_owned();
        if let Some(memory) = self.memory {
            let name = memory.recommendation().name;
            detail += &format!("; for this machine, `ralph model pull {name}`");
        }
        Failure::new(FailureClass::UnknownModel, detail)
    }
}

/// Of models with the same score, the first in the server's list wins.
fn best_model(models: &[ListedModel]) -> Option<&ListedModel> {
    // `max_by_key` returns the last of equal items, hence the `rev`.
    models.iter().rev().max_by_key(|model| score(model))
}

/// A model's size. A model that is made for code counts double.
fn score(model: &ListedModel) -> u64 {
    let name = model.name.to_lowercase();
    let bytes = model.bytes.unwrap_or(0);
    if name.contains("code") || name.contains("devstral") {
        bytes.saturating_mul(2)
    } else {
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(name: &str, bytes: u64) -> ListedModel {
        ListedModel {
            bytes: Some(bytes),
            ..ListedModel::named(name)
        }
    }

    #[test]
    fn the_largest_model_is_best_and_a_coder_counts_double() {
        let table = [
            ([model("small", 3), model("large", 8)], "large"),
            ([model("large", 8), model("Coder", 5)], "Coder"),
            ([model("devstral", 5), model("large", 8)], "devstral"),
            ([model("coder", 3), model("large", 8)], "large"),
            ([model("first", 8), model("second", 8)], "first"),
        ];
        for (models, expected) in table {
            assert_eq!(best_model(&models).unwrap().name, expected);
        }
    }
}
