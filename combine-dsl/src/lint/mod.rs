//! Mistakes that lie between rules that are each well-formed.

mod shadow;

use crate::{Diagnostic, Program};

pub fn lint(program: &Program, errors: &mut Vec<Diagnostic>) {
    shadow::check(program, errors);
}
