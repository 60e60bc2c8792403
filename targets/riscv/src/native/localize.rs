//! Constants and addresses are built where they are read.
//!
//! LLVM's translator leaves them all in the entry block, and RISC-V has no pass that moves them. They would hold a
//! register through the whole function, and the selector could fold only those that have one use.

use combiner_runtime::ir::{Block, Place};
use combiner_runtime::lang::{Combiner, Flags, Inst, List, Value, require};
use combiner_runtime::op;

/// With this many readers, building a value once saves more than its register costs. Zero has a register of its own.
const WORTH_A_REGISTER: usize = 3;

pub fn localize_constant(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let value = cx.value(root, 0);
    let mut users: List<Inst> = cx.users(value).filter(|&user| !takes_immediate(user, value, cx)).collect();
    users.sort_unstable();
    users.dedup();
    let is_zero = cx.known_bits(value).zero.count_ones() == cx.ty(value).bits() && cx.opcode(root) != op::G_FCONSTANT;
    // A small constant costs no more than the copy that a call or a phi would otherwise take.
    let is_small = cx.opcode(root) == op::G_TRUNC || is_immediate(value, cx);
    let would_copy = |user| is_small && matches!(cx.opcode(user), op::G_PHI | op::OTHER | op::OTHER_STAYS);
    if !is_zero && users.iter().filter(|&&user| !would_copy(user)).count() >= WORTH_A_REGISTER {
        users.retain(|user| would_copy(*user));
    }
    let mut has_moved = false;
    for user in users {
        // A phi may name one block twice, and must then read one value.
        let mut copies: List<(Place, Value)> = List::new();
        for index in cx.results(user).len()..cx.operands(user).len() {
            let place = (cx.operand(user, index) == value.into()).then(|| place_of_use(user, index, cx)).flatten();
            let Some(place) = place.filter(|&place| !stands_at(root, place, cx)) else { continue };
            let copy = match copies.iter().rev().take(8).find(|(earlier, _)| *earlier == place) {
                Some(&(_, copy)) => copy,
                None => {
                    cx.insert_at(place);
                    let copy = rebuild(value, cx)?;
                    copies.push((place, copy));
                    copy
                }
            };
            cx.set_operand(user, index, copy);
            has_moved = true;
        }
    }
    require(has_moved)?;
    cx.commit()
}

/// Whether the selector folds the constant into `user`, wherever it stands.
fn takes_immediate(user: Inst, value: Value, cx: &Combiner<'_>) -> bool {
    matches!(cx.opcode(user), op::G_PTR_ADD | op::G_ADD | op::G_AND | op::G_SHL | op::G_LSHR | op::G_ASHR)
        && cx.value(user, 1) != value
        && is_immediate(value, cx)
}

fn is_immediate(value: Value, cx: &Combiner<'_>) -> bool {
    cx.signed_splat(value, false).is_some_and(|constant| (-2048..2048).contains(&constant))
}

/// The last place where operand `index` of `user` can be built.
fn place_of_use(user: Inst, index: usize, cx: &Combiner<'_>) -> Option<Place> {
    match cx.opcode(user) {
        op::G_PHI => before_branches(cx.operand(user, index + 1).as_block()?, cx),
        // The truncation is moved with its constant.
        op::G_TRUNC => None,
        _ => Some(cx.place_before(user)),
    }
}

/// The end of `block`, in front of its branches. There is none if a call can leave the block early.
fn before_branches(block: Block, cx: &Combiner<'_>) -> Option<Place> {
    let is_branch = |inst: &Inst| matches!(cx.opcode(*inst), op::G_BR | op::G_BRCOND | op::G_BRJT | op::G_BRINDIRECT);
    let first = cx.insts_backward(block).take_while(is_branch).last();
    let chooses = first.is_some_and(|branch| cx.opcode(branch) != op::G_BR);
    require(chooses || cx.successors(block).len() == 1)?;
    Some(first.map_or(Place::end_of(block), |branch| cx.place_before(branch)))
}

/// Whether nothing but a few other constants lies between `inst` and `place`.
fn stands_at(inst: Inst, place: Place, cx: &Combiner<'_>) -> bool {
    let is_constant = |other: &Inst| {
        cx.place_before(*other) != place
            && matches!(
                cx.opcode(*other),
                op::G_CONSTANT | op::G_FCONSTANT | op::G_GLOBAL_VALUE | op::G_FRAME_INDEX | op::G_TRUNC
            )
    };
    cx.block(inst) == place.block()
        && cx.after(inst).take(64).find(|other| !is_constant(other)).is_none_or(|next| cx.place_before(next) == place)
}

fn rebuild(value: Value, cx: &mut Combiner<'_>) -> Option<Value> {
    let (opcode, source) = (cx.def_opcode(value), cx.operand(cx.def(value), 1));
    let source = if opcode == op::G_TRUNC { rebuild(source.value(), cx)?.into() } else { source };
    Some(cx.draft(opcode, &[cx.ty(value)], &[source], Flags::empty())?.get(0))
}
