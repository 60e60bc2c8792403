//! The programs that are compiled.

use std::fmt;

use anyhow::{Context, Result};

/// Where a program comes from.
#[derive(Clone, Copy, Debug)]
pub enum Program {
    /// A C library, with a driver in `xtask/programs`.
    Library(&'static Library),
    /// A random program from csmith.
    Random { seed: u32 },
    /// A sample of the OpenCL library for AMDGPU, which is compiled but cannot be run.
    Libclc,
}

/// A C library whose sources a crate holds.
#[derive(Debug)]
pub struct Library {
    pub name: &'static str,
    pub package: &'static str,
    pub version: &'static str,
    /// The folder of the sources within the crate.
    pub root: &'static str,
    /// Files, and folders of them.
    pub sources: &'static [&'static str],
    pub flags: &'static [&'static str],
    /// One function in this many is measured, because llc's time to read MIR grows with the square of its size.
    pub every: usize,
    /// Triples and functions that LLVM's GlobalISel miscompiles with every combine off.
    pub miscompiled: &'static [(&'static str, &'static str)],
}

static LIBRARIES: [Library; 7] = [
    Library {
        name: "bzip2",
        package: "bzip2-sys",
        version: "0.1.13",
        root: "bzip2-1.0.8",
        sources: &["blocksort.c", "bzlib.c", "compress.c", "crctable.c", "decompress.c", "huffman.c", "randtable.c"],
        flags: &[],
        every: 1,
        miscompiled: &[],
    },
    Library {
        name: "lz4",
        package: "lz4-sys",
        version: "1.11.1",
        root: "liblz4/lib",
        sources: &["lz4.c", "lz4hc.c"],
        flags: &[],
        every: 1,
        miscompiled: &[],
    },
    Library {
        name: "zstd",
        package: "zstd-sys",
        version: "2.2.1",
        root: "zstd/lib",
        sources: &["common", "compress", "decompress"],
        flags: &["-DZSTD_DISABLE_ASM", "-DZSTD_TRACE=0"],
        every: 3,
        miscompiled: &[],
    },
    Library {
        name: "lua",
        package: "lua-src",
        version: "551.1.1",
        root: "lua-5.4.9",
        sources: &["."],
        flags: &[],
        every: 1,
        miscompiled: &[],
    },
    Library {
        name: "sqlite",
        package: "libsqlite3-sys",
        version: "0.41.0",
        root: "sqlite3",
        sources: &["sqlite3.c"],
        flags: &["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION", "-DSQLITE_ENABLE_MATH_FUNCTIONS"],
        every: 4,
        miscompiled: &[("riscv64-linux-gnu", "sqlite3VdbeExec")],
    },
    Library {
        name: "webp",
        package: "libwebp-sys",
        version: "0.14.5",
        root: "vendor",
        sources: &["src/dec", "src/dsp", "src/enc", "src/utils", "sharpyuv"],
        flags: &["-DNDEBUG", "-ffp-contract=off"],
        every: 1,
        miscompiled: &[],
    },
    Library {
        name: "zlib",
        package: "libz-sys",
        version: "1.1.33",
        root: "src/zlib",
        sources: &["."],
        flags: &["-DHAVE_UNISTD_H"],
        every: 1,
        miscompiled: &[],
    },
];

impl Program {
    /// Every program that is not random.
    pub fn all() -> impl Iterator<Item = Self> {
        LIBRARIES.iter().map(Self::Library).chain([Self::Libclc])
    }

    /// The programs that a name such as `zlib`, `csmith:7` or `csmith:1-20` stands for.
    pub fn named(name: &str) -> Result<Vec<Self>> {
        if let Some(seeds) = name.strip_prefix("csmith:") {
            let (first, last) = seeds.split_once('-').unwrap_or((seeds, seeds));
            let parse = |seed: &str| seed.parse::<u32>().with_context(|| format!("`{seed}` in `{name}` is not a seed"));
            return Ok((parse(first)?..=parse(last)?).map(|seed| Self::Random { seed }).collect());
        }
        let found = Self::all().find(|program| program.to_string() == name).with_context(|| {
            let names: Vec<_> = Self::all().map(|program| program.to_string()).collect();
            format!("there is no program `{name}`; there are {} and csmith:FIRST-LAST", names.join(", "))
        })?;
        Ok(vec![found])
    }
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Library(library) => out.write_str(library.name),
            Self::Random { seed } => write!(out, "csmith{seed}"),
            Self::Libclc => out.write_str("libclc"),
        }
    }
}
