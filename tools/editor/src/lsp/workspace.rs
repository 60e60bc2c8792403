//! The open files, the rule sets that they belong to, and the errors in those.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use combine_dsl::{Analysis, Buffers, Diagnostic, Libraries, PRELUDE, SourceFile, Sources, Span, normalize};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::protocol;

/// Names are global, so a file is checked with the set that it is part of. By convention this file starts a set.
const ROOT: &str = "all.rules";

pub struct Workspace {
    pub libraries: Libraries,
    pub buffers: Buffers,
    /// How the client spells each open file.
    uris: FxHashMap<PathBuf, String>,
    /// Copies of the built-in files, for an editor to show.
    copies: TempDir,
}

impl Workspace {
    pub fn new(libraries: Libraries) -> Result<Self> {
        let copies = tempfile::Builder::new().prefix("gicombine-").tempdir().context("cannot make a folder")?;
        Ok(Self { libraries, buffers: Buffers::default(), uris: FxHashMap::default(), copies })
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        // Its canonical path changes when a new file is first saved.
        self.close(uri);
        let path = protocol::path(uri);
        self.buffers.insert(path.clone(), normalize(text));
        self.uris.insert(path, uri.to_owned());
    }

    pub fn close(&mut self, uri: &str) {
        for (path, _) in self.uris.extract_if(|_, open| open == uri) {
            self.buffers.remove(&path);
        }
    }

    /// The open file that a request is about.
    pub fn document(&self, params: &Value) -> Result<(PathBuf, &str)> {
        let found = self.uris.iter().find(|(_, uri)| params["textDocument"]["uri"] == **uri);
        let (path, _) = found.context("the file is not open")?;
        Ok((path.clone(), &self.buffers[path]))
    }

    pub fn uri(&self, path: &Path) -> String {
        self.uris.get(path).cloned().unwrap_or_else(|| protocol::uri(path))
    }

    /// Checks an open file within the outermost set that includes it, or else alone. Also gives its number there.
    pub fn analyze(&self, path: &Path) -> (Analysis, u32) {
        self.analyze_with(path, &self.buffers)
    }

    pub fn analyze_with(&self, path: &Path, buffers: &Buffers) -> (Analysis, u32) {
        let roots: Vec<_> = path.ancestors().skip(1).map(|folder| folder.join(ROOT)).collect();
        let within = |root: &Path| {
            let analysis = combine_dsl::analyze(&self.libraries, root, buffers);
            let file = analysis.program.sources.0.iter().position(|file| editable(file).as_deref() == Some(path))?;
            Some((analysis, file as u32))
        };
        let in_set = roots.iter().rev().filter(|root| root.is_file()).find_map(|root| within(root));
        in_set.or_else(|| within(path)).unwrap_or_else(|| {
            // The file has moved since it was opened.
            (combine_dsl::analyze(&self.libraries, path, buffers), u32::MAX)
        })
    }

    /// A place as the protocol spells it. A built-in file is first written out.
    pub fn location(&self, sources: &Sources, span: Span) -> Result<Value> {
        let file = sources.file(span);
        let path = editable(file).unwrap_or_else(|| self.copies.path().join(&file.path));
        if !file.is_on_disk && !path.exists() {
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(&path, &file.text)?;
            let mut permissions = fs::metadata(&path)?.permissions();
            permissions.set_readonly(true);
            fs::set_permissions(&path, permissions)?;
        }
        Ok(json!({ "uri": self.uri(&path), "range": protocol::range(&file.text, span.range()) }))
    }

    /// The errors of each open file, and of each file in the same set.
    pub fn diagnostics(&self) -> FxHashMap<PathBuf, Vec<Value>> {
        let mut found: FxHashMap<PathBuf, Vec<Value>> = FxHashMap::default();
        for (path, text) in &self.buffers {
            if found.contains_key(path) {
                continue;
            }
            // These are built in, so checking them again would declare everything twice.
            let is_prelude = path.parent().is_some_and(|folder| folder.ends_with(PRELUDE));
            if is_prelude || path.starts_with(protocol::canonical(self.copies.path())) {
                let errors = combine_dsl::check_syntax(path, text).err().map_or(Vec::new(), |refusal| refusal.errors);
                let show = |error: &Diagnostic| diagnostic(error, text, error.span, Vec::new());
                found.insert(path.clone(), errors.iter().map(show).collect());
                continue;
            }
            let (Analysis { program, errors, .. }, _) = self.analyze(path);
            let sources = &program.sources;
            let mut set: FxHashMap<_, _> = sources.0.iter().filter_map(editable).map(|path| (path, vec![])).collect();
            for error in &errors {
                // An error in a built-in file is shown at the user's line that takes part in it.
                let places = error.span.iter().chain(error.related.iter().map(|(span, _)| span));
                let place = places.copied().find(|span| sources.file(*span).is_on_disk);
                let file = place.map(|span| sources.file(span));
                let relate = |(span, message): &(Span, String)| {
                    Some(json!({ "location": self.location(sources, *span).ok()?, "message": message }))
                };
                let related = error.related.iter().filter_map(relate).collect();
                let shown = diagnostic(error, file.map_or(text, |file| &file.text), place, related);
                set.entry(file.and_then(editable).unwrap_or_else(|| path.clone())).or_default().push(shown);
            }
            found.extend(set);
        }
        found
    }
}

/// The canonical path of a file, unless it is built in.
pub fn editable(file: &SourceFile) -> Option<PathBuf> {
    file.is_on_disk.then(|| protocol::canonical(&file.path))
}

fn diagnostic(error: &Diagnostic, text: &str, place: Option<Span>, related: Vec<Value>) -> Value {
    let help = error.help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"));
    json!({
        "range": protocol::range(text, place.map_or(0..0, Span::range)),
        "severity": 1,
        "source": "gicombine",
        "message": format!("{}{help}", error.message),
        "relatedInformation": related,
    })
}
