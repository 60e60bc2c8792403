//! A rule is proved in its written order only, so each opcode's claim to commute is proved as a rule of its own.

use combine_dsl::Program;
use combine_dsl::program::{
    Action, Build, Expr, FlagSource, FunctionId, Matched, OpcodeId, OperandKind, Operator, Slot, Sort, Var, VarId,
    Variant,
};

/// The rule that exchanges the operands, if the opcode commutes and has a meaning.
pub fn exchange(program: &Program, id: OpcodeId) -> Option<Variant> {
    let opcode = &program[id];
    opcode.commutes.zip(opcode.meaning.as_ref())?;
    let swapped = FunctionId(program.functions.iter().position(|function| function.name == "swapped")?);
    let mut frame = opcode.frame.clone();
    let (inst, built) = (VarId(frame.vars.len()), VarId(frame.vars.len() + 1));
    frame.vars.extend([Sort::Inst, Sort::Reg].map(|sort| Var { name: String::new(), sort }));
    let var = |operand: usize| Expr::Var(opcode.operands[operand].var);
    let operand = |index: usize| match opcode.operands[index].kind {
        OperandKind::Predicate => Expr::Call(swapped, vec![var(index)]),
        _ => var(opcode.exchanged(index)),
    };
    let build = Build {
        opcode: id,
        result_types: (0..opcode.results).map(|result| Expr::Op(Operator::TypeOfReg, vec![var(result)])).collect(),
        operands: (opcode.results..opcode.operands.len()).map(operand).collect(),
        flags: vec![FlagSource::Common(vec![inst])],
        memory: None,
    };
    let result = |index: usize| {
        let value = if opcode.results == 1 {
            Expr::Var(built)
        } else {
            Expr::Op(Operator::Field(index), vec![Expr::Var(built)])
        };
        (opcode.operands[index].var, value)
    };
    let slots = opcode.operands.iter().map(|operand| Slot::Whole(operand.var)).collect();
    Some(Variant {
        label: String::new(),
        span: opcode.span,
        frame,
        pattern: vec![Matched { var: inst, opcode: id, slots, is_ordered: true }],
        constants: Vec::new(),
        predicates: Vec::new(),
        steps: Vec::new(),
        action: Action::Rewrite {
            bindings: vec![(built, Expr::Build(Box::new(build)))],
            results: (0..opcode.results).map(result).collect(),
        },
    })
}
