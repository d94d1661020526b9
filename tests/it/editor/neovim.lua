-- Opens t.yaml, types a fault into it and takes it out again, printing what Neovim shows.

---@param what string
---@param holds fun(): boolean
local function wait_until(what, holds)
  assert(vim.wait(30000, holds), "timed out waiting for " .. what)
end

vim.cmd("filetype on")
vim.cmd("edit t.yaml")
wait_until("the server", function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end)

vim.cmd("normal! G$i, {AttributeName: email, AttributeType: S}")
wait_until("a diagnostic", function()
  return #vim.diagnostic.get(0) == 1
end)
local found = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})
io.stdout:write(found.code .. " on " .. marked[1] .. "\n")

vim.cmd("undo")
wait_until("it to go", function()
  return #vim.diagnostic.get(0) == 0
end)
io.stdout:write("cleared\n")
