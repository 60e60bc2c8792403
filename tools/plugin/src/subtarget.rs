//! LLVM's live subtarget, as the runtime sees it.

use combiner_runtime::Ty;
use combiner_runtime::ir::Class;
use combiner_runtime::target::{Query, Subtarget, Target};

use crate::abi::{self, FIRST_REGISTER_CLASS, Text};

pub struct LiveSubtarget {
    pub subtarget: Subtarget,
    /// The runtime's class for each of the host's codes for no bank and for a bank.
    banks: [Class; FIRST_REGISTER_CLASS as usize],
    /// A tagged global's address is not the plain sum of its page and its offset.
    pub tags_globals: bool,
}

impl LiveSubtarget {
    pub fn new(target: &'static Target, triple: &str, host: &abi::Subtarget<'_>) -> Self {
        let (context, is_legal) = (host.context, host.is_legal);
        let ask = move |query: &Query| {
            // LLVM's predicates abort on a scalable vector where the target expects none. The tables cover the others.
            if query.types.iter().chain(query.memory.as_ref().map(|memory| &memory.ty)).any(|ty| ty.is_scalable()) {
                return false;
            }
            let types =
                &query.types.map(abi::Type::from)[..query.types.iter().take_while(|&&ty| ty != Ty::NONE).count()];
            let (memory_type, align, is_atomic) =
                query.memory.map(|memory| (memory.ty.into(), memory.align, memory.is_atomic)).unwrap_or_default();
            let opcode = Text::of(query.opcode);
            is_legal(context, &abi::Query { opcode, types: types.into(), memory_type, align, is_atomic })
        };
        let features = host.features.iter().map(|feature| feature.read());
        let subtarget = Subtarget::live(target, triple, features, ask).expect("the target took the triple");
        // A bank that the target does not name is passed on like a register class.
        let mut banks = std::array::from_fn(|code| Class(if code == 0 { 0 } else { u16::MAX - code as u16 }));
        for (class, name) in banks[1..].iter_mut().zip(host.banks.items()) {
            let position = target.banks.iter().position(|bank| bank.as_bytes().eq_ignore_ascii_case(name));
            *class = position.map_or(*class, |position| Class(position as u16 + 1));
        }
        Self { tags_globals: subtarget.has("tagged-globals"), subtarget, banks }
    }

    #[inline]
    pub fn class(&self, code: u32) -> Class {
        self.banks.get(code as usize).copied().unwrap_or(Class(code as u16))
    }

    #[inline]
    pub fn code(&self, class: Class) -> u32 {
        self.banks.iter().position(|&bank| bank == class).map_or(class.0.into(), |code| code as u32)
    }
}
