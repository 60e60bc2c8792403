//! The style: which neighbours have a space between them, and which lines carry on the one above.

use combine_dsl::syntax::Rule;

use super::piece::Piece;

pub fn is_spaced(left: &Piece<'_>, right: &Piece<'_>) -> bool {
    let holds_next = match left.text {
        "(" | "[" | "$" | "#" | "." | ".." => !right.text.starts_with("//"),
        "<" => left.owner == Rule::vector,
        ":" => matches!(left.owner, Rule::annotation | Rule::label),
        "{" => right.text == "}",
        _ => matches!(left.owner, Rule::prefix | Rule::negative) && !left.is_comment() && !right.is_comment(),
    };
    let holds_last = match right.text {
        "," | ";" | ")" | "]" | "." | ".." | "..." => true,
        ">" => right.owner == Rule::vector,
        ":" => right.owner != Rule::expr,
        "[" => right.owner == Rule::index,
        "(" => !matches!(right.owner, Rule::inst | Rule::tuple | Rule::binder | Rule::returns),
        _ => false,
    };
    !holds_next && !holds_last
}

pub fn is_operator(piece: &Piece<'_>) -> bool {
    use Rule::{and, bit_and, bit_or, bit_xor, compare, expr, or, product, shift, sum};
    [expr, or, and, compare, bit_or, bit_xor, bit_and, shift, sum, product].contains(&piece.owner)
}

/// Whether a line that starts with `first` carries on what `last` was part of. `bracket` is the innermost open one.
pub fn continues(last: &Piece<'_>, first: &Piece<'_>, bracket: Option<&str>) -> bool {
    let starts_clause = match first.text {
        "match" | "where" | "case" | "apply" | "prove" | "unproved" => true,
        "let" => last.text != ",",
        "for" | "if" => bracket.is_some(),
        _ => first.opens() && first.is_body_brace(),
    };
    let ends_element = last.opens() || last.text == ";" || last.text == "," && bracket != Some("{");
    !(first.starts_item || starts_clause || ends_element)
}
