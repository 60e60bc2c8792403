//! Turns a panic into an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::anyhow;
use combiner_runtime::pass::Pass;

thread_local! {
    /// While a panic would be caught, its message and place once it has happened.
    static CAUGHT: Cell<Option<String>> = const { Cell::new(None) };
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, which notes each pass while it runs it. A panic prints nothing, and gives an error that names the rule.
pub fn catch<T>(work: impl FnOnce(&mut Option<&'static Pass>) -> anyhow::Result<T>) -> anyhow::Result<T> {
    // The plugin has its own copy of the standard library, so the hook is not the host's.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(place) if IS_CATCHING.get() => {
                CAUGHT.set(Some(format!("at {place}: {}", info.payload_as_str().unwrap_or("no message"))));
            }
            _ => print(info),
        }));
    });
    IS_CATCHING.set(true);
    let mut running = None;
    let result = panic::catch_unwind(AssertUnwindSafe(|| work(&mut running)));
    IS_CATCHING.set(false);
    result.unwrap_or_else(|_| {
        let cause = CAUGHT.take().unwrap_or_default();
        Err(match running.map(|pass| (pass.name, pass.take_panicked_rule())) {
            Some((pass, Some(rule))) => anyhow!("the rule `{}` of `{pass}` panicked {cause}", rule.name),
            Some((pass, None)) => anyhow!("`{pass}` panicked {cause}"),
            None => anyhow!("the plugin panicked {cause}"),
        })
    })
}
