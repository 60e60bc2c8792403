//! Target triples.

use super::Features;

/// A triple as it was typed, such as `aarch64`, `arm64-apple-ios17` or `amdgcn--amdhsa`.
#[derive(Clone, Copy, Debug)]
pub struct Triple<'a>(pub &'a str);

impl<'a> Triple<'a> {
    /// The architecture.
    pub fn arch(self) -> &'a str {
        self.0.split_once('-').map_or(self.0, |(arch, _)| arch)
    }

    /// Whether the vendor, system or environment is `name`, with or without a version after it.
    pub fn names(self, name: &str) -> bool {
        self.0.split('-').skip(1).any(|part| part.starts_with(name))
    }

    /// Whether the system is one of Apple's.
    pub fn is_darwin(self) -> bool {
        const SYSTEMS: [&str; 9] =
            ["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "bridgeos", "driverkit"];
        SYSTEMS.iter().any(|system| self.names(system))
    }
}

/// What a triple settles, before `-mcpu` and `-mattr` are read.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    /// The CPU when none is named.
    pub default_cpu: &'static str,
    /// The CPU that the name `generic` stands for.
    pub generic_cpu: &'static str,
    /// Features that apply after the CPU's and before the user's, written as for `-mattr`.
    pub default_features: &'static str,
    /// Adds the features that LLVM derives from the others, and refuses a set that LLVM refuses. It is also given
    /// the user's list.
    pub complete_features: fn(&mut Features, &str) -> Result<(), String>,
    /// Whether the most significant byte comes first in memory.
    pub is_big_endian: bool,
    /// The width of a pointer into an address space.
    pub pointer_bits: fn(u32) -> u32,
}
