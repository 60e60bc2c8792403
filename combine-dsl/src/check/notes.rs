//! What the checker worked out about a rule's names, in words, for an editor to show.

use super::body::{Binding, Body, Typed};
use super::types::{Argument, Class};
use crate::Span;
use crate::program::Sort;

/// What one name of one `match` holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    /// The `match`, with all that follows it.
    pub scope: Span,
    /// The name, with its `$`.
    pub name: String,
    /// Its sort, or for a register what is known of its type.
    pub description: String,
}

impl Body<'_, '_> {
    /// A note for each name that is in scope at the end of a variant.
    pub fn notes(&self, scope: Span) -> Vec<Note> {
        let bound = self.scope.iter().filter_map(|(name, binding)| match binding {
            Binding::Value(value) => Some((name, value)),
            _ => None,
        });
        let built = self.definitions.built().filter(|(name, _)| self.definitions.matched(name).is_none());
        let values: Vec<_> = bound.chain(built).collect();
        let note = |&(name, value): &(&String, &Typed)| {
            let ty = value.class.and_then(|class| self.spell_type(class, name, &values));
            let description = match (&value.sort, ty) {
                (Sort::Type, Some(ty)) => format!("type = {ty}"),
                (sort, Some(ty)) => format!("{sort} of type {ty}"),
                (sort, None) => sort.to_string(),
            };
            Note { scope, name: name.clone(), description }
        };
        values.iter().map(note).collect()
    }

    /// A way to write the type that does not use the name `own`.
    fn spell_type(&self, class: Class, own: &str, values: &[(&String, &Typed)]) -> Option<String> {
        let peer = |sort: Sort| {
            let is_peer = |value: &Typed| value.class.is_some_and(|other| self.types.are_equal(class, other));
            values.iter().find(|(name, value)| *name != own && value.sort == sort && is_peer(value)).map(|peer| peer.0)
        };
        let call = || {
            let (function, arguments) = self.types.call_of(class)?;
            let spell = |argument: &Argument| match *argument {
                Argument::Int(value) => Some(value.to_string()),
                Argument::Type(inner) => {
                    let is_it = |value: &Typed| value.class.is_some_and(|other| self.types.are_equal(inner, other));
                    Some(values.iter().find(|(_, value)| is_it(value)).map_or("_", |(name, _)| name).to_owned())
                }
            };
            let arguments = arguments.iter().map(spell).collect::<Option<Vec<_>>>()?.join(", ");
            Some(match self.all.program[function].name.as_str() {
                "scalar" => format!("s{arguments}"),
                "pointer" => format!("p{arguments}"),
                name => format!("{name}({arguments})"),
            })
        };
        peer(Sort::Type).cloned().or_else(call).or_else(|| Some(format!("type({})", peer(Sort::Reg)?)))
    }
}
