//! Replays a target's `witnesses.tsv`: LLVM's description of each generic opcode, and its answers for some subtargets
//! that the conditions were not learnt from.

use crate::Ty;
use crate::opcode::Effects;
use crate::target::{Action, MemoryQuery, Query, Subtarget, Target};

/// Holds a target's tables to its witnesses. It is for a target's tests.
///
/// # Panics
/// Where they disagree.
pub fn check(target: &'static Target, witnesses: &'static str) {
    let (mut current, mut queries) = (None, 0);
    for line in witnesses.lines().skip(1) {
        match line.split('\t').collect::<Vec<_>>()[..] {
            ["opcode", name, results, type_indices, properties] => {
                check_declaration(target, name, results.parse().unwrap(), type_indices, properties);
            }
            ["subtarget", triple, cpu, switches, features] => {
                let subtarget = target.subtarget(triple, cpu, switches).unwrap();
                for (feature, _) in target.tables.features.rows() {
                    let is_on = features.split(' ').any(|name| name == feature);
                    assert_eq!(subtarget.has(feature), is_on, "{feature} of {triple} {cpu} {switches}");
                }
                current = Some(subtarget);
            }
            ["query", opcode, names, memory, answer] => {
                let subtarget = current.as_ref().unwrap();
                let mut types = [Ty::NONE; 4];
                for (slot, name) in types.iter_mut().zip(names.split_whitespace()) {
                    *slot = parse_type(name, subtarget);
                }
                let memory = match memory.split(' ').collect::<Vec<_>>()[..] {
                    [ty, align, is_atomic] => Some(MemoryQuery {
                        ty: parse_type(ty, subtarget),
                        align: align.parse().unwrap(),
                        is_atomic: is_atomic.parse().unwrap(),
                    }),
                    _ => None,
                };
                let expected = match answer {
                    "L" => Action::Legal,
                    "C" => Action::Custom,
                    _ => Action::Other,
                };
                assert_eq!(subtarget.action(&Query { opcode, types, memory }), expected, "{line} on {subtarget:?}");
                queries += 1;
            }
            _ => panic!("not a witness: {line}"),
        }
    }
    assert!(queries > 100);
}

fn check_declaration(target: &Target, name: &str, results: usize, type_indices: &str, properties: &str) {
    let is = |property| properties.split(' ').any(|word| word == property);
    let Some(ours) = target.rules.opcodes.iter().find(|info| info.name == name) else {
        // Each intrinsic is declared by itself.
        let is_intrinsic_call = name.starts_with("G_INTRINSIC") && is("variadic");
        return assert!(is("own") || is_intrinsic_call, "{name} is not declared");
    };
    assert_eq!(ours.results, results, "the results of {name}");
    assert_eq!(ours.variadic.is_some(), is("variadic"), "whether {name} takes a list");
    // LLVM leaves a phi's inputs out.
    assert_eq!(ours.operands.len(), type_indices.len() + usize::from(name == "G_PHI"), "the operands of {name}");
    // The type indices of a target's own opcodes are neither used nor verified by LLVM, and some are wrong.
    if !is("own") {
        for (operand, index) in ours.operands.iter().zip(type_indices.chars()) {
            let agrees = index.to_digit(10).is_none_or(|index| index == u32::from(operand.type_index));
            assert!(agrees, "the type indices of {name} must be {type_indices}");
        }
    }
    let names = [
        ("reads", Effects::READS),
        ("writes", Effects::WRITES),
        ("stays", Effects::STAYS),
        ("unique", Effects::UNIQUE),
    ];
    let theirs: Effects = names.into_iter().filter(|(name, _)| is(name)).map(|(_, effect)| effect).collect();
    assert!(ours.effects.contains(theirs), "{name} must have {theirs:?}");
    assert!(!theirs.is_empty() || Effects::UNIQUE.contains(ours.effects), "{name} has no effects in LLVM");
}

fn parse_type(name: &str, subtarget: &Subtarget) -> Ty {
    let (shape, element) = name.split_at(name.find(['s', 'p']).unwrap());
    let number = element[1..].parse().unwrap();
    let element =
        if element.starts_with('p') { Ty::pointer(number, subtarget.pointer_bits(number)) } else { Ty::scalar(number) };
    match shape.split_once('v') {
        Some(("nx", lanes)) => element.scalable_vector(lanes.parse().unwrap()),
        Some((_, lanes)) => element.vector(lanes.parse().unwrap()),
        None => element,
    }
}
