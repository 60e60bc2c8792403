//! Generic MIR in flat arenas. There is no text here: a host loads a [`Function`] and reads the edits back.

pub(crate) mod arena;
mod attributes;
mod bulk;
mod edit;
mod function;
mod insts;
mod memory;
mod operand;
mod records;
mod values;

pub use attributes::{Attributes, Denormals, Stage};
pub use bulk::FlatInst;
pub use edit::Place;
pub use function::{Function, NewInst};
pub use memory::{Access, MemOperand};
pub use operand::{Block, Class, Inst, Operand, Symbol, Value};
pub(crate) use records::{InstData, ValueData};
