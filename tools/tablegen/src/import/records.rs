//! The output of `llvm-tblgen --dump-json`. A target has very many records, so each is parsed only when it is needed.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde_json::Value;
use serde_json::value::RawValue;

pub struct Records<'a> {
    all: HashMap<String, &'a RawValue>,
    instances: HashMap<String, &'a RawValue>,
}

pub struct Record(pub Value);

/// `(operator value:$name, ...)`.
#[derive(Clone, Copy)]
pub struct Dag<'a>(&'a Value);

/// An argument of a [`Dag`].
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Unset,
    Int(i64),
    Code(&'a str),
    Def(&'a str),
    Dag(Dag<'a>),
}

impl<'a> Records<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        let all: HashMap<_, &RawValue> = serde_json::from_str(json).context("this is not TableGen's JSON")?;
        let instances = serde_json::from_str(all.get("!instanceof").context("this is not TableGen's JSON")?.get())?;
        Ok(Self { all, instances })
    }

    /// A name that is not there gives a record with no fields.
    pub fn get(&self, name: &str) -> Record {
        Record(self.all.get(name).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default())
    }

    /// The records of a class, in the order of their files and lines.
    pub fn instances(&self, class: &str) -> Vec<Record> {
        let names = self.instances.get(class).and_then(|raw| serde_json::from_str::<Vec<String>>(raw.get()).ok());
        let mut records: Vec<_> = names.iter().flatten().map(|name| self.get(name)).collect();
        records.sort_by_cached_key(|record| {
            let (file, line) = record.place().rsplit_once(':').unwrap_or_default();
            (file.to_owned(), line.parse::<u32>().ok())
        });
        records
    }
}

impl Record {
    pub fn name(&self) -> &str {
        self.text("!name")
    }

    /// `file:line`.
    pub fn place(&self) -> &str {
        self.list("!locs").last().and_then(Value::as_str).unwrap_or_default()
    }

    pub fn is(&self, class: &str) -> bool {
        self.list("!superclasses").iter().any(|own| own == class)
    }

    pub fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap_or_default()
    }

    pub fn number(&self, field: &str) -> i64 {
        self.0[field].as_i64().unwrap_or_default()
    }

    pub fn dag(&self, field: &str) -> Dag<'_> {
        Dag(&self.0[field])
    }

    pub fn dags(&self, field: &str) -> impl Iterator<Item = Dag<'_>> {
        self.list(field).iter().map(Dag)
    }

    /// The names in a list of records.
    pub fn defs(&self, field: &str) -> impl Iterator<Item = &str> {
        self.list(field).iter().filter_map(|element| element["def"].as_str())
    }

    fn list(&self, field: &str) -> &[Value] {
        self.0[field].as_array().map_or(&[], Vec::as_slice)
    }
}

impl<'a> Dag<'a> {
    pub fn operator(self) -> &'a str {
        self.0["operator"]["def"].as_str().unwrap_or_default()
    }

    /// Each argument, with its name.
    pub fn arguments(self) -> impl Iterator<Item = (Argument<'a>, Option<&'a str>)> {
        self.0["args"].as_array().into_iter().flatten().map(|pair| {
            let argument = match &pair[0] {
                Value::String(code) => Argument::Code(code),
                Value::Null => Argument::Unset,
                other => (other.as_i64().map(Argument::Int))
                    .or(other["def"].as_str().map(Argument::Def))
                    .unwrap_or(Argument::Dag(Dag(other))),
            };
            (argument, pair[1].as_str())
        })
    }

    /// As TableGen prints it.
    pub fn source(self) -> String {
        self.0["printable"].as_str().unwrap_or_default().replace("?:$", "$")
    }
}
