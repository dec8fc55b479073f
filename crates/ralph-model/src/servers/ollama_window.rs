//! The window that Ollama is asked for: the largest that memory allows, with the whole model on its GPU.

use super::ollama::{Running, load};
use super::ollama_card::Card;
use crate::{Class, Failure, Memory, Server};

/// `--context` may ask for more.
const LARGEST: usize = 131_072;
/// A model that only fits with less than this does better with more, and partly off its GPU.
const MODEST: usize = 8192;
const SMALLEST: usize = 4096;
/// For a model that is partly off its GPU with any window.
const OFF_THE_GPU: usize = 32_768;
/// For each token, where the card does not tell: MLX models list no heads. A dense 14B model takes this.
const USUAL_CACHE_BYTES: u64 = 160 << 10;

pub(super) struct Window {
    pub requested: usize,
    pub served: usize,
    pub source: &'static str,
    pub warnings: Vec<String>,
}

impl Running {
    fn is_partly_off_its_gpu(&self) -> bool {
        (1..self.bytes).contains(&self.bytes_on_gpu)
    }

    /// An estimate knows only the usual kinds of cache. The server knows what it really took.
    fn makes_swap(&self, memory: Option<Memory>) -> bool {
        memory.is_some_and(|memory| !memory.holds(self.bytes))
    }
}

/// Leaves the model loaded, with `context` if that is given.
pub(super) async fn load_best(
    server: &Server,
    id: &str,
    card: &Card,
    weights: Option<u64>,
    context: Option<usize>,
) -> Result<Window, Failure> {
    let trained = card.trained_window.unwrap_or(usize::MAX);
    // A window above the trained one is refused anyway, and loading it could exhaust the memory.
    if let Some(requested) = context.filter(|context| *context > trained) {
        return Ok(Window {
            requested,
            served: trained,
            source: "",
            warnings: Vec::new(),
        });
    }
    let cache = card.cache_bytes_per_token.unwrap_or(USUAL_CACHE_BYTES);
    let fitting = server
        .memory
        .zip(weights)
        .map(|(memory, weights)| memory.window(weights, cache));
    let (requested, source, running) = match context {
        Some(context) => (context, "", load(&server.http, id, context).await?),
        None => choose(server, id, trained, fitting).await?,
    };
    let mut warnings = Vec::new();
    if let Some(fitting) = fitting.filter(|fitting| *fitting < requested) {
        warnings.push(format!(
            "{id} with a window of {requested} may make this machine swap; its memory has room for {fitting}"
        ));
    } else if running.makes_swap(server.memory) {
        warnings.push(format!(
            "{id} takes {} GB with this window; a smaller --context would keep this machine from swapping",
            running.bytes / 1_000_000_000
        ));
    }
    if running.is_partly_off_its_gpu() {
        warnings.push(format!(
            "only {}% of {id} is on the GPU with a window of {requested}, which makes it slower",
            running.bytes_on_gpu * 100 / running.bytes
        ));
    }
    Ok(Window {
        requested,
        served: running.window,
        source,
        warnings,
    })
}

/// Begins with the largest window that may fit, and halves it while it does not. Gives what decided it too.
async fn choose(
    server: &Server,
    id: &str,
    trained: usize,
    fitting: Option<usize>,
) -> Result<(usize, &'static str, Running), Failure> {
    if fitting.is_none() {
        // Only a GPU shows when a window is too large for a machine whose memory is not known.
        let window = MODEST.min(trained);
        let running = load(&server.http, id, window).await?;
        if running.bytes_on_gpu == 0 || running.is_partly_off_its_gpu() {
            let source = "Ralph, since the server's memory is not known";
            return Ok((window, source, running));
        }
    }
    let limits = [
        (trained, "the model's training"),
        (LARGEST, "Ralph's own limit"),
        (fitting.unwrap_or(LARGEST).max(SMALLEST), "the memory"),
    ];
    let first = limits.into_iter().min_by_key(|(window, _)| *window);
    let (largest, mut source) = first.unwrap_or(limits[0]);
    let mut window = largest;
    loop {
        let is_last = window <= MODEST;
        source = match load(&server.http, id, window).await {
            Ok(running) if running.is_partly_off_its_gpu() && is_last => {
                let window = largest.min(OFF_THE_GPU);
                let source = "Ralph, since the GPU holds no window whole";
                return Ok((window, source, load(&server.http, id, window).await?));
            }
            Ok(running) if running.is_partly_off_its_gpu() => "the room on the GPU",
            Ok(running) if running.makes_swap(server.memory) && !is_last => "the memory",
            Ok(running) => return Ok((window, source, running)),
            // A runner that cannot have its cache often dies without saying why.
            Err(failure) if !is_last && may_lack_memory(&failure) => "the memory",
            Err(failure) => return Err(failure),
        };
        window = (window / 2 / 1024 * 1024).max(MODEST);
    }
}

fn may_lack_memory(failure: &Failure) -> bool {
    matches!(
        failure.class,
        Class::OutOfMemory | Class::RunnerCrash | Class::ServerFault
    )
}
