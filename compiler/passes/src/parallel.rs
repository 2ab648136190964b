//! Work on the functions of a module, on several threads where the host has them. Results keep their order, so the
//! output does not depend on the threads.

/// Starting threads costs more than it saves on fewer ops than this.
#[cfg(not(target_family = "wasm"))]
const MIN_OPS: usize = 20_000;

/// `work` on each item, given a scratch value that its thread may reuse. `ops` is the size of all the items.
pub fn map<Item: Send, Scratch, Output: Send>(
    items: Vec<Item>,
    #[cfg_attr(target_family = "wasm", expect(unused_variables))] ops: usize,
    scratch: impl Fn() -> Scratch + Sync + Send,
    work: impl Fn(&mut Scratch, Item) -> Output + Sync + Send,
) -> Vec<Output> {
    #[cfg(not(target_family = "wasm"))]
    if let Some(pool) = (ops >= MIN_OPS && items.len() > 1).then(pool).flatten() {
        use rayon::prelude::*;
        return pool.install(|| items.into_par_iter().map_init(scratch, work).collect());
    }
    let mut scratch = scratch();
    items.into_iter().map(|item| work(&mut scratch, item)).collect()
}

/// None if there is one processor, or threads cannot be started. `RAYON_NUM_THREADS` sets their number.
#[cfg(not(target_family = "wasm"))]
fn pool() -> Option<&'static rayon::ThreadPool> {
    use std::sync::LazyLock;
    /// Passes recurse as deeply as regions nest.
    const STACK_BYTES: usize = 32 << 20;
    static POOL: LazyLock<Option<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());
    POOL.as_ref().filter(|pool| pool.current_num_threads() > 1)
}
