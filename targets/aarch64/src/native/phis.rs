//! Phis.

use combiner_runtime::lang::{Combiner, Flags, Inst, List, Opcode, Ty, Value, ops, require};
use combiner_runtime::op;

use crate::{MAX_USERS, TARGET};

/// A phi with more inputs than this is left alone, since each is compared with the others.
const MAX_INPUTS: usize = 256;

/// Whether `extension` of `value` folds into what defines it.
fn is_free(extension: Opcode, value: Value, cx: &mut Combiner<'_>) -> bool {
    match cx.def_opcode(value) {
        op::G_CONSTANT | op::G_LOAD | op::G_IMPLICIT_DEF => true,
        op::G_ICMP | op::G_FCMP => extension == op::G_ZEXT,
        op::G_TRUNC => {
            let whole = cx.value(cx.def(value), 1);
            let (width, kept) = (cx.ty(whole).bits(), cx.ty(value).bits());
            match extension {
                op::G_ZEXT => (cx.known_bits(whole).zero >> kept).trailing_ones() >= width - kept,
                _ => cx.sign_bits(whole) > width - kept,
            }
        }
        opcode => opcode == extension,
    }
}

pub fn widen_narrow_phi(phi: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (narrow, word) = (cx.value(phi, 0), Ty::scalar(32));
    cx.watch(narrow);
    require(cx.sources(phi).len() <= 2 * MAX_INPUTS && cx.use_count(narrow) <= MAX_USERS)?;
    let mut inputs: List<Value> = cx.sources(phi).iter().filter_map(|operand| operand.as_value()).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs.iter().for_each(|&input| cx.watch(input));
    require(inputs.iter().all(|&input| cx.is_defined(input) && input != narrow))?;
    // A half-precision float, or a lane, belongs on the vector bank.
    let users: List<Opcode> = cx.users(narrow).map(|user| cx.opcode(user)).collect();
    let mut neighbours = inputs.iter().map(|&input| cx.def_opcode(input)).chain(users.iter().copied());
    require(!neighbours.any(|opcode| match opcode {
        op::G_FCMP => cx.ty(narrow).bits() > 1,
        op::G_EXTRACT_VECTOR_ELT | op::G_INSERT_VECTOR_ELT | op::G_BUILD_VECTOR | op::G_FCONSTANT | op::OTHER => true,
        _ => TARGET.is_floating_point(opcode),
    }))?;

    let is_signed = users.contains(&op::G_SEXT) && !users.contains(&op::G_ZEXT);
    let (extension, promise) =
        if is_signed { (op::G_SEXT, op::G_ASSERT_SEXT) } else { (op::G_ZEXT, op::G_ASSERT_ZEXT) };
    let free: List<bool> = inputs.iter().map(|&input| is_free(extension, input, cx)).collect();
    // One input may pay for its extension if a user no longer has to.
    let extends_all = free.iter().filter(|&&is_free| !is_free).count() <= users.contains(&extension).into();
    let mut words: List<Value> = List::new();
    for (&input, is_free) in inputs.iter().zip(free) {
        cx.insert_at(cx.place_after(cx.def(input))?);
        words.push(cx.build(if is_free || extends_all { extension } else { op::G_ANYEXT }, word, &[input])?);
    }
    let mut wide = cx.convert_phi(phi, word, |input, _| Some(words[inputs.binary_search(&input).ok()?]))?;
    cx.insert_at(cx.place_after(phi)?);
    if extends_all {
        let kept = ops::immediate(cx.ty(narrow).bits().into(), cx)?;
        wide = cx.draft(promise, &[word], &[wide.into(), kept], Flags::empty())?.get(0);
    }
    let low = cx.build(op::G_TRUNC, cx.ty(narrow), &[wide])?;
    cx.replace(narrow, low)?;
    cx.remove(phi);
    cx.commit()
}
