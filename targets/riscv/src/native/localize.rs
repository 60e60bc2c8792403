//! Constants and addresses are built where they are read.
//!
//! LLVM's translator leaves them all in the entry block, and RISC-V has no pass that moves them. They would hold a
//! register through the whole function, and the selector could fold only those that have one use.

use combiner_runtime::ir::{Block, Place};
use combiner_runtime::lang::{Combiner, Flags, Inst, List, Value, require};
use combiner_runtime::op;

/// Saving and restoring the register that a shared value holds.
const REGISTER_COST: usize = 2;

/// An operand that reads the value, and the last place where the value can be built for it.
#[derive(Clone, Copy)]
struct Use {
    user: Inst,
    index: usize,
    place: Place,
}

pub fn localize_constant(root: Inst, cx: &mut Combiner<'_>) -> Option<()> {
    let (value, mut uses) = (cx.value(root, 0), List::new());
    add_uses(value, &mut uses, cx);
    require(!uses.is_empty())?;
    let cost = cost(root, cx);
    let saving = |used: &Use| saving(root, cost, used.user, cx);
    let mut has_moved = false;
    if uses.len() > 1 && uses.iter().map(saving).sum::<usize>() >= cost + REGISTER_COST {
        let sharing: List<Use> = uses.iter().copied().filter(|used| saving(used) > 0).collect();
        uses.retain(|used| saving(used) == 0);
        if let Some(place) = shared_place(&sharing, cx).filter(|place| place.block() != cx.block(root)) {
            build_for(&sharing, value, place, cx)?;
            has_moved = true;
        }
    }
    // A phi may name one block twice, and must then read one value.
    uses.sort_unstable_by_key(|used| (used.user, used.place.block(), used.index));
    for alike in uses.chunk_by(|a, b| (a.user, a.place) == (b.user, b.place)) {
        if !stands_at(root, alike[0].place, cx) {
            build_for(alike, value, alike[0].place, cx)?;
            has_moved = true;
        }
    }
    require(has_moved)?;
    cx.commit()
}

/// The operands that need `value` in a register.
fn add_uses(value: Value, uses: &mut List<Use>, cx: &Combiner<'_>) {
    let is_immediate = cx.signed_splat(value, false).is_some_and(|constant| (-2048..2048).contains(&constant));
    for (user, index) in cx.use_operands(value) {
        if !(is_immediate && takes_immediate(user, value, cx)) {
            place_of_use(user, index, cx).into_iter().for_each(|place| uses.push(Use { user, index, place }));
        }
    }
}

/// The last place that comes before all of `uses`.
fn shared_place(uses: &[Use], cx: &mut Combiner<'_>) -> Option<Place> {
    let block = cx.common_dominator(&uses.iter().map(|used| used.place.block()).collect::<List<_>>())?;
    // A call that unwinds would leave the block before the value is built.
    require(cx.successors(block).is_empty() || before_branches(block, cx).is_some())?;
    let within =
        uses.iter().map(|used| used.user).filter(|&user| cx.block(user) == block && cx.opcode(user) != op::G_PHI);
    let first = within.reduce(|first, user| if cx.precedes(user, first) { user } else { first });
    // A branch that reads the value may stand behind another.
    match first.filter(|&first| !is_branch(first, cx)) {
        Some(first) => Some(cx.place_before(first)),
        None => before_branches(block, cx),
    }
}

fn build_for(uses: &[Use], value: Value, place: Place, cx: &mut Combiner<'_>) -> Option<()> {
    cx.insert_at(place);
    let copy = rebuild(value, cx)?;
    uses.iter().for_each(|used| cx.set_operand(used.user, used.index, copy));
    Some(())
}

/// How many instructions build the value of `inst`. Zero has a register of its own.
fn cost(inst: Inst, cx: &Combiner<'_>) -> usize {
    match cx.opcode(inst) {
        op::G_TRUNC => cost(cx.def(cx.value(inst, 1)), cx),
        op::G_CONSTANT => {
            cx.scalar_constant(cx.value(inst, 0)).map_or(1, |constant| cx.hooks().constant_cost(constant) as usize)
        }
        op::G_FRAME_INDEX => 1,
        _ => 2,
    }
}

/// How many instructions `user` saves if it finds the value of `inst` in a register.
fn saving(inst: Inst, cost: usize, user: Inst, cx: &Combiner<'_>) -> usize {
    match cx.opcode(user) {
        // These copy it to another register.
        op::G_PHI | op::OTHER | op::OTHER_STAYS => cost.saturating_sub(1),
        op::G_PTR_ADD | op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::G_STORE
            if cx.opcode(inst) == op::G_FRAME_INDEX =>
        {
            0
        }
        _ => cost,
    }
}

/// Whether the selector folds a small constant into `user`, wherever it stands.
fn takes_immediate(user: Inst, value: Value, cx: &Combiner<'_>) -> bool {
    matches!(cx.opcode(user), op::G_PTR_ADD | op::G_ADD | op::G_AND | op::G_SHL | op::G_LSHR | op::G_ASHR)
        && cx.value(user, 1) != value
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

fn is_branch(inst: Inst, cx: &Combiner<'_>) -> bool {
    matches!(cx.opcode(inst), op::G_BR | op::G_BRCOND | op::G_BRJT | op::G_BRINDIRECT)
}

/// The end of `block`, in front of its branches. There is none if a call can leave the block early.
fn before_branches(block: Block, cx: &Combiner<'_>) -> Option<Place> {
    let first = cx.insts_backward(block).take_while(|&inst| is_branch(inst, cx)).last();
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
