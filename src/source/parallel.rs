use std::sync::Once;

use rayon::prelude::*;

/// Below this many pieces of work, starting threads takes longer than the work.
const PARALLEL_FROM: usize = 8;
/// Parsers and the interpreter map a new stack whenever theirs may be too small. Only the part of a
/// stack that is used takes memory.
const STACK_BYTES: usize = 64 << 20;

static STARTED: Once = Once::new();

/// Must come before the first work in parallel.
pub fn start_threads() {
    // It fails only if the threads run already, or cannot.
    STARTED
        .call_once(|| _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global());
}

/// Results come in the order of `items`.
pub fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync + Send,
) -> Vec<R> {
    if items.len() < if STARTED.is_completed() { 2 } else { PARALLEL_FROM } {
        items.iter().map(work).collect()
    } else {
        start_threads();
        items.par_iter().map(work).collect()
    }
}
