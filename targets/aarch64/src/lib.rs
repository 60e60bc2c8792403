//! The AArch64 combiners. A host reads a function, runs a pass on it, and prints it:
//!
//! ```
//! use combiner_runtime::ir::Function;
//! use combiner_runtime::text::{MirFile, Options, Reader};
//! use combiner_runtime::{Engine, Switches};
//! use gicombine_aarch64::TARGET;
//!
//! let mir = "name: f
//! body: |
//!   bb.0:
//!     %x:_(s64) = COPY $x0
//!     %eight:_(s64) = G_CONSTANT i64 8
//!     %d:_(s64) = G_MUL %x, %eight
//!     $x0 = COPY %d
//! ";
//! let (file, options) = (MirFile::split(mir).unwrap(), Options { triple: "aarch64".into(), ..Options::default() });
//! let (mut reader, mut function) = (Reader::new(&file, &TARGET, &options), Function::default());
//! reader.read(file.functions()[0], &mut function).unwrap();
//!
//! let pass = TARGET.rules.passes.iter().find(|pass| pass.name == "aarch64-prelegalizer-combiner").unwrap();
//! let outcome = Engine::default().run(&mut function, reader.subtarget(), pass, &Switches::all(pass));
//!
//! let mut printed = String::new();
//! reader.print(&function, &mut printed);
//! assert!(outcome.changed && printed.contains("G_SHL %x"));
//! ```

mod externs;
mod hooks;
mod native;

combiner_runtime::include_rules!();

use combiner_runtime::target::{Platform, Target, Triple};

/// A rule looks at no more users of one value than this, so that its time does not grow with the function.
const MAX_USERS: u32 = 64;

/// AArch64, in either byte order.
pub static TARGET: Target = Target {
    name: "aarch64",
    banks: &["gpr", "fpr", "cc"],
    rules: &generated::RULES,
    hooks: &hooks::AArch64,
    platform,
    tables: combiner_runtime::include_tables!(),
};

fn platform(triple: Triple<'_>) -> Option<Platform> {
    let (is_big_endian, is_ilp32) = match triple.arch() {
        "aarch64" | "arm64" | "arm64e" | "arm64ec" | "aarch64_lfi" => (false, false),
        "aarch64_be" | "arm64eb" => (true, false),
        "aarch64_32" | "arm64_32" => (false, true),
        _ => return None,
    };
    Some(Platform {
        default_cpu: if triple.arch() == "arm64e" { "apple-a12" } else { "generic" },
        generic_cpu: "generic",
        default_features: "",
        complete_features: |_, _| Ok(()),
        is_big_endian,
        // Address spaces 270 and 271 hold Windows's `__ptr32`, and 272 its `__ptr64`.
        pointer_bits: if is_ilp32 || triple.names("gnu_ilp32") {
            |address_space| if address_space == 272 { 64 } else { 32 }
        } else {
            |address_space| if matches!(address_space, 270 | 271) { 32 } else { 64 }
        },
    })
}
