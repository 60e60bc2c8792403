//! Runs combiner passes inside clang and llc, in place of LLVM's own.
//!
//! The C++ in `host/` flattens a `MachineFunction` into a snapshot. This crate loads that, runs the passes, and lists
//! the edits, which the C++ then makes. Only [`abi`] and [`exports`] have unsafe code.
//!
//! A `cdylib` crate becomes a plugin with [`plugin!`] and this crate's `llvm` feature.

#[doc(hidden)]
pub mod abi;
mod edits;
#[doc(hidden)]
pub mod exports;
mod load;
mod panics;
mod session;
mod subtarget;
#[cfg(test)]
mod tests;

/// Makes the calling crate a plugin with the passes of these targets, a `&'static [&'static Target]`.
///
/// All targets that take a triple give their passes. Of two with the same name, the first counts.
#[macro_export]
macro_rules! plugin {
    ($targets:expr) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn gicombine_open(
            host: &$crate::abi::Host,
            triple: $crate::abi::Text<'_>,
            flags: $crate::abi::Slice<'_, $crate::abi::Text<'_>>,
        ) -> Option<Box<$crate::exports::Session>> {
            $crate::exports::open($targets, host, triple, flags)
        }
    };
}
