//! The tools for editing, tried through the programs that people use them from.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::process::capture;

pub fn run(gicombine: &Path) -> Result<()> {
    let (shell, editor) = (crate::shell()?, crate::root().join("tools/editor"));
    cmd!(shell, "{gicombine} fmt --check combine-dsl/prelude examples rules targets").run()?;
    let folder = shell.create_temp_dir()?;
    shell.change_dir(folder.path());
    shell.set_var("EDITOR_FILES", &editor);
    shell.set_var("GICOMBINE", gicombine);
    shell.set_var("XDG_CACHE_HOME", folder.path());
    shell.set_var("XDG_STATE_HOME", folder.path());
    let set_up =
        "lua vim.opt.runtimepath:prepend(vim.env.EDITOR_FILES .. '/vim'); vim.g.gicombine_command = vim.env.GICOMBINE";
    let test = "lua dofile(vim.env.EDITOR_FILES .. '/tests/neovim.lua')";
    cmd!(shell, "timeout 300 nvim --headless --clean -n --cmd {set_up} -c {test}").quiet().run()?;

    let complete = r#"source <("$GICOMBINE" completions bash); COMP_WORDS=(gicombine fmt --ch); COMP_CWORD=2
        _gicombine gicombine --ch fmt; echo "${COMPREPLY[@]}""#;
    let offered = capture(cmd!(shell, "bash -c {complete}"))?.output;
    ensure!(offered == "--check\n", "bash completes `gicombine fmt --ch` to {offered:?}");
    Ok(())
}
