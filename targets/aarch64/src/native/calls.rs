//! Calls to the library.

use combiner_runtime::lang::{Combiner, Flags, Inst};
use combiner_runtime::op;

pub fn memset_to_bzero(fill: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (&[to, _, size, is_tail], &[access]) = (cx.operands(fill), cx.memory(fill)) else { return None };
    cx.draft(op::G_BZERO, &[], &[to, size, is_tail], Flags::empty())?;
    cx.with_memory(access)?;
    cx.remove(fill);
    cx.commit()
}
