//! What fits in this machine's memory.

const GIB: u64 = 1 << 30;
/// The server's working buffers, beyond weights and cache.
const WORKING_BYTES: u64 = GIB / 2;

/// Models that code well for their size, largest first.
const CATALOGUE: [Recommendation; 4] = [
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Recommendation {
    pub name: &'static str,
    pub bytes: u64,
}

/// A machine's total memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memory {
    pub bytes: u64,
}

impl Memory {
    pub fn of_this_machine() -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        Self {
            bytes: system
                .cgroup_limits()
                .map_or(system.total_memory(), |limits| limits.total_memory),
        }
    }

    /// A quarter, and at least 4 GiB, stays with the system, the editor and the tests.
    fn for_the_model(self) -> u64 {
        let spare = self.bytes.saturating_sub((self.bytes / 4).max(4 * GIB));
        // Up to 32 GiB, Metal lets a program have only two thirds.
        let usable = if cfg!(target_os = "macos") && self.bytes <= 32 * GIB {
            spare.min(self.bytes / 3 * 2)
        } else {
            spare
        };
        usable.saturating_sub(WORKING_BYTES)
    }

    /// Whether a loaded model of this size, with its buffers, leaves the rest that room.
    pub(crate) fn holds(self, bytes: u64) -> bool {
        bytes <= self.for_the_model() + WORKING_BYTES
    }

    /// The largest window, in whole thousands (1024) of tokens, whose cache fits beside the weights.
    pub(crate) fn window(self, weights: u64, cache_bytes_per_token: u64) -> usize {
        let tokens = self.for_the_model().saturating_sub(weights) / cache_bytes_per_token.max(1);
        usize::try_from(tokens / 1024 * 1024).unwrap_or(usize::MAX)
    }

    /// The largest listed model that leaves 2 GiB for its window.
    pub fn recommendation(self) -> Recommendation {
        CATALOGUE
            .into_iter()
            .find(|model| model.bytes + 2 * GIB <= self.for_the_model())
            .unwrap_or(CATALOGUE[3])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_and_cache_leave_room_for_the_system() {
        let laptop = Memory { bytes: 32 * GIB };
        assert_eq!(
            laptop.window(17 * GIB, 256 * 1024),
            if cfg!(target_os = "macos") {
                15_360
            } else {
                26_624
            }
        );
        assert_eq!(laptop.window(30 * GIB, 256 * 1024), 0);
        assert_eq!(laptop.recommendation().name, "qwen3-coder:30b");
        assert_eq!(
            Memory { bytes: 16 * GIB }.recommendation().name,
            "qwen2.5-coder:14b"
        );
    }
}
