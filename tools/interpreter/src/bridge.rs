//! Between the runtime's instructions and externs, and the values of the semantics.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use combine_dsl::program::{Opcode, OpcodeId, OperandKind, Sort};
use combine_dsl::semantics::{Access, Instruction, Reg, Term, Value};
use combiner_runtime::ir::{self, Function, Inst, Operand};
use combiner_runtime::lang::dynamic::Datum;
use combiner_runtime::text::{Names, describe_operand};
use combiner_runtime::{Combiner, Predicate, opcode};

/// Calls the Rust side of an extern of the prelude or of the target's rules.
pub fn call_extern(name: &str, arguments: &[Datum], cx: &mut Combiner<'_>) -> Option<Datum> {
    let libraries = cx.subtarget().target().rules.libraries.iter().chain([&combiner_runtime::generated::LIBRARY]);
    let (_, call) = libraries.flat_map(|library| library.externs).find(|(known, _)| *known == name)?;
    call(arguments, cx)
}

/// A value as a rule's author would write it.
pub fn show(datum: &Datum, cx: &Combiner<'_>, names: &dyn Names) -> String {
    match datum {
        Datum::Bool(truth) => truth.to_string(),
        Datum::Int(int) => int.to_string(),
        Datum::Const(bits) => bits.to_string(),
        Datum::Type(ty) => ty.to_string(),
        Datum::Predicate(predicate) => predicate.rule_name(),
        Datum::Opcode(opcode) => cx.info(*opcode).name.to_owned(),
        Datum::Text(text) => format!("{text:?}"),
        Datum::Reg(value) if value.index() < cx.value_count() => {
            format!("%{}({})", names.register(*value), cx.ty(*value))
        }
        Datum::Reg(_) => "a new register".to_owned(),
        Datum::Inst(inst) => format!("`{}`", combiner_runtime::text::describe(*inst, cx, names)),
        Datum::Opaque(operand) => describe_operand(*operand, cx, names),
        Datum::List(items) => {
            format!("[{}]", items.iter().map(|item| show(item, cx, names)).collect::<Vec<_>>().join(", "))
        }
    }
}

/// How the things that only a function holds are numbered as values.
pub trait Handles {
    fn reg(&mut self, value: ir::Value, function: &Function) -> Reg;

    fn opaque(&mut self, _operand: Operand) -> usize {
        0
    }

    /// The way back, for a value of a sort that is a handle.
    fn datum(&self, _value: &Value, _sort: &Sort) -> Option<Datum> {
        None
    }
}

/// `inst`, with a value for each operand that `opcode` declares.
pub fn instruction(inst: Inst, opcode: &Opcode, function: &Function, handles: &mut dyn Handles) -> Instruction {
    let mut rest = function.operands(inst);
    let mut operands = Vec::with_capacity(opcode.operands.len());
    for (index, declared) in opcode.operands.iter().enumerate() {
        let is_list = declared.is_variadic || declared.kind == OperandKind::Incoming;
        let own;
        (own, rest) = rest.split_at(if is_list { rest.len() + index + 1 - opcode.operands.len() } else { 1 });
        let first = own.first().copied().unwrap_or(Operand::NONE);
        let mut reg = |operand: &Operand| Value::Reg(handles.reg(operand.value(), function));
        let value = match declared.kind {
            OperandKind::Register if is_list => Some(Value::List(own.iter().map(reg).collect())),
            OperandKind::Register => Some(reg(&first)),
            OperandKind::Immediate => function.as_immediate(first).map(Value::number),
            OperandKind::Constant | OperandKind::Float => function.as_constant(first).map(Term::Known).map(Value::Bits),
            OperandKind::Predicate => first.as_predicate().map(|predicate| Value::number(predicate.code())),
            OperandKind::Mask => {
                function.as_mask(first).map(|mask| Value::List(mask.iter().copied().map(Value::number).collect()))
            }
            OperandKind::Block | OperandKind::Symbol | OperandKind::Incoming => {
                Some(Value::number(handles.opaque(first) as i128))
            }
        };
        operands.push(value.expect("a modelled instruction fits its declaration"));
    }
    let access = plain_access(inst, function).map(|access| Access {
        size: access.ty.size(),
        align: Value::number(access.align()).int(),
        is_atomic: access.access.contains(ir::Access::ATOMIC).into(),
        is_simple: access.is_simple().into(),
        origin: 0,
        offset: 0,
    });
    let flags = function.flags(inst).iter().map(|flag| (flag, true.into())).collect();
    Instruction { opcode: OpcodeId(function.opcode(inst).0.into()), operands, flags, access }
}

/// The one memory operand of `inst`, if its size is known.
pub fn plain_access(inst: Inst, function: &Function) -> Option<ir::MemOperand> {
    match function.memory(inst) {
        [access] if access.ty != combiner_runtime::Ty::NONE && !access.ty.is_scalable() => Some(*access),
        _ => None,
    }
}

/// `value` for an extern, unless it is open or is about something that the function does not hold.
pub fn to_datum(value: &Value, sort: &Sort, handles: &dyn Handles) -> Option<Datum> {
    let items = || value.items().iter();
    Some(match sort {
        _ if *value == Value::Unset => return None,
        Sort::Bool => Datum::Bool(value.bits().known()?.low() == 1),
        Sort::Int => Datum::Int(value.int().known()?),
        Sort::Const => Datum::Const(value.bits().known()?),
        Sort::Type => Datum::Type(value.ty()),
        Sort::Predicate => Datum::Predicate(Predicate::from_code(value.int().known()? as u8)?),
        Sort::Opcode => Datum::Opcode(opcode::Opcode(value.int().known()? as u16)),
        Sort::Text => Datum::Text(if let Value::Text(text) = value { interned(text) } else { return None }),
        Sort::Reg | Sort::Inst | Sort::Opaque => handles.datum(value, sort)?,
        Sort::List(sort) => Datum::List(items().map(|item| to_datum(item, sort, handles)).collect::<Option<_>>()?),
        Sort::Tuple(sorts) => {
            Datum::List(items().zip(sorts).map(|(item, sort)| to_datum(item, sort, handles)).collect::<Option<_>>()?)
        }
    })
}

/// An extern's answer as a value.
pub fn from_datum(datum: &Datum, function: &Function, handles: &mut dyn Handles) -> Value {
    match *datum {
        Datum::Bool(truth) => truth.into(),
        Datum::Int(int) => Value::number(int),
        Datum::Const(bits) => Value::Bits(Term::Known(bits)),
        Datum::Type(ty) => Value::Type(ty),
        Datum::Predicate(predicate) => Value::number(predicate.code()),
        Datum::Opcode(opcode) => Value::number(opcode.0),
        Datum::Text(text) => Value::Text(text.into()),
        Datum::Reg(value) => Value::Reg(handles.reg(value, function)),
        Datum::Inst(_) => unreachable!("no extern gives an instruction"),
        Datum::Opaque(operand) => Value::number(handles.opaque(operand) as i128),
        Datum::List(ref items) => Value::List(items.iter().map(|item| from_datum(item, function, handles)).collect()),
    }
}

/// Generated code has its strings for good, so externs may ask for that.
fn interned(text: &str) -> &'static str {
    static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    texts.get(text).copied().unwrap_or_else(|| {
        let kept = &*String::leak(text.to_owned());
        texts.insert(kept);
        kept
    })
}
