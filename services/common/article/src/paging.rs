//! Keyset paging, the same for every list: fetch one item more than the page holds.

const DEFAULT_SIZE: usize = 50;
const MAX_SIZE: usize = 200;

#[derive(Clone, Copy, Debug)]
pub struct PageSize(usize);

impl PageSize {
    /// 0 asks for the default. More than the maximum gets the maximum.
    pub fn new(requested: u32) -> Self {
        Self(if requested == 0 {
            DEFAULT_SIZE
        } else {
            MAX_SIZE.min(requested as usize)
        })
    }

    pub fn get(self) -> usize {
        self.0
    }

    pub fn to_fetch(self) -> usize {
        self.0 + 1
    }

    /// The page, and the token for the next one. The token is empty on the last page.
    pub fn cut<T>(self, mut fetched: Vec<T>, token: impl Fn(&T) -> String) -> (Vec<T>, String) {
        let more = fetched.len() > self.0;
        fetched.truncate(self.0);
        let next = fetched
            .last()
            .filter(|_| more)
            .map(token)
            .unwrap_or_default();
        (fetched, next)
    }
}
