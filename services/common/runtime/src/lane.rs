//! Kinds of work. Each has capacity of its own at every hop, so that a flood of one takes nothing from another.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Whatever needs a token.
    Editors,
    /// Apart from the editors' lane, because a publish waits for its render while it holds a place there.
    Renders,
    /// Pages that are not cached, and whatever else anyone may ask for.
    Public,
    Searches,
    /// Health checks and reflection.
    Health,
}

impl Lane {
    pub const ALL: [Self; 5] = [
        Self::Editors,
        Self::Renders,
        Self::Public,
        Self::Searches,
        Self::Health,
    ];

    /// `path` is `/package.Service/Method`.
    pub fn of_rpc(path: &str) -> Self {
        match path
            .strip_prefix("/diptych.v1.")
            .and_then(|rest| rest.split_once('/'))
        {
            Some(("ReaderService", "Search")) => Self::Searches,
            Some(("ReaderService", _)) => Self::Public,
            Some(("RendererService", _)) => Self::Renders,
            Some(_) => Self::Editors,
            None => Self::Health,
        }
    }
}

/// One value for each lane.
pub struct PerLane<T>([T; Lane::ALL.len()]);

impl<T> PerLane<T> {
    pub fn new(make: impl FnMut(Lane) -> T) -> Self {
        Self(Lane::ALL.map(make))
    }

    pub fn get(&self, lane: Lane) -> &T {
        &self.0[lane as usize]
    }
}
