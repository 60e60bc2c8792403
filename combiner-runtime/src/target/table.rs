//! Sorted text that is searched where it lies, so that a table costs nothing until it is asked.

/// The files of a target's `tables` folder. `docs/targets.md` gives their formats.
#[derive(Clone, Copy)]
pub struct Tables {
    /// Each CPU, with all its features.
    pub cpus: Table,
    /// Each feature, with all that it implies.
    pub features: Table,
    /// The target's own generic opcodes and its barriers.
    pub opcodes: Table,
    /// The types at which each generic opcode may be legal, with the number of a condition.
    pub legality: Table,
    /// For each condition, the features that decide the action.
    pub conditions: Table,
}

/// Includes the [`Tables`] in the calling crate's `tables` folder.
#[macro_export]
macro_rules! include_tables {
    () => {
        $crate::include_tables!(cpus features opcodes legality conditions)
    };
    ($($name:ident)+) => {
        $crate::target::Tables {$(
            $name: $crate::target::Table(include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"), "/tables/", stringify!($name), ".tsv"
            ))),
        )+}
    };
}

/// One line of comment, then rows of a key, a tab and a value, sorted by key.
#[derive(Clone, Copy)]
pub struct Table(pub &'static str);

impl Table {
    /// Every key with its value.
    pub fn rows(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.lines().filter_map(|line| line.split_once('\t'))
    }

    /// The value of `key`.
    pub fn get(self, key: &str) -> Option<&'static str> {
        self.row(key).map(|(_, value)| value)
    }

    /// The row of `key`.
    pub(super) fn row(self, key: &str) -> Option<(&'static str, &'static str)> {
        self.floor(key).filter(|(found, _)| *found == key)
    }

    /// The last row whose key is not above `key`.
    pub(super) fn floor(self, key: &str) -> Option<(&'static str, &'static str)> {
        let bytes = self.0.as_bytes();
        let (mut low, mut high, mut best) = (memchr::memchr(b'\n', bytes)? + 1, bytes.len(), None);
        while low < high {
            let middle = low.midpoint(high);
            let start = memchr::memrchr(b'\n', &bytes[..middle])? + 1;
            let tab = start + memchr::memchr(b'\t', &bytes[start..])?;
            if &bytes[start..tab] <= key.as_bytes() {
                let end = tab + memchr::memchr(b'\n', &bytes[tab..])?;
                best = Some((&self.0[start..tab], &self.0[tab + 1..end]));
                low = end + 1;
            } else {
                high = start;
            }
        }
        best
    }

    /// The message for a `key` that is not in this table of `kind`s, with the nearest that is.
    pub(super) fn unknown(self, target: &str, kind: &str, key: &str) -> String {
        let nearest = self.rows().map(|(known, _)| (strsim::damerau_levenshtein(known, key), known)).min();
        match nearest {
            Some((..=2, known)) => format!("unknown {target} {kind} `{key}`; did you mean `{known}`?"),
            _ => format!("unknown {target} {kind} `{key}`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Table;

    const TABLE: Table = Table("# A comment.\nb\t1\nb c\t\nd\ta long value, longer than all the other rows\nf\t4\n");

    #[test]
    fn finds_every_row_and_nothing_else() {
        assert_eq!(TABLE.rows().count(), 4);
        for (key, value) in TABLE.rows() {
            assert_eq!(TABLE.get(key), Some(value));
        }
        for key in ["", "# A comment.", "a", "b ", "c", "e", "g", "é"] {
            assert_eq!(TABLE.get(key), None);
        }
    }

    #[test]
    fn floor_is_the_row_before_a_missing_key() {
        let floors = ["a", "c", "e", "z"].map(|key| TABLE.floor(key).map(|(found, _)| found));
        assert_eq!(floors, [None, Some("b c"), Some("d"), Some("f")]);
    }
}
