//! Every well-formed legality query within a target's scope. LLVM may crash on one that is ill-formed.

use std::fmt;

use super::probe::Opcode;
use super::scope::Scope;

/// One lane of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Bits(u32),
    Pointer { address_space: u32 },
}

/// A type whose width, if it holds pointers, depends on the triple.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    element: Element,
    /// The lane count of a vector, and whether it is scalable.
    shape: Option<(u32, bool)>,
}

impl Type {
    const fn scalar(bits: u32) -> Self {
        Self { element: Element::Bits(bits), shape: None }
    }

    /// The width of a lane, unless it is a pointer.
    fn bits(self) -> Option<u32> {
        if let Element::Bits(bits) = self.element { Some(bits) } else { None }
    }

    fn lanes(self) -> u32 {
        self.shape.map_or(1, |(lanes, _)| lanes)
    }

    fn is_vector(self) -> bool {
        self.shape.is_some()
    }

    fn is_scalable(self) -> bool {
        self.shape.is_some_and(|(_, is_scalable)| is_scalable)
    }

    fn is_scalar(self) -> bool {
        !self.is_vector() && self.bits().is_some()
    }

    /// The sizes that the type may have.
    fn sizes(self) -> [u32; 2] {
        self.bits().map_or([32, 64], |bits| [bits; 2]).map(|bits| bits * self.lanes())
    }

    fn is_narrower_than(self, other: Self) -> bool {
        self.shape == other.shape && self.bits().zip(other.bits()).is_some_and(|(own, other)| own < other)
    }

    fn is_lane_of(self, vector: Self) -> bool {
        vector.is_vector() && !self.is_vector() && self.element == vector.element
    }

    /// Whether the sizes can stand in `relation`.
    fn has_size(self, other: Self, relation: fn(u32, u32) -> bool) -> bool {
        self.is_scalable() == other.is_scalable()
            && self.sizes().iter().any(|&own| other.sizes().iter().any(|&other| relation(own, other)))
    }

    fn divides(self, whole: Self) -> bool {
        self.has_size(whole, |part, whole| part < whole && whole % part == 0)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((lanes, is_scalable)) = self.shape {
            write!(out, "{}v{lanes}", if is_scalable { "nx" } else { "" })?;
        }
        match self.element {
            Element::Bits(bits) => write!(out, "s{bits}"),
            Element::Pointer { address_space } => write!(out, "p{address_space}"),
        }
    }
}

/// The memory operand of a query.
#[derive(Clone, Copy)]
pub struct Memory {
    pub ty: Type,
    pub log_align: u32,
    pub is_atomic: bool,
}

/// One question for the legalizer.
#[derive(Clone)]
pub struct Query<'a> {
    pub opcode: &'a Opcode,
    pub types: Vec<Type>,
    pub memory: Option<Memory>,
}

/// No target tells apart alignments above 128 bytes.
pub const LOG_ALIGNS: std::ops::RangeInclusive<u32> = 0..=7;
const INDICES: [Type; 2] = [Type::scalar(32), Type::scalar(64)];

/// The queries for all generic opcodes but the atomic and bulk memory operations, which no combine builds.
pub fn all<'a>(scope: &Scope, opcodes: &'a [Opcode]) -> Vec<Query<'a>> {
    let types = types(scope);
    let pairs = || types.iter().flat_map(|&first| types.iter().map(move |&second| (first, second)));
    let mut queries = Vec::new();
    for opcode in opcodes.iter().filter(|opcode| opcode.is("generic")) {
        let name = opcode.name.as_str();
        let mut ask = |types: &[Type], memory| queries.push(Query { opcode, types: types.to_vec(), memory });
        if name.ends_with("LOAD") || matches!(name, "G_STORE" | "G_INDEXED_STORE") {
            for (value, pointer) in pairs().filter(|(_, pointer)| !pointer.is_vector() && pointer.bits().is_none()) {
                for memory in accesses(name, value, &types) {
                    match name {
                        "G_INDEXED_STORE" => ask(&[pointer, value, Type::scalar(64)], Some(memory)),
                        _ if name.starts_with("G_INDEXED") => ask(&[value, pointer, Type::scalar(64)], Some(memory)),
                        _ => ask(&[value, pointer], Some(memory)),
                    }
                }
            }
            continue;
        }
        if opcode.is("reads") || opcode.is("writes") || name.starts_with("G_INTRINSIC") && opcode.is("variadic") {
            continue;
        }
        match (opcode.type_indices.bytes().max(), name) {
            (Some(b'0'), _) => types.iter().for_each(|&ty| ask(&[ty], None)),
            (Some(b'1'), _) => pairs().filter(|&(a, b)| go_together(name, a, b)).for_each(|(a, b)| ask(&[a, b], None)),
            (_, "G_INSERT_VECTOR_ELT" | "G_EXTRACT_VECTOR_ELT") => {
                for (lane, vector) in pairs().filter(|&(lane, vector)| lane.is_lane_of(vector)) {
                    for index in INDICES {
                        let is_insert = name == "G_INSERT_VECTOR_ELT";
                        ask(&if is_insert { [vector, lane, index] } else { [lane, vector, index] }, None);
                    }
                }
            }
            (Some(b'2'), _) => {}
            _ => ask(&[], None),
        }
    }
    queries
}

fn types(scope: &Scope) -> Vec<Type> {
    let pointers = scope.address_spaces.iter().map(|&address_space| Element::Pointer { address_space });
    let elements: Vec<_> = scope.scalars.iter().map(|&bits| Element::Bits(bits)).chain(pointers).collect();
    let mut types: Vec<_> = elements.iter().map(|&element| Type { element, shape: None }).collect();
    let fixed = scope.lanes.iter().map(|&lanes| (lanes, false, scope.widest_vector));
    let scalable = scope.scalable_lanes.iter().map(|&lanes| (lanes, true, scope.widest_scalable_vector));
    for (lanes, is_scalable, widest) in fixed.chain(scalable) {
        let vectors = elements.iter().map(|&element| Type { element, shape: Some((lanes, is_scalable)) });
        types.extend(vectors.filter(|vector| match vector.bits() {
            Some(bits) => bits <= 64 && bits * lanes <= widest,
            None if is_scalable => lanes * 32 <= widest,
            None => lanes == 2,
        }));
    }
    types
}

/// The memory operands that a load or store of `value` may have, with rising alignments.
fn accesses(opcode: &str, value: Type, types: &[Type]) -> Vec<Memory> {
    let extends = opcode.ends_with("EXTLOAD");
    let fits = |&&ty: &&Type| {
        let is_integer_form = ty.is_scalar() && value.has_size(ty, |value, memory| value == memory);
        ty.is_narrower_than(value) || !extends && (ty == value || is_integer_form)
    };
    let mut accesses = Vec::new();
    for &ty in types.iter().filter(fits) {
        for is_atomic in [false, true] {
            if !is_atomic || !value.is_vector() && !opcode.starts_with("G_INDEXED") {
                accesses.extend(LOG_ALIGNS.map(|log_align| Memory { ty, log_align, is_atomic }));
            }
        }
    }
    accesses
}

/// Whether an instruction may have these types at its type indices 0 and 1.
fn go_together(opcode: &str, first: Type, second: Type) -> bool {
    let same_shape = first.shape == second.shape;
    let (first_is_pointer, second_is_pointer) = (first.bits().is_none(), second.bits().is_none());
    let are_like_vectors = first.is_vector()
        && second.is_vector()
        && first.element == second.element
        && first.is_scalable() == second.is_scalable();
    match opcode {
        "G_ANYEXT" | "G_SEXT" | "G_ZEXT" | "G_FPEXT" => second.is_narrower_than(first),
        _ if opcode.starts_with("G_TRUNC") || opcode.contains("FPTRUNC") => first.is_narrower_than(second),
        "G_BITCAST" => {
            first != second && first_is_pointer == second_is_pointer && first.has_size(second, |a, b| a == b)
        }
        "G_MERGE_VALUES" => !first.is_vector() && second.is_scalar() && second.divides(first),
        "G_UNMERGE_VALUES" => first.divides(second) || first.is_lane_of(second) && !second.is_scalable(),
        "G_EXTRACT" => first.has_size(second, |part, whole| part < whole),
        "G_INSERT" => second.has_size(first, |part, whole| part < whole),
        "G_BUILD_VECTOR" => second.is_lane_of(first) && !first.is_scalable(),
        "G_BUILD_VECTOR_TRUNC" => {
            first.is_vector() && !first_is_pointer && second.is_scalar() && first.bits() < second.bits()
        }
        "G_SPLAT_VECTOR" => first.is_scalable() && !second.is_vector(),
        "G_CONCAT_VECTORS" | "G_INSERT_SUBVECTOR" => are_like_vectors && second.divides(first),
        "G_EXTRACT_SUBVECTOR" => are_like_vectors && first.divides(second),
        "G_SHUFFLE_VECTOR" => are_like_vectors,
        _ if opcode.starts_with("G_VECREDUCE") => first.is_scalar() && second.is_vector() && !second_is_pointer,
        "G_SELECT" => !second_is_pointer && (same_shape || second.is_scalar()),
        "G_ICMP" => same_shape && !first_is_pointer,
        "G_PTRTOINT" => same_shape && !first_is_pointer && second_is_pointer,
        "G_INTTOPTR" | "G_PTR_ADD" | "G_PTRMASK" | "G_BRJT" | "G_DYN_STACKALLOC" | "G_PTRAUTH_GLOBAL_VALUE" => {
            same_shape && first_is_pointer && !second_is_pointer
        }
        "G_ADDRSPACE_CAST" => same_shape && first_is_pointer && second_is_pointer && first != second,
        _ => same_shape && !first_is_pointer && !second_is_pointer,
    }
}
