//! A target with its triple, CPU and features settled.

use std::sync::Arc;

use super::legality::Legality;
use super::{Action, Features, Platform, Query, Target, Triple};

/// What one function is compiled for.
#[derive(Clone)]
pub struct Subtarget {
    target: &'static Target,
    platform: Platform,
    is_darwin: bool,
    features: Features,
    legality: Legality,
}

impl Subtarget {
    pub(super) fn new(target: &'static Target, triple: Triple<'_>, cpu: &str, list: &str) -> Result<Self, String> {
        let platform =
            (target.platform)(triple).ok_or_else(|| format!("`{}` is not a triple of {}", triple.0, target.name))?;
        let cpu = match cpu {
            "" => platform.default_cpu,
            "generic" => platform.generic_cpu,
            named => named,
        };
        let mut features = Features::of_cpu(target, cpu)?;
        features.apply(target, platform.default_features)?;
        features.apply(target, list)?;
        (platform.complete_features)(&mut features, list)?;
        let legality = Legality::new(target, &features);
        Ok(Self { target, platform, is_darwin: triple.is_darwin(), features, legality })
    }

    /// A subtarget that LLVM has already settled. `is_legal` answers the queries that the tables have no entry for.
    /// Gives `None` if the triple is another target's.
    pub fn live(
        target: &'static Target,
        triple: &str,
        features: impl Iterator<Item = impl AsRef<str>>,
        is_legal: impl Fn(&Query) -> bool + Send + Sync + 'static,
    ) -> Option<Self> {
        let (platform, features) = ((target.platform)(Triple(triple))?, Features::exactly(target, features));
        let legality = Legality::new(target, &features).with_oracle(Arc::new(is_legal));
        Some(Self { target, platform, is_darwin: Triple(triple).is_darwin(), features, legality })
    }

    /// The target.
    #[inline]
    pub fn target(&self) -> &'static Target {
        self.target
    }

    /// Whether the most significant byte comes first in memory.
    #[inline]
    pub fn is_big_endian(&self) -> bool {
        self.platform.is_big_endian
    }

    /// The width of a pointer into `address_space`.
    #[inline]
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        (self.platform.pointer_bits)(address_space)
    }

    /// Whether the system is one of Apple's.
    #[inline]
    pub fn is_darwin(&self) -> bool {
        self.is_darwin
    }

    /// Whether `feature`, named as in `-mattr` without a sign, is on.
    #[inline]
    pub fn has(&self, feature: &str) -> bool {
        self.features.has(feature)
    }

    /// What the legalizer does with an instruction.
    pub fn action(&self, query: &Query) -> Action {
        self.legality.action(query)
    }

    /// A number. Two subtargets with the same one, of any targets, give every query the same [`Self::action`].
    #[inline]
    pub fn legality_id(&self) -> u32 {
        self.legality.id
    }
}

impl std::fmt::Debug for Subtarget {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Subtarget").field("target", self.target).field("features", &self.features).finish()
    }
}
