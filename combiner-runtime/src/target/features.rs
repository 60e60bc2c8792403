//! Sets of subtarget features, resolved as LLVM resolves them.

use rustc_hash::FxHashSet;

use super::Target;

/// The features that are on, by their `-mattr` names.
#[derive(Clone, Debug)]
pub struct Features(FxHashSet<&'static str>);

impl Features {
    /// The features of `cpu`, those that only tune for it included.
    pub(super) fn of_cpu(target: &Target, cpu: &str) -> Result<Self, String> {
        let cpus = target.tables.cpus;
        let features = cpus.get(cpu).ok_or_else(|| cpus.unknown(target.name, "CPU", cpu))?;
        Ok(Self(features.split_ascii_whitespace().collect()))
    }

    /// Exactly these features, without what they imply. A name that the table lacks is one that nothing asks for.
    pub(super) fn exactly(target: &Target, names: impl Iterator<Item = impl AsRef<str>>) -> Self {
        Self(names.filter_map(|name| Some(target.tables.features.row(name.as_ref())?.0)).collect())
    }

    /// Applies a list such as `+sve,-neon` from left to right. Turning a feature on turns on what it implies, and
    /// turning it off turns off what implies it.
    pub(super) fn apply(&mut self, target: &Target, list: &str) -> Result<(), String> {
        let table = target.tables.features;
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let name = item.strip_prefix(['+', '-']).unwrap_or(item);
            let row = table.row(name).or_else(|| table.row(&name.to_ascii_lowercase()));
            let (name, implied) = row.ok_or_else(|| table.unknown(target.name, "feature", name))?;
            if !item.starts_with('-') {
                self.0.insert(name);
                self.0.extend(implied.split_ascii_whitespace());
            } else if self.0.remove(name) {
                self.0.retain(|other| table.get(other).is_none_or(|implied| implied.split(' ').all(|it| it != name)));
            }
        }
        Ok(())
    }

    /// Whether `feature` is on.
    #[inline]
    pub fn has(&self, feature: &str) -> bool {
        self.0.contains(feature)
    }

    /// Turns one feature on or off, and no other with it.
    pub fn set(&mut self, feature: &'static str, is_on: bool) {
        if is_on {
            self.0.insert(feature);
        } else {
            self.0.remove(feature);
        }
    }
}
