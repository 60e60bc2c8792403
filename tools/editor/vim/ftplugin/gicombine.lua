-- Neovim only: one language server for all rule files.
local client = vim.g.gicombine_client and vim.lsp.get_client_by_id(vim.g.gicombine_client)
if not client then
  vim.g.gicombine_client = vim.lsp.start_client({ name = 'gicombine', cmd = { vim.g.gicombine_command or 'gicombine', 'lsp' } })
end
if vim.g.gicombine_client then
  vim.lsp.buf_attach_client(0, vim.g.gicombine_client)
  vim.bo.omnifunc = 'v:lua.vim.lsp.omnifunc'
end
