//! What expressions, instructions and rules mean.
//!
//! There is one [`Evaluator`], and it computes with [`Term`]s, which fold to constants wherever they can. On known
//! terms it is an interpreter. On open ones it writes the formulas that the prover hands to a solver. A [`World`]
//! supplies what the language leaves open: the answers of externs, and the values of undefined bits.

mod build;
mod builtin;
mod eval;
mod float;
mod graph;
mod instance;
mod int;
mod meaning;
mod menu;
mod mir;
mod term;
mod typing;
mod value;
mod world;

pub use eval::Evaluator;
pub use float::FloatFormat;
pub use graph::{Access, Def, Graph, Instruction};
pub use instance::Instance;
pub use int::Int;
pub use meaning::Computed;
pub use menu::TypeMenu;
pub use mir::Listing;
pub use term::{FloatOp, Node, Op, Term, Terms};
pub use typing::{Dimension, Typing, Typings};
pub use value::{Answer, Lane, Reg, Stop, Value};
pub use world::{ExternCall, Open, World, stand_in};
