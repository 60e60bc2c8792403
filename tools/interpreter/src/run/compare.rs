//! Whether one function does only what another allows.

use combiner_runtime::ir::{Function, Inst};
use combiner_runtime::text::{Names, describe};
use combiner_runtime::{Combiner, op};

use super::{Cell, Ending, Event, EventKind, Interpreter, Run, Side};

/// The most inputs that a description lists.
const MAX_SHOWN: usize = 12;

/// The first thing that a changed function does and the original does not allow.
#[derive(Clone, Debug)]
pub struct Difference {
    /// The seed of the runs that show it.
    pub seed: u64,
    /// Where the changed function shows it; at its end or between blocks, nowhere.
    place: Option<Inst>,
    what: String,
    /// The registers of the changed function's run.
    registers: Vec<Vec<Cell>>,
}

impl Interpreter<'_> {
    /// Runs both functions on the inputs of `seed`. `after` must have been made from a clone of `before`.
    /// Gives whether both ran to the end; if not, they were compared as far as both came.
    ///
    /// # Errors
    /// If `after` does something that `before` does not allow.
    pub fn compare(&self, before: &Function, after: &Function, seed: u64) -> Result<bool, Difference> {
        let (old, new) = (self.run(before, Side::Before, seed), self.run(after, Side::After, seed));
        match first_difference(&old, &new) {
            Some((place, what)) => Err(Difference { seed, place, what, registers: new.registers }),
            None => Ok(old.ending == Ending::Finished && new.ending == Ending::Finished),
        }
    }
}

fn first_difference(old: &Run, new: &Run) -> Option<(Option<Inst>, String)> {
    let differing = old.events.iter().zip(&new.events).find_map(|(old, new)| Some((new.inst, difference(old, new)?)));
    differing.or_else(|| match (old.ending, new.ending) {
        (Ending::Finished, Ending::Undefined(inst)) => Some((Some(inst), "behaviour is now undefined".to_owned())),
        _ => None,
    })
}

fn difference(old: &Event, new: &Event) -> Option<String> {
    if old.kind != new.kind {
        return Some(format!("{} comes instead of {}", new.kind.describe(), old.kind.describe()));
    }
    let allows = |old: &[Cell], new: &[Cell]| old.iter().zip(new).all(|(old, new)| old.allows(*new));
    if let Some((index, (old, new))) =
        old.operands.iter().zip(&new.operands).enumerate().find(|(_, (old, new))| !allows(old, new))
    {
        return Some(format!("operand {index} was {} and is now {}", lanes(old), lanes(new)));
    }
    let (old, new) = (old.memory.as_ref()?, new.memory.as_ref()?);
    let address = *old.written.keys().chain(new.written.keys()).find(|&&at| !old.get(at).allows(new.get(at)))?;
    Some(format!("the byte at {:#x} was {} and is now {}", address.1, old.get(address), new.get(address)))
}

fn lanes(lanes: &[Cell]) -> String {
    let text = lanes.iter().map(Cell::to_string).collect::<Vec<_>>().join(", ");
    if lanes.len() == 1 { text } else { format!("<{text}>") }
}

impl EventKind {
    fn describe(self) -> String {
        match self {
            Self::Enter(block) => format!("a branch to %bb.{}", block.0),
            Self::Effect(_) => "an instruction with an effect".to_owned(),
            Self::Access { is_store, bits } => {
                format!("a volatile or atomic {} of {bits} bits", if is_store { "store" } else { "load" })
            }
            Self::End => "the end".to_owned(),
        }
    }
}

impl Difference {
    /// What differs and where, with the values that the changed function's arguments last had.
    pub fn describe(&self, cx: &Combiner<'_>, names: &dyn Names) -> String {
        let place = self.place.map(|inst| format!("at `{}`, ", describe(inst, cx, names))).unwrap_or_default();
        let is_opaque = |inst: &Inst| matches!(cx.opcode(*inst), op::OTHER | op::OTHER_STAYS | op::OTHER_PURE);
        let inputs = cx.blocks().flat_map(|block| cx.insts(block)).filter(is_opaque).flat_map(|inst| cx.results(inst));
        let held = inputs
            .map(|input| input.value())
            .map(|value| (value, &self.registers[value.index()]))
            .filter(|(_, held)| !held.is_empty());
        let held: Vec<_> =
            held.take(MAX_SHOWN).map(|(value, held)| format!("%{} = {}", names.register(value), lanes(held))).collect();
        let with = if held.is_empty() { String::new() } else { format!(", with {}", held.join(", ")) };
        format!("{place}{}{with}", self.what)
    }
}
