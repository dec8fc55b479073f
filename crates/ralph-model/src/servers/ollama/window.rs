//! Chooses the window to ask Ollama for: the largest that the memory allows, with the whole
//! model on the GPU.

use super::card::ModelCard;
use super::running::{self, RunningModel};
use crate::http::Http;
use crate::profile::CONTEXT_SETTING;
use crate::{Failure, FailureClass, Memory};

/// The largest window that Ralph chooses by itself. `--context` may ask for more.
const MAX_WINDOW: usize = 131_072;
/// Halving the window stops here. A smaller window would hurt more than running partly on the CPU.
const MODEST_WINDOW: usize = 8192;
/// Ralph asks for at least this, even if the memory seems too small for it.
const MIN_WINDOW_BY_MEMORY: usize = 4096;
/// The window for a model that stays partly on the CPU however small its window is.
const WINDOW_PARTLY_ON_CPU: usize = 32_768;
/// Used if the model card does not give the size of the KV cache, as with MLX models. A dense model of 14B parameters
/// takes this much.
const ASSUMED_CACHE_BYTES_PER_TOKEN: u64 = 160 << 10;

/// The window that a model was loaded with.
pub(super) struct ChosenWindow {
    pub requested: usize,
    pub served: usize,
    /// What decided the window. It completes the sentence "The window comes from ...".
    pub source: &'static str,
    pub warnings: Vec<String>,
}

/// A window to try, and the limit that it comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
struct WindowLimit {
    tokens: usize,
    source: &'static str,
}

/// Finds the window for one model, by loading it and seeing what it takes.
pub(super) struct WindowSearch<'a> {
    http: &'a Http,
    id: &'a str,
    /// `usize::MAX` if the card does not give it.
    trained_window: usize,
    memory: Option<Memory>,
    /// The estimate of the largest window that fits in the memory, if the memory is known.
    fitting_window: Option<usize>,
}

impl<'a> WindowSearch<'a> {
    pub(super) fn new(
        http: &'a Http,
        id: &'a str,
        card: &ModelCard,
        weight_bytes: Option<u64>,
        memory: Option<Memory>,
    ) -> Self {
        let per_token = card
            .cache_bytes_per_token
            .unwrap_or(ASSUMED_CACHE_BYTES_PER_TOKEN);
        let fitting_window = match (memory, weight_bytes) {
            (Some(memory), Some(weights)) => Some(memory.largest_window(weights, per_token)),
            _ => None,
        };
        Self {
            http,
            id,
            trained_window: card.trained_window.unwrap_or(usize::MAX),
            memory,
            fitting_window,
        }
    }

    /// Loads the model with the user's `context`, or else with the best window that Ralph finds.
    pub(super) async fn load(&self, context: Option<usize>) -> Result<ChosenWindow, Failure> {
        let Some(context) = context else {
            return self.load_largest().await;
        };
        if context > self.trained_window {
            // The handshake refuses this window anyway, and loading it could exhaust the memory.
            return Ok(ChosenWindow {
                requested: context,
                served: self.trained_window,
                source: CONTEXT_SETTING,
                warnings: Vec::new(),
            });
        }
        let running = running::load(self.http, self.id, context).await?;
        Ok(self.accept(context, CONTEXT_SETTING, &running))
    }

    async fn load_largest(&self) -> Result<ChosenWindow, Failure> {
        if self.fitting_window.is_none() {
            // If the memory is not known, the only sign of too large a window is that the model spills off the GPU. So
            // a larger window is tried only for a model that is wholly on a GPU.
            let window = MODEST_WINDOW.min(self.trained_window);
            let running = running::load(self.http, self.id, window).await?;
            if running.bytes_on_gpu == 0 || running.is_partly_on_gpu() {
                let source = "Ralph, since the server's memory is not known";
                return Ok(self.accept(window, source, &running));
            }
        }
        let limit = lowest_limit(self.trained_window, self.fitting_window);
        self.halve_until_it_fits(limit).await
    }

    async fn halve_until_it_fits(&self, limit: WindowLimit) -> Result<ChosenWindow, Failure> {
        let mut window = limit.tokens;
        let mut source = limit.source;
        while window > MODEST_WINDOW {
            source = match running::load(self.http, self.id, window).await {
                Ok(running) if running.is_partly_on_gpu() => "the room on the GPU",
                Ok(running) if self.would_swap(&running) => "the memory",
                Ok(running) => return Ok(self.accept(window, source, &running)),
                Err(failure) if may_lack_memory(&failure) => "the memory",
                Err(failure) => return Err(failure),
            };
            window = halve(window);
        }

        let mut running = running::load(self.http, self.id, window).await?;
        if running.is_partly_on_gpu() {
            // The model is slow with any window, so it may as well have a useful one.
            window = limit.tokens.min(WINDOW_PARTLY_ON_CPU);
            source = "Ralph, since the model does not fit on the GPU with any window";
            running = running::load(self.http, self.id, window).await?;
        }
        Ok(self.accept(window, source, &running))
    }

    /// Settles on the window that is loaded, and warns of what it costs.
    fn accept(
        &self,
        requested: usize,
        source: &'static str,
        running: &RunningModel,
    ) -> ChosenWindow {
        let id = self.id;
        let mut warnings = Vec::new();
        if let Some(fitting) = self.fitting_window
            && fitting < requested
        {
            warnings.push(format!(
                "{id} with a window of {requested} may make this machine swap; \
                 its memory has room for {fitting}"
            ));
        } else if self.would_swap(running) {
            let gigabytes = running.bytes / 1_000_000_000;
            warnings.push(format!(
                "{id} takes {gigabytes} GB with this window; \
                 a smaller --context would keep this machine from swapping"
            ));
        }
        if running.is_partly_on_gpu() {
            let percent = running.bytes_on_gpu * 100 / running.bytes;
            warnings.push(format!(
                "only {percent}% of {id} is on the GPU with a window of {requested}, \
                 which makes it slower"
            ));
        }
        ChosenWindow {
            requested,
            served: running.window,
            source,
            warnings,
        }
    }

    /// Uses the memory that the model really took, since the estimate covers only the usual kinds of KV cache.
    fn would_swap(&self, running: &RunningModel) -> bool {
        self.memory
            .is_some_and(|memory| !memory.fits(running.bytes))
    }
}

/// The lowest of three limits: the model's training, Ralph's own limit, and the memory.
fn lowest_limit(trained_window: usize, fitting_window: Option<usize>) -> WindowLimit {
    let by_memory = fitting_window
        .unwrap_or(MAX_WINDOW)
        .max(MIN_WINDOW_BY_MEMORY);
    let tokens = trained_window.min(MAX_WINDOW).min(by_memory);
    let source = if tokens == trained_window {
        "the model's training"
    } else if tokens == MAX_WINDOW {
        "Ralph's own limit"
    } else {
        "the memory"
    };
    WindowLimit { tokens, source }
}

/// Half of `window`, rounded down to a multiple of 1024.
fn halve(window: usize) -> usize {
    (window / 2 / 1024 * 1024).max(MODEST_WINDOW)
}

/// A runner that cannot allocate its cache often dies without saying why.
fn may_lack_memory(failure: &Failure) -> bool {
    matches!(
        failure.class,
        FailureClass::OutOfMemory | FailureClass::RunnerCrash | FailureClass::ServerFault
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_window_is_the_lowest_limit() {
        // The trained window, the window that fits, and the limit with its source.
        let table = [
            (32_768, Some(65_536), 32_768, "the model's training"),
            (131_072, None, 131_072, "the model's training"),
            (262_144, None, 131_072, "Ralph's own limit"),
            (262_144, Some(200_000), 131_072, "Ralph's own limit"),
            (262_144, Some(20_480), 20_480, "the memory"),
            (262_144, Some(0), 4096, "the memory"),
        ];
        for (trained, fitting, tokens, source) in table {
            assert_eq!(
                lowest_limit(trained, fitting),
                WindowLimit { tokens, source }
            );
        }
    }

    #[test]
    fn halving_rounds_down_and_stops_at_a_modest_window() {
        for (window, expected) in [(131_072, 65_536), (27_648, 13_312), (13_312, 8192)] {
            assert_eq!(halve(window), expected, "{window}");
        }
    }
}
