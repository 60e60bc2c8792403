//! Reads one function after another, and prints each again.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Names;
use super::error::{Error, Fault, Result, refuse};
use super::file::MirFile;
use super::listing::Listing;
use super::module::{IrAttributes, yaml_name};
use super::print::Printer;
use super::read::{FunctionReader, Header, Mnemonics, Scratch};
use crate::ir::{Attributes, Denormals, Function, Value};
use crate::target::{Subtarget, Target};

/// What llc's flags say about every function of a file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-mtriple`, or the module's triple.
    pub triple: String,
    /// `-mcpu`, for functions with no `target-cpu` attribute.
    pub cpu: String,
    /// `-mattr`, which is applied after a function's `target-features` attribute.
    pub features: String,
    /// Whether `-code-model` is neither `small` nor `tiny`.
    pub has_far_globals: bool,
    /// `-denormal-fp-math`, for functions with no such attribute.
    pub denormals: Denormals,
    /// `-denormal-fp-math-f32`, for functions with no such attribute.
    pub denormals_f32: Option<Denormals>,
    /// `-simplify-mir`: print no successors or register details that a reader would assume.
    pub simplify: bool,
}

/// The mode that a `denormal-fp-math` attribute or flag spells: one word, or one for results and one for operands.
pub fn parse_denormals(text: &str) -> Denormals {
    match text {
        "" | "ieee" | "ieee,ieee" => Denormals::Ieee,
        "preserve-sign" | "preserve-sign,preserve-sign" => Denormals::Flushed,
        _ => Denormals::Other,
    }
}

/// What a [`Reader`] has learnt about its target, for the reader of the next chunk with the same options.
#[derive(Default)]
pub struct ReaderCache {
    mnemonics: Mnemonics,
    subtargets: Vec<Subtarget>,
    /// The index in `subtargets` for each CPU and list of features.
    subtarget_indices: FxHashMap<Box<str>, FxHashMap<Box<str>, usize>>,
}

/// Reads and prints the functions of one file. It keeps its buffers, so use one for many functions.
pub struct Reader<'a> {
    file: &'a MirFile<'a>,
    target: &'static Target,
    options: &'a Options,
    cache: ReaderCache,
    current_subtarget: usize,
    listing: Listing<'a>,
    scratch: Scratch<'a>,
    warnings: Vec<String>,
}

impl<'a> Reader<'a> {
    /// A reader of the functions of `file`.
    pub fn new(file: &'a MirFile<'a>, target: &'static Target, options: &'a Options) -> Self {
        let (cache, listing, scratch, warnings) = Default::default();
        Self { file, target, options, cache, current_subtarget: 0, listing, scratch, warnings }
    }

    /// The same, starting from what [`Self::into_cache`] gave.
    pub fn with_cache(self, cache: ReaderCache) -> Self {
        Self { cache, ..self }
    }

    /// Ends this reader, keeping what the next can use.
    pub fn into_cache(self) -> ReaderCache {
        self.cache
    }

    /// Makes `function` the one that `document`, one of [`MirFile::functions`], spells.
    ///
    /// # Errors
    /// At the first mistake. The reader can go on to another function, but has none to print.
    pub fn read(&mut self, document: &'a str, function: &mut Function) -> std::result::Result<(), Error> {
        self.try_read(document, function).map_err(|fault| fault.locate(self.file.text))
    }

    fn try_read(&mut self, document: &'a str, function: &mut Function) -> Result<()> {
        function.clear();
        self.listing.clear();
        let is_last = document.as_bytes().as_ptr_range().end == self.file.text.as_bytes().as_ptr_range().end;
        let header = Header::read(document, is_last, &mut self.listing)?;
        let name = self.listing.name;
        let attributes = match self.file.module.as_ref().map(|module| module.attributes_of(&yaml_name(name))) {
            Some(None) => refuse!(name, "the IR module does not define `{name}`"),
            found => found.flatten().unwrap_or_default(),
        };
        self.current_subtarget = self.subtarget_index(&attributes).map_err(|message| Fault::at(name, message))?;
        function.attributes = self.attributes(&header, &attributes);
        // A tagged global's address is not the plain sum of its page and its offset.
        let is_tagged =
            [attributes.features, &self.options.features].iter().any(|list| list.contains("+tagged-globals"));
        let module = self.file.module.as_deref().filter(|_| !self.options.has_far_globals && !is_tagged);
        let (subtarget, mnemonics) = (&self.cache.subtargets[self.current_subtarget], &mut self.cache.mnemonics);
        FunctionReader {
            function,
            listing: &mut self.listing,
            scratch: &mut self.scratch,
            mnemonics,
            subtarget,
            module,
        }
        .read(&header, document.len())
    }

    fn attributes(&self, header: &Header<'_>, ir: &IrAttributes<'_>) -> Attributes {
        let denormals = ir.denormals.map_or(self.options.denormals, parse_denormals);
        let denormals_f32 = ir.denormals_f32.map(parse_denormals).or(self.options.denormals_f32).unwrap_or(denormals);
        let has_mode_register = self.cache.subtargets[self.current_subtarget].target().hooks.has_mode_register();
        let [denormals, denormals_f32] =
            if has_mode_register { [Denormals::Ieee; 2] } else { [denormals, denormals_f32] };
        Attributes {
            stage: header.stage,
            optimize_for_size: ir.optimize_for_size || ir.minimize_size,
            minimize_size: ir.minimize_size,
            optimize_none: ir.optimize_none,
            no_implicit_float: ir.no_implicit_float,
            denormals_f32: header.mode.denormals_f32().unwrap_or(denormals_f32),
            denormals: header.mode.denormals().unwrap_or(denormals),
            ieee_mode: header.mode.ieee,
            clamp_nan_to_zero: header.mode.clamp_nan_to_zero,
        }
    }

    fn subtarget_index(&mut self, attributes: &IrAttributes<'a>) -> std::result::Result<usize, String> {
        let (cpu, features) = (attributes.cpu.unwrap_or(&self.options.cpu), attributes.features);
        if let Some(&known) = self.cache.subtarget_indices.get(cpu).and_then(|indices| indices.get(features)) {
            return Ok(known);
        }
        let subtarget =
            self.new_subtarget(cpu, features).or_else(|_| self.subtarget_without_unknowns(cpu, features))?;
        let index = self.cache.subtargets.len();
        self.cache.subtargets.push(subtarget);
        self.cache.subtarget_indices.entry(cpu.into()).or_default().insert(features.into(), index);
        Ok(index)
    }

    fn new_subtarget(&self, cpu: &str, features: &str) -> std::result::Result<Subtarget, String> {
        let features = format!("{features},{}", self.options.features);
        self.target.subtarget(&self.options.triple, cpu, features.trim_matches(','))
    }

    /// Like llc, this warns of a CPU or a feature in the IR that it does not know, and goes on without it.
    #[cold]
    fn subtarget_without_unknowns(&mut self, cpu: &str, features: &str) -> std::result::Result<Subtarget, String> {
        let mut is_known = |cpu: &str, feature: &str| {
            let cause = self.target.subtarget(&self.options.triple, cpu, feature).err();
            cause.map(|cause| self.warnings.push(format!("ignoring an attribute in the IR module: {cause}"))).is_none()
        };
        let cpu = if is_known(cpu, "") { cpu } else { "" };
        let features: Vec<_> = features.split(',').filter(|feature| is_known(cpu, feature)).collect();
        self.new_subtarget(cpu, &features.join(","))
    }

    /// What there has been to warn of since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// The name of the function last read, as the file spells it.
    pub fn name(&self) -> &'a str {
        self.listing.name
    }

    /// The same name with its quotes and escapes undone.
    pub fn symbol_name(&self) -> Cow<'a, [u8]> {
        yaml_name(self.listing.name)
    }

    /// The subtarget of the function last read.
    pub fn subtarget(&self) -> &Subtarget {
        &self.cache.subtargets[self.current_subtarget]
    }

    /// Whether passes may run on the function last read: it is not selected, failed or bundled.
    pub fn is_combinable(&self) -> bool {
        !self.listing.passes_through
    }

    /// Appends the function last read, as it now is, to `out`.
    pub fn print(&self, function: &Function, out: &mut String) {
        Printer::new(function, &self.listing, self.target, self.options.simplify, out).print();
    }
}

/// The names in the function last read. New registers get their numbers only when it is printed.
impl Names for Reader<'_> {
    fn function(&self) -> &str {
        self.name()
    }

    fn register(&self, value: Value) -> String {
        match self.listing.registers.get(value.index()) {
            Some(register) if register.name.is_empty() => register.number.to_string(),
            Some(register) => register.name.to_owned(),
            None => format!("new{}", value.index() - self.listing.registers.len()),
        }
    }

    fn symbol(&self, origin: u32) -> String {
        self.listing.symbols[origin as usize].to_owned()
    }

    fn mnemonic(&self, origin: u32) -> &str {
        self.listing.lines.get(origin as usize).map_or("", |line| line.mnemonic)
    }
}
