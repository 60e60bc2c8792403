-- Edits rule files as a person would, through Neovim's own client and the shipped runtime files.
-- `cargo xtask ci editor` runs it in an empty folder.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), 'timed out waiting for ' .. what)
end

local function expect(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. ' is not ' .. vim.inspect(wanted))
end

local function go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. text, 'c') > 0, text .. ' is not there')
end

---@return table result the server's answer about the cursor's place
local function ask(method, more)
  local client = vim.lsp.get_client_by_id(vim.g.gicombine_client)
  local params = vim.tbl_extend('force', vim.lsp.util.make_position_params(0, 'utf-16'), more or {})
  -- Neovim 0.7 sends a buffer's pending edits first only if it is named by its number, not as 0.
  local buffer = vim.api.nvim_get_current_buf()
  local answer = assert(client.request_sync('textDocument/' .. method, params, 60000, buffer))
  assert(not answer.err, vim.inspect(answer.err))
  return answer.result
end

local function run()
  vim.o.hidden = true
  vim.fn.mkdir('my rules')
  vim.fn.writefile({ 'include "generic/all.rules";', 'include "mine.rules";', 'group mine = [scale];' }, 'my rules/all.rules')
  vim.fn.writefile({
    '/// 乘法 by a power of two.',
    'rule scale {',
    '/* 😀 */ match (G_MULL $d:T,$x,#c)',
    'where is_pow2(c)',
    'apply (G_SHL $d, $x, #(log2(c)))',
    '}',
  }, 'my rules/mine.rules')
  vim.cmd([[edit my\ rules/mine.rules]])
  local buffer = vim.api.nvim_get_current_buf()

  local groups = { ['///'] = 'Doc', rule = 'Item', match = 'Keyword', G_SHL = 'Opcode', ['$x'] = 'Register', ['#c'] = 'Constant' }
  for text, group in pairs(groups) do
    go_to(text)
    expect(vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name'), 'gicombine' .. group)
  end

  wait_for('an error', function() return #vim.diagnostic.get(buffer) == 1 end)
  go_to('G_MULL')
  local found = vim.diagnostic.get(buffer)[1]
  expect({ found.lnum + 1, found.col + 1 }, { vim.fn.line('.'), vim.fn.col('.') })
  expect(found.message, 'unknown opcode `G_MULL`\nhelp: did you mean `G_MUL`?')
  assert(vim.tbl_contains(vim.tbl_map(function(offer) return offer.label end, ask('completion')), 'G_MUL'))
  vim.cmd('%s/G_MULL/G_MUL/')
  wait_for('the error to go, unsaved', function() return #vim.diagnostic.get(buffer) == 0 end)

  for text, part in pairs({ G_SHL = 'poison from the width up', is_pow2 = 'exactly one bit', ['$x'] = '$x: reg of type T' }) do
    go_to(text)
    local hover = ask('hover').contents.value
    assert(hover:find(part, 1, true), hover)
  end

  go_to('scale')
  vim.lsp.util.apply_workspace_edit(ask('rename', { newName = 'shifted' }), 'utf-16')
  expect(vim.fn.getbufline(vim.fn.bufnr('all.rules'), 3), { 'group mine = [shifted];' })

  vim.lsp.util.apply_text_edits(ask('formatting', { options = { tabSize = 2, insertSpaces = true } }), buffer, 'utf-16')
  expect(vim.fn.getline(2, 5), { 'rule shifted {', '  /* 😀 */', '  match (G_MUL $d:T, $x, #c)', '  where is_pow2(c)' })

  go_to('log2')
  vim.lsp.util.jump_to_location(ask('definition'), 'utf-16')
  expect({ vim.fn.expand('%:t'), vim.fn.expand('<cword>') }, { 'functions.rules', 'log2' })
end

local passed, failure = xpcall(run, debug.traceback)
io.stderr:write(passed and 'Neovim: every step passed\n' or failure .. '\n')
vim.cmd(passed and 'quitall!' or 'cquit!')
