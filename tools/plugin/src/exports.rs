//! The functions that the C++ host calls. Those that can run a rule catch panics; no panic can unwind into LLVM.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

use combiner_runtime::ir::Stage;
use combiner_runtime::opcode::{Effects, Opcode};
use combiner_runtime::target::Target;

use crate::abi::{self, NO_OPCODE, Slice, Text};
use crate::load::is_doubtful;
pub use crate::session::Session;

/// The body of `gicombine_open`, which [`crate::plugin!`] defines.
pub fn open(
    targets: &[&'static Target],
    host: &abi::Host,
    triple: Text<'_>,
    flags: Slice<'_, Text<'_>>,
) -> Option<Box<Session>> {
    let flags: Vec<_> = flags.iter().map(|flag| flag.read().into_owned()).collect();
    Session::open(targets, *host, &triple.read(), &flags).map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_start(session: &mut Session) {
    session.start();
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_finish(session: &mut Session) {
    session.finish();
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_close(_: Box<Session>) {}

#[unsafe(no_mangle)]
extern "C" fn gicombine_pass(session: &Session, index: u32, out: &mut MaybeUninit<abi::Pass>) -> bool {
    let Some(pass) = session.pass(index) else { return false };
    let stage = match pass.stages.start() {
        Stage::Generic if *pass.stages.end() != Stage::Generic => abi::Stage::Any,
        Stage::Generic => abi::Stage::Generic,
        Stage::Legalized => abi::Stage::Legalized,
        Stage::BanksSelected => abi::Stage::BanksSelected,
    };
    out.write(abi::Pass { name: Text::of(pass.name), stage });
    true
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_mnemonic(session: &Session, name: Text<'_>, out: &mut abi::Mnemonic) {
    let name = name.read();
    let opaque = session.target.opaque(&name).unwrap_or(Effects::all().opaque());
    let (declared, is_doubtful) = session
        .target
        .declared(&name)
        .map_or((NO_OPCODE, true), |(opcode, info)| (opcode.0, is_doubtful(opcode, info)));
    *out = abi::Mnemonic { declared, opaque: opaque.0, pinned: opaque.pinned().0, is_doubtful };
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_intrinsic(session: &Session, name: Text<'_>) -> u16 {
    session.target.intrinsic(&name.read()).map_or(NO_OPCODE, |(opcode, _)| opcode.0)
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_spelling(session: &Session, opcode: u16, out: &mut MaybeUninit<abi::Spelling>) {
    let info = session.target.info(Opcode(opcode));
    out.write(abi::Spelling { name: Text::of(info.name), intrinsic: Text::of(info.intrinsic.unwrap_or_default()) });
}

#[unsafe(no_mangle)]
extern "C" fn gicombine_add_subtarget(session: &mut Session, subtarget: &abi::Subtarget<'_>) -> u32 {
    session.add_subtarget(subtarget)
}

/// Says whether there are edits. They last until the next call.
#[unsafe(no_mangle)]
extern "C" fn gicombine_combine<'s>(
    session: &'s mut Session,
    snapshot: &abi::Snapshot<'_>,
    passes: Slice<'_, u32>,
    out: &mut MaybeUninit<abi::Edits<'s>>,
) -> bool {
    session.combine(snapshot, &passes).map(|edits| out.write(edits)).is_some()
}
