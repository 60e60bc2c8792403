//! Loads and stores that also move their pointer.

use combiner_runtime::ir::MemOperand;
use combiner_runtime::lang::{Access, Combiner, Flags, Inst, List, Value, ops, require};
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
    if is_stored(step.base) || is_stored(step.moved) {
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

/// Whether the access has a better use: a load may yet take in an extension, and neighbours may become a pair.
fn has_other_plans(inst: Inst, access: MemOperand, cx: &Combiner<'_>) -> bool {
    let (value, pointer, bytes) = (cx.value(inst, 0), cx.value(inst, 1), i64::from(access.ty.size() / 8));
    let is_only_user = cx.use_count(value) == 1;
    let extends = |user| match cx.opcode(user) {
        op::G_ZEXT | op::G_SEXT | op::G_ANYEXT => true,
        op::G_AND | op::G_SEXT_INREG => is_only_user && access.ty.size() < cx.ty(value).size(),
        _ => false,
    };
    let is_partner = |user, step: Step| {
        cx.opcode(user) == cx.opcode(inst)
            && cx.block(user) == cx.block(inst)
            && access_through(user, step.moved, cx).is_some_and(|other| other.ty.size() == access.ty.size())
    };
    let mut neighbours = cx
        .users(pointer)
        .filter_map(|user| as_step(user, cx))
        .filter(|step| step.offset.unsigned_abs() == bytes as u64);
    cx.opcode(inst) == op::G_LOAD && cx.ty(value).is_scalar() && cx.users(value).take(MAX_USERS as usize).any(extends)
        || bytes >= 4
            && neighbours.any(|step| cx.users(step.moved).take(MAX_USERS as usize).any(|user| is_partner(user, step)))
}

pub fn combine_indexed_load_store(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let step = as_step(root, cx).filter(|step| step.offset != 0 && cx.hooks().is_legal_step(step.offset))?;
    require(cx.def_opcode(step.base) != op::G_FRAME_INDEX)?;
    cx.watch(step.base);
    require(cx.use_count(step.moved).max(cx.use_count(step.base)) <= MAX_USERS)?;
    let mut accesses: List<Inst> = List::new();
    for pointer in [step.moved, step.base] {
        let is_plain =
            |user| access_through(user, pointer, cx).is_some_and(|found| !found.access.contains(Access::ATOMIC));
        cx.users(pointer)
            .filter(|&user| cx.block(user) == cx.block(root) && is_plain(user))
            .for_each(|user| accesses.push(user));
    }
    accesses.sort_unstable();
    let inst = accesses.into_iter().find(|&inst| can_take(inst, step, cx))?;
    let (value, pointer, access) = (cx.value(inst, 0), cx.value(inst, 1), cx.access(inst)?);
    cx.watch(value);
    require(!has_other_plans(inst, access, cx))?;

    cx.insert_before(inst);
    let offset = cx.integer(cx.ty(cx.value(step.inst, 2)), step.offset.into())?;
    let is_pre = ops::immediate((step.moved == pointer).into(), cx)?;
    let (ty, sources) = (cx.ty(pointer), [value.into(), step.base.into(), offset.into(), is_pre]);
    let opcode = match cx.opcode(inst) {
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
    cx.stand_for(inst);
    cx.replace(step.moved, moved)?;
    cx.remove(inst);
    cx.remove(root);
    cx.commit()
}
