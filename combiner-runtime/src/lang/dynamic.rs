//! Externs called by name, for tools that evaluate rules instead of running their generated code.

use super::List;
use crate::ir::{Inst, Operand, Value};
use crate::opcode::Opcode;
use crate::{Bits, Combiner, Predicate, Ty};

/// An extern and its name. It has no answer for arguments of the wrong sorts.
pub type Extern = (&'static str, fn(&[Datum], &mut Combiner<'_>) -> Option<Datum>);

/// The Rust type of a sort.
pub trait Sorted: Sized {
    /// The value, with its sort known only at run time.
    fn into_datum(self) -> Datum;

    /// The value, if `datum` is of this sort.
    fn from_datum(datum: &Datum) -> Option<Self>;
}

macro_rules! sorts {
    ($($sort:ident($rust:ty),)*) => {
        /// A value of any sort.
        #[derive(Clone, Debug, PartialEq)]
        #[allow(missing_docs)]
        pub enum Datum {
            $($sort($rust),)*
            /// A list or a tuple.
            List(Vec<Datum>),
        }

        $(impl Sorted for $rust {
            fn into_datum(self) -> Datum {
                Datum::$sort(self)
            }

            fn from_datum(datum: &Datum) -> Option<Self> {
                if let Datum::$sort(value) = datum { Some(*value) } else { None }
            }
        })*
    };
}

sorts! {
    Bool(bool),
    Int(i128),
    Const(Bits),
    Type(Ty),
    Predicate(Predicate),
    Opcode(Opcode),
    Text(&'static str),
    Reg(Value),
    Inst(Inst),
    Opaque(Operand),
}

impl<T: Sorted> Sorted for List<T> {
    fn into_datum(self) -> Datum {
        Datum::List(self.into_iter().map(T::into_datum).collect())
    }

    fn from_datum(datum: &Datum) -> Option<Self> {
        if let Datum::List(items) = datum { items.iter().map(T::from_datum).collect() } else { None }
    }
}

/// The argument at `index`.
pub fn argument<T: Sorted>(arguments: &[Datum], index: usize) -> Option<T> {
    T::from_datum(arguments.get(index)?)
}
