//! Suggestions for misspelled names.

/// `; did you mean ...?` with the candidate nearest to `name`, or nothing if none is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    const LONGEST_NAME: usize = 200;
    if name.len() > LONGEST_NAME {
        return String::new();
    }
    let scored = candidates.into_iter().map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate));
    match scored.min().filter(|&(distance, _)| distance <= name.len().div_ceil(2)) {
        Some((_, nearest)) => format!("; did you mean `{nearest}`?"),
        None => String::new(),
    }
}
