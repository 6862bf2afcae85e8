//! Shares the process's file descriptors out among its listeners, so that none can take them all.

/// The most connections of one listener. More wait in the kernel's queue.
const MAX_CONNECTIONS: u64 = 8192;

/// How many connections each listener may hold.
#[derive(Debug, PartialEq)]
pub struct ConnectionLimits {
    pub public: usize,
    pub admin: usize,
    pub grpc: usize,
    pub ops: usize,
}

impl ConnectionLimits {
    /// Raises the soft limit on open files as far as the hard one allows.
    pub fn claim() -> std::io::Result<Self> {
        const ENOUGH: u64 = 1 << 16;
        let open_files = rlimit::increase_nofile_limit(ENOUGH)?;
        let limits = Self::within(open_files);
        if limits.public < MAX_CONNECTIONS as usize {
            tracing::info!(
                open_files,
                ?limits,
                "the limit on open files lowers the limits on connections"
            );
        }
        Ok(limits)
    }

    fn within(open_files: u64) -> Self {
        // For files, and for connections to the store, Redis and peers.
        let reserved = (open_files / 4).clamp(64, 1024);
        let sixteenths = |share: u64| {
            (open_files.saturating_sub(reserved) / 16 * share).clamp(1, MAX_CONNECTIONS) as usize
        };
        Self {
            public: sixteenths(10),
            admin: sixteenths(3),
            grpc: sixteenths(2),
            ops: sixteenths(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_listeners_together_leave_descriptors_over() {
        for open_files in [128, 256, 1024, 4096, 65_536] {
            let ConnectionLimits {
                public,
                admin,
                grpc,
                ops,
            } = ConnectionLimits::within(open_files);
            assert!(
                ops > 0 && public + admin + grpc + ops + 64 <= open_files as usize,
                "{open_files}"
            );
        }
        assert_eq!(ConnectionLimits::within(65_536).public, 8192);
    }
}
