use rayon::prelude::*;

/// Below this many pieces of work, starting threads takes longer than the work.
const PARALLEL_FROM: usize = 8;

/// Results come in the order of `items`.
pub fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync + Send,
) -> Vec<R> {
    if items.len() < PARALLEL_FROM {
        items.iter().map(work).collect()
    } else {
        items.par_iter().map(work).collect()
    }
}
