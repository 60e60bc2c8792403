//! Loads and stores that also move their pointer.

use combiner_runtime::ir::MemOperand;
use combiner_runtime::lang::{Combiner, Flags, Inst, List, Value, ops, require};
use combiner_runtime::op;

use super::MAX_USERS;

/// `moved = base + offset`.
#[derive(Clone, Copy)]
struct Step {
    inst: Inst,
    moved: Value,
    base: Value,
    offset: i64,
}

fn as_step(inst: Inst, cx: &Combiner<'_>) -> Option<Step> {
    require(cx.opcode(inst) == op::G_PTR_ADD)?;
    let offset = cx.splat(cx.value(inst, 2), false)?.signed()?.try_into().ok()?;
    Some(Step { inst, moved: cx.value(inst, 0), base: cx.value(inst, 1), offset })
}

/// The memory operand of `inst`, if it uses `pointer` only as the address of a plain load or store.
fn access_through(inst: Inst, pointer: Value, cx: &Combiner<'_>) -> Option<MemOperand> {
    require(matches!(cx.opcode(inst), op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE))?;
    require(cx.value(inst, 1) == pointer && cx.value(inst, 0) != pointer)?;
    cx.access(inst)
}

/// Whether the step costs an instruction, as it does unless every user folds it into an address.
fn is_computed(step: Step, cx: &Combiner<'_>) -> bool {
    !cx.users(step.moved).all(|user| {
        access_through(user, step.moved, cx).is_some_and(|access| {
            cx.hooks().is_legal_offset(cx.subtarget(), step.offset, access.ty, access.address_space)
        })
    })
}

/// Whether `access` has run whenever `user` reads `value`. A phi reads at the end of the block that control came from.
fn runs_before(access: Inst, user: Inst, value: Value, cx: &mut Combiner<'_>) -> bool {
    if cx.opcode(user) != op::G_PHI {
        return user != access && cx.dominates(access, user);
    }
    let inputs = cx.sources(user).chunks(2).filter(|input| input[0] == value.into());
    let blocks: List<_> = inputs.filter_map(|input| input[1].as_block()).collect();
    blocks
        .into_iter()
        .all(|block| block == cx.block(access) || cx.first(block).is_some_and(|first| cx.dominates(access, first)))
}

/// Whether `access` may take the step, and gains by it.
fn can_take(access: Inst, step: Step, cx: &mut Combiner<'_>) -> bool {
    let is_stored = |value| cx.opcode(access) == op::G_STORE && cx.value(access, 0) == value;
    if !cx.hooks().is_legal_step(step.offset) || step.offset == 0 || is_stored(step.base) || is_stored(step.moved) {
        return false;
    }
    if cx.def_opcode(step.base) == op::G_FRAME_INDEX || cx.block(step.inst) != cx.block(access) {
        return false;
    }
    cx.watch(step.moved);
    cx.watch(step.base);
    if cx.use_count(step.moved).max(cx.use_count(step.base)) > MAX_USERS || !is_computed(step, cx) {
        return false;
    }
    // The pointer moves in its register, so a later use of the old value would cost a copy.
    let mut readers: List<Inst> = cx.users(step.base).filter(|&user| user != step.inst && user != access).collect();
    let mut next = 0;
    while let Some(&reader) = readers.get(next).filter(|_| readers.len() <= MAX_USERS as usize) {
        next += 1;
        if runs_before(access, reader, step.base, cx) {
            return false;
        }
        // An offset that folds into its accesses is read where they are.
        if let Some(other) = as_step(reader, cx).filter(|other| other.base == step.base) {
            readers.extend(cx.users(other.moved).filter(|&user| access_through(user, other.moved, cx).is_some()));
        }
    }
    let users: List<Inst> = cx.users(step.moved).filter(|&user| user != access).collect();
    users.into_iter().all(|user| runs_before(access, user, step.moved, cx))
}

pub fn combine_indexed_load_store(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (value, pointer, access) = (cx.value(root, 0), cx.value(root, 1), cx.access(root)?);
    require(cx.use_count(pointer) <= MAX_USERS)?;
    let steps: List<Step> = cx.users(pointer).chain([cx.def(pointer)]).filter_map(|inst| as_step(inst, cx)).collect();
    let step = steps.into_iter().find(|&step| can_take(root, step, cx))?;

    let offset = cx.integer(cx.ty(cx.value(step.inst, 2)), step.offset.into())?;
    let is_pre = ops::immediate((step.moved == pointer).into(), cx)?;
    let (ty, sources) = (cx.ty(pointer), [value.into(), step.base.into(), offset.into(), is_pre]);
    let opcode = match cx.opcode(root) {
        op::G_STORE => op::G_INDEXED_STORE,
        op::G_ZEXTLOAD => op::G_INDEXED_ZEXTLOAD,
        op::G_SEXTLOAD => op::G_INDEXED_SEXTLOAD,
        _ => op::G_INDEXED_LOAD,
    };
    let moved = if opcode == op::G_INDEXED_STORE {
        cx.draft(opcode, &[ty], &sources, Flags::empty())?.get(0)
    } else {
        let results = cx.draft(opcode, &[cx.ty(value), ty], &sources[1..], Flags::empty())?;
        cx.replace(value, results.get(0))?;
        results.get(1)
    };
    cx.with_memory(access)?;
    cx.replace(step.moved, moved)?;
    cx.remove(root);
    cx.remove(step.inst);
    cx.commit()
}
