//! Mistakes that lie between rules that are each well-formed.

mod loops;
mod shadow;

use crate::{Diagnostic, Program};

pub fn lint(program: &Program, errors: &mut Vec<Diagnostic>) {
    shadow::check(program, errors);
    // Running rules takes whole ones.
    if errors.is_empty() {
        loops::check(program, errors);
    }
}
