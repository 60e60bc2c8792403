//! What the names of LLVM's instructions stand for, whichever host meets them.

use super::Target;
use crate::op;
use crate::opcode::{Effects, Opcode, OpcodeInfo};

impl Target {
    /// The declaration of `opcode`.
    #[inline]
    pub fn info(&self, opcode: Opcode) -> &'static OpcodeInfo {
        self.rules.opcodes[usize::from(opcode.0)]
    }

    fn declarations(&self) -> impl Iterator<Item = (Opcode, &'static OpcodeInfo)> + use<> {
        (0..).map(Opcode).zip(self.rules.opcodes.iter().copied())
    }

    /// The declarations whose names are LLVM's. The others exist only in rules.
    pub(crate) fn spelled(&self) -> impl Iterator<Item = (Opcode, &'static OpcodeInfo)> + use<> {
        self.declarations().filter(|(_, info)| is_spelled(info))
    }

    /// The declaration of the instruction that LLVM calls `name`.
    pub fn declared(&self, name: &str) -> Option<(Opcode, &'static OpcodeInfo)> {
        self.declarations().find(|(_, info)| info.name == name).filter(|(_, info)| is_spelled(info))
    }

    /// The declaration of a `G_INTRINSIC` of the intrinsic `name`.
    pub fn intrinsic(&self, name: &str) -> Option<(Opcode, &'static OpcodeInfo)> {
        self.declarations().find(|(_, info)| info.intrinsic == Some(name))
    }

    /// The opcode that stands in for `name` where no declaration fits, or `None` if it is an unknown `G_` opcode.
    pub fn opaque(&self, name: &str) -> Option<Opcode> {
        let effects = match name {
            "G_INTRINSIC" | "G_INTRINSIC_CONVERGENT" => Effects::empty(),
            "G_INTRINSIC_W_SIDE_EFFECTS" | "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS" => Effects::all(),
            _ if name.starts_with("DBG_") => return Some(op::DEBUG),
            _ => match self.declared(name) {
                Some((_, info)) => info.effects,
                None if name.starts_with("G_") => self.undeclared(name)?.effects,
                None => Effects::all(),
            },
        };
        Some(effects.opaque())
    }
}

fn is_spelled(info: &OpcodeInfo) -> bool {
    info.intrinsic.is_none() && (info.name.starts_with("G_") || info.name == "COPY")
}
