//! What generated code is written in. A crate's externs and native rules use it too.
//!
//! An `extern fn` takes its arguments, lists by reference, and then `&mut Combiner`; it returns an `Option`, where
//! `None` keeps the rule from firing. A native rule takes the root and `&mut Combiner`, and returns what
//! [`Combiner::commit`] does.

mod builtins;
pub mod dynamic;
pub mod externs;
pub mod ops;

pub use crate::driver::{Attempt, Found};
pub use crate::ir::{Access, Inst, Operand, Stage, Value};
pub use crate::opcode::{Effects, Opcode, OpcodeInfo, OperandInfo, OperandKind};
pub use crate::pass::{Library, Pass, RuleInfo, RuleSet};
pub use crate::sieve::{Need, Sieve};
pub use crate::{Bits, Combiner, Flags, Predicate, Ty};

/// Every function of the prelude.
pub mod prelude {
    pub use super::builtins::*;
    pub use super::externs::*;
    pub use crate::generated::functions::*;
}

/// A list of the rule language. The lanes of most vectors fit without the heap.
pub type List<T> = smallvec::SmallVec<[T; SHORT]>;
const SHORT: usize = 16;

/// Lets a rule go on only if `condition` holds.
#[inline(always)]
pub fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Takes in, as `crate::generated`, the code that the crate's build script generated from its rules.
#[macro_export]
macro_rules! include_rules {
    () => {
        /// The code generated from the crate's `.rules` files.
        #[allow(missing_docs, unused, nonstandard_style, clippy::all, rustdoc::all)]
        pub mod generated {
            include!(concat!(env!("OUT_DIR"), "/mod.rs"));
        }
    };
}
