//! Which instructions LLVM's legalizer leaves alone.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Features, Table, Target};
use crate::Ty;

/// What the legalizer does with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// It leaves it alone.
    Legal,
    /// It hands it to the target, which may leave it alone: see [`super::Hooks::selects_custom`].
    Custom,
    /// It rewrites or refuses it, or the tables do not say.
    Other,
}

/// An instruction, as far as its legality depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    /// The name of a generic opcode.
    pub opcode: &'static str,
    /// The type at each type index, then [`Ty::NONE`].
    pub types: [Ty; 4],
    /// The access of a load or a store.
    pub memory: Option<MemoryQuery>,
}

/// A memory access, as far as its legality depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryQuery {
    /// The type in memory.
    pub ty: Ty,
    /// The alignment in bytes.
    pub align: u64,
    /// Whether the access has an atomic ordering.
    pub is_atomic: bool,
}

/// Says whether something is legal that the table has no entry for.
type Oracle = Arc<dyn Fn(&Query) -> bool + Send + Sync>;

/// The legality table, with its conditions decided for one set of features.
#[derive(Clone)]
pub(super) struct Legality {
    table: Table,
    actions: Vec<Action>,
    oracle: Option<Oracle>,
    pub id: u32,
}

impl Legality {
    pub fn new(target: &Target, features: &Features) -> Self {
        static SEEN: Mutex<Vec<(&str, Vec<Action>)>> = Mutex::new(Vec::new());
        let actions: Vec<_> = target.tables.conditions.rows().map(|(_, clauses)| decide(clauses, features)).collect();
        let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
        let id = seen.iter().position(|(name, known)| *name == target.name && *known == actions).unwrap_or_else(|| {
            seen.push((target.name, actions.clone()));
            seen.len() - 1
        });
        Self { table: target.tables.legality, actions, oracle: None, id: id as u32 }
    }

    pub fn with_oracle(self, oracle: Oracle) -> Self {
        // Each oracle may answer differently, so each has a number of its own.
        static NEXT_ID: AtomicU32 = AtomicU32::new(u32::MAX);
        Self { oracle: Some(oracle), id: NEXT_ID.fetch_sub(1, Ordering::Relaxed), ..self }
    }

    pub fn action(&self, query: &Query) -> Action {
        match self.condition(query) {
            Some(condition) => self.actions[condition],
            None if self.oracle.as_ref().is_some_and(|is_legal| is_legal(query)) => Action::Legal,
            None => Action::Other,
        }
    }

    fn condition(&self, query: &Query) -> Option<usize> {
        let mut text = String::with_capacity(64);
        let groups = self.row(query, &mut text)?;
        text.clear();
        push_type(&mut text, query.types[0]);
        let mut condition = "";
        for word in groups.as_bytes().split(|&byte| byte == b' ') {
            match word {
                [number @ .., b':'] => condition = str::from_utf8(number).ok()?,
                _ if word == text.as_bytes() => return condition.parse().ok(),
                _ => {}
            }
        }
        None
    }

    /// The row for all of `query` but its first type.
    fn row(&self, query: &Query, key: &mut String) -> Option<&'static str> {
        key.push_str(query.opcode);
        for &ty in query.types[1..].iter().take_while(|&&ty| ty != Ty::NONE) {
            key.push(' ');
            push_type(key, ty);
        }
        let Some(memory) = query.memory else { return self.table.get(key) };
        key.push_str(if memory.is_atomic { " atomic=" } else { " memory=" });
        if memory.ty == query.types[0] {
            key.push_str("same");
        } else {
            push_type(key, memory.ty);
        }
        // A row holds from its alignment up to the next row's.
        key.push_str(" align=2^");
        let shared = key.len();
        key.push(char::from_digit(memory.align.checked_ilog2()?.min(9), 10)?);
        let (found, groups) = self.table.floor(key)?;
        found.starts_with(&key[..shared]).then_some(groups)
    }
}

/// The action of the first clause that holds in a list such as `legal +neon -sve; custom +sve`.
fn decide(clauses: &str, features: &Features) -> Action {
    let holding = clauses.split("; ").find_map(|clause| {
        let mut words = clause.split(' ');
        let action = words.next()?;
        words.all(|word| features.has(&word[1..]) == word.starts_with('+')).then_some(action)
    });
    match holding {
        Some("legal") => Action::Legal,
        Some("custom") => Action::Custom,
        _ => Action::Other,
    }
}

/// Spells a type in one word: `s32`, `p1`, `v4s16`, `nxv2s64` or `none`.
fn push_type(text: &mut String, ty: Ty) {
    if ty == Ty::NONE {
        return text.push_str("none");
    }
    let mut digits = itoa::Buffer::new();
    if ty.is_vector() {
        text.push_str(if ty.is_scalable() { "nxv" } else { "v" });
        text.push_str(digits.format(ty.lanes()));
    }
    text.push(if ty.is_pointer() { 'p' } else { 's' });
    text.push_str(digits.format(if ty.is_pointer() { ty.address_space() } else { ty.bits() }));
}
