//! Who does something: a person, a workload, or the holder of a static token.

use serde::{Deserialize, Serialize};

/// Records hold it flattened, so that a token's is stored as its name alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    /// What is shown. Two people may have the same, and a person's may change.
    #[serde(rename = "actor")]
    pub name: String,
    /// The issuer and the subject. Empty for a static token.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    account: String,
}

impl Actor {
    pub fn of_token(name: &str) -> Self {
        Self {
            name: name.into(),
            account: String::new(),
        }
    }

    /// An issuer's URL has no `#`.
    pub fn of_account(issuer: &str, subject: &str, name: &str) -> Self {
        const MAX_NAME: usize = 100;
        let printable = name.trim().chars().filter(|letter| !letter.is_control());
        Self {
            name: printable.take(MAX_NAME).collect(),
            account: format!("{issuer}#{subject}"),
        }
    }

    /// The same for everything that one actor does, and for nothing that another does.
    pub fn id(&self) -> String {
        match self.account.as_str() {
            "" => format!("token:{}", self.name),
            account => account.into(),
        }
    }
}
