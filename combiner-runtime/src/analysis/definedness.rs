//! Whether a value can be poison, undefined or a NaN.

use crate::ir::{Inst, Value};
use crate::{Combiner, Flags, float, op};

/// How many values a query looks at before it gives up.
const BUDGET: usize = 64;

/// What an instruction says about a property of its result.
enum Verdict {
    Holds,
    Fails,
    /// It holds if it does for the register operands.
    Inherited,
}

const POISON_FLAGS: Flags = Flags::all()
    .difference(Flags::HINTS)
    .difference(Flags::NSZ.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN).union(Flags::REASSOC));

impl Combiner<'_> {
    /// Whether `judge` finds no fault behind `value`. Around a loop, a property holds if nothing on the way breaks it.
    fn holds_behind(&mut self, value: Value, judge: impl Fn(&Self, Inst) -> Verdict) -> bool {
        let mut seen = smallvec::SmallVec::<[Value; BUDGET]>::from_slice(&[value]);
        let mut next = 0;
        'walk: loop {
            let Some(&value) = seen.get(next) else { return true };
            next += 1;
            match self.is_defined(value).then(|| judge(self, self.def(value))) {
                Some(Verdict::Holds) => continue,
                Some(Verdict::Inherited) => {}
                Some(Verdict::Fails) | None => break,
            }
            for source in self.sources(self.def(value)).iter().filter_map(|operand| operand.as_value()) {
                if !seen.contains(&source) {
                    if seen.len() == BUDGET {
                        break 'walk;
                    }
                    seen.push(source);
                }
            }
        }
        // A change to any of these may cut off the fault, or bring the walk within its budget.
        seen.iter().for_each(|&value| self.watch(value));
        false
    }

    /// Whether all uses of `value` see the same bits. What comes from memory or a physical register is read once.
    pub fn is_never_undef(&mut self, value: Value) -> bool {
        self.holds_behind(value, |cx, inst| match cx.opcode(inst) {
            op::G_IMPLICIT_DEF | op::G_ANYEXT | op::G_VECREDUCE_ADD => Verdict::Fails,
            op::G_SHUFFLE_VECTOR if cx.as_mask(cx.operand(inst, 3)).is_none_or(|mask| mask.contains(&-1)) => {
                Verdict::Fails
            }
            op::G_LOAD if cx.access(inst).is_none_or(|access| access.ty.size() != cx.ty(cx.value(inst, 0)).size()) => {
                Verdict::Fails
            }
            op::G_FREEZE | op::G_LOAD | op::G_ZEXTLOAD | op::G_SEXTLOAD | op::OTHER => Verdict::Holds,
            _ => Verdict::Inherited,
        })
    }

    /// Whether no lane of `value` can be poison.
    pub fn is_never_poison(&mut self, value: Value) -> bool {
        self.holds_behind(value, |cx, inst| {
            let is_below = |index, limit| {
                let lanes = cx.lane_constants(cx.value(inst, index), false);
                lanes.is_some_and(|lanes| {
                    lanes.iter().all(|lane| lane.unsigned().is_some_and(|lane| lane < i128::from(limit)))
                })
            };
            let is_total = match cx.opcode(inst) {
                _ if cx.flags(inst).intersects(POISON_FLAGS) => false,
                op::G_FREEZE | op::G_CONSTANT | op::G_FCONSTANT | op::G_FRAME_INDEX | op::G_GLOBAL_VALUE => {
                    return Verdict::Holds;
                }
                op::G_SHL | op::G_LSHR | op::G_ASHR => is_below(2, cx.ty(cx.value(inst, 0)).bits()),
                op::G_EXTRACT_VECTOR_ELT => is_below(2, cx.ty(cx.value(inst, 1)).lanes()),
                op::G_INSERT_VECTOR_ELT => is_below(3, cx.ty(cx.value(inst, 1)).lanes()),
                op::G_SHUFFLE_VECTOR => cx.as_mask(cx.operand(inst, 3)).is_some_and(|mask| !mask.contains(&-1)),
                opcode => NEVER_MAKE_POISON.contains(&opcode),
            };
            if is_total { Verdict::Inherited } else { Verdict::Fails }
        })
    }

    /// Whether no lane of `value` can be a NaN or, with `only_signalling`, a signalling one.
    pub fn is_never_nan(&mut self, value: Value, only_signalling: bool) -> bool {
        self.holds_behind(value, |cx, inst| match cx.opcode(inst) {
            // The flag says nothing of a result that is no float.
            op::G_FCMP | op::G_FPTOSI | op::G_FPTOUI | op::G_FPTOSI_SAT | op::G_FPTOUI_SAT => Verdict::Fails,
            opcode if cx.flags(inst).contains(Flags::NNAN) && cx.info(opcode).flags.contains(Flags::NNAN) => {
                Verdict::Holds
            }
            op::G_CONSTANT | op::G_FCONSTANT => {
                let is_number = |constant| float::compare(constant, constant).is_some_and(|order| order.is_some());
                let is_quiet =
                    |constant| only_signalling && crate::lang::prelude::is_signalling(constant) == Some(false);
                let constant = cx.scalar_constant(cx.value(inst, 0));
                if constant.is_some_and(|constant| is_number(constant) || is_quiet(constant)) {
                    Verdict::Holds
                } else {
                    Verdict::Fails
                }
            }
            op::G_SITOFP | op::G_UITOFP => Verdict::Holds,
            op::G_FADD
            | op::G_FSUB
            | op::G_FMUL
            | op::G_FDIV
            | op::G_FMA
            | op::G_FMAD
            | op::G_FSQRT
            | op::G_FCANONICALIZE
            | op::G_FPEXT
            | op::G_FPTRUNC
            | op::G_FMINNUM_IEEE
            | op::G_FMAXNUM_IEEE
                if only_signalling =>
            {
                Verdict::Holds
            }
            op::COPY
            | op::G_FNEG
            | op::G_FABS
            | op::G_FPEXT
            | op::G_FPTRUNC
            | op::G_FCANONICALIZE
            | op::G_BUILD_VECTOR
            | op::G_FMINNUM
            | op::G_FMAXNUM
            | op::G_FMINNUM_IEEE
            | op::G_FMAXNUM_IEEE
            | op::G_FMINIMUM
            | op::G_FMAXIMUM => Verdict::Inherited,
            _ => Verdict::Fails,
        })
    }
}

#[rustfmt::skip]
const NEVER_MAKE_POISON: &[crate::opcode::Opcode] = &[
    op::COPY, op::G_PHI, op::G_ADD, op::G_SUB, op::G_MUL, op::G_AND, op::G_OR, op::G_XOR, op::G_UMULH, op::G_SMULH,
    op::G_UMIN, op::G_UMAX, op::G_SMIN, op::G_SMAX, op::G_ABS, op::G_ICMP, op::G_FCMP, op::G_SELECT, op::G_TRUNC,
    op::G_ZEXT, op::G_SEXT, op::G_ANYEXT, op::G_SEXT_INREG, op::G_BITCAST, op::G_PTRTOINT, op::G_INTTOPTR,
    op::G_PTR_ADD, op::G_FSHL, op::G_FSHR, op::G_ROTL, op::G_ROTR, op::G_CTLZ, op::G_CTTZ, op::G_CTPOP, op::G_BSWAP,
    op::G_BITREVERSE, op::G_UADDSAT, op::G_SADDSAT, op::G_USUBSAT, op::G_SSUBSAT, op::G_UADDO, op::G_SADDO, op::G_USUBO,
    op::G_SSUBO, op::G_UMULO, op::G_SMULO, op::G_MERGE_VALUES, op::G_UNMERGE_VALUES, op::G_BUILD_VECTOR,
    op::G_CONCAT_VECTORS, op::G_FNEG, op::G_FABS, op::G_CONSTANT_FOLD_BARRIER, op::G_UDIV, op::G_SDIV,
    op::G_UREM, op::G_SREM, op::G_PTRMASK, op::G_FADD, op::G_FSUB, op::G_FMUL, op::G_FDIV, op::G_FREM, op::G_FMA,
    op::G_FPEXT, op::G_FPTRUNC, op::G_SITOFP, op::G_UITOFP, op::G_FCOPYSIGN, op::G_ABDS, op::G_ABDU,
];
