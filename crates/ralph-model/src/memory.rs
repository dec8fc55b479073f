//! Which models and windows fit in this machine's memory.

const GIB: u64 = 1 << 30;
/// The server's working buffers, beyond the weights and the KV cache.
const BUFFER_BYTES: u64 = GIB / 2;
/// The size of KV cache that a recommended model must leave room for.
const RECOMMENDED_CACHE_BYTES: u64 = 2 * GIB;

/// Models that code well for their size, largest first.
const RECOMMENDATIONS: [Recommendation; 4] = [
    Recommendation {
        name: "qwen3-coder:30b",
        bytes: 19_000_000_000,
    },
    Recommendation {
        name: "qwen2.5-coder:14b",
        bytes: 9_000_000_000,
    },
    Recommendation {
        name: "qwen2.5-coder:7b",
        bytes: 4_700_000_000,
    },
    Recommendation {
        name: "qwen2.5-coder:3b",
        bytes: 1_900_000_000,
    },
];

/// A model of Ollama's library that the user is advised to download.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recommendation {
    pub name: &'static str,
    /// The size of the weights.
    pub bytes: u64,
}

/// A machine's total memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memory {
    pub bytes: u64,
}

impl Memory {
    /// In a container, this is the container's limit.
    pub fn of_this_machine() -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let bytes = match system.cgroup_limits() {
            Some(limits) => limits.total_memory,
            None => system.total_memory(),
        };
        Self { bytes }
    }

    /// The largest recommended model that fits, or else the smallest.
    pub fn recommendation(self) -> Recommendation {
        let [.., smallest] = RECOMMENDATIONS;
        RECOMMENDATIONS
            .into_iter()
            .find(|model| model.bytes + RECOMMENDED_CACHE_BYTES <= self.room_for_model())
            .unwrap_or(smallest)
    }

    /// Whether a loaded model fits. `bytes` is all that it takes, with its buffers.
    pub(crate) fn fits(self, bytes: u64) -> bool {
        bytes <= self.room_for_model() + BUFFER_BYTES
    }

    /// The largest window whose cache fits beside the weights. It is a multiple of 1024 tokens.
    pub(crate) fn largest_window(self, weight_bytes: u64, cache_bytes_per_token: u64) -> usize {
        let room_for_cache = self.room_for_model().saturating_sub(weight_bytes);
        let tokens = room_for_cache / cache_bytes_per_token.max(1);
        usize::try_from(tokens / 1024 * 1024).unwrap_or(usize::MAX)
    }

    /// The bytes that the weights and the cache may take together.
    fn room_for_model(self) -> u64 {
        // The system, the editor and the tests need memory too.
        let reserved = (self.bytes / 4).max(4 * GIB);
        let mut usable = self.bytes.saturating_sub(reserved);
        // On a Mac with up to 32 GiB, Metal gives a program only two thirds of the memory.
        if cfg!(target_os = "macos") && self.bytes <= 32 * GIB {
            usable = usable.min(self.bytes / 3 * 2);
        }
        usable.saturating_sub(BUFFER_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(gib: u64) -> Memory {
        Memory { bytes: gib * GIB }
    }

    #[test]
    fn weights_and_cache_leave_room_for_the_system() {
        let on_32_gib = if cfg!(target_os = "macos") {
            15_360
        } else {
            26_624
        };
        // GiB of memory, GiB of weights, and the window.
        let table = [(32, 17, on_32_gib), (32, 30, 0), (64, 17, 124_928)];
        for (total, weights, expected) in table {
            let window = memory(total).largest_window(weights * GIB, 256 * 1024);
            assert_eq!(window, expected, "{weights} GiB in {total} GiB");
        }
    }

    #[test]
    fn the_largest_model_that_fits_is_recommended() {
        let table = [
            (32, "qwen3-coder:30b"),
            (24, "qwen2.5-coder:14b"),
            (12, "qwen2.5-coder:7b"),
            (2, "qwen2.5-coder:3b"),
        ];
        for (gib, expected) in table {
            assert_eq!(memory(gib).recommendation().name, expected, "{gib} GiB");
        }
    }
}
