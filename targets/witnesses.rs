//! Replays a target's `witnesses.tsv`: subtargets that the conditions were not learnt from, with LLVM's answers.

use combiner_runtime::Ty;
use combiner_runtime::target::{Action, MemoryQuery, Query, Subtarget, Target};

pub fn check(target: &'static Target, witnesses: &'static str) {
    let (mut current, mut queries) = (None, 0);
    for line in witnesses.lines().skip(1) {
        match line.split('\t').collect::<Vec<_>>()[..] {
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
