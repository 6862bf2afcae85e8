//! Work on many articles, a few at a time.

use futures_util::{Stream, StreamExt, TryStreamExt, stream};

/// Enough to share each sync of the journal and to use the renderer's cores, and still leave editors some of both.
const AT_ONCE: usize = 8;

/// The results, in the order of the work.
pub fn in_order<F: Future>(work: Vec<F>) -> impl Stream<Item = F::Output> {
    stream::iter(work).buffered(AT_ONCE)
}

/// The same, up to the first failure.
pub async fn all<T, E>(work: Vec<impl Future<Output = Result<T, E>>>) -> Result<Vec<T>, E> {
    in_order(work).try_collect().await
}
