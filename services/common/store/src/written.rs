//! The answer to a conditional write.

#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    Applied,
    /// The condition did not hold, and nothing changed.
    Conflict,
}

impl Written {
    pub(crate) fn applied_if(condition_held: bool) -> Self {
        if condition_held {
            Self::Applied
        } else {
            Self::Conflict
        }
    }

    pub fn is_applied(self) -> bool {
        self == Self::Applied
    }
}
