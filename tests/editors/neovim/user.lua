-- Plays the user in a headless Neovim: runs the steps of $SCENARIO, and writes the conversation to $CONVERSATION.
local user, said = {}, {}
local dap = require("dap")

local function record()
  local file = assert(io.open(vim.env.CONVERSATION, "w"))
  file:setvbuf("line")
  local rpc, Session = require("dap.rpc"), require("dap.session")
  local frame, handle = rpc.msg_with_content_length, Session.handle_body
  rpc.msg_with_content_length = function(text)
    file:write(text, "\n")
    return frame(text)
  end
  -- Of the adapter's side, only what paces a replay and what later requests refer to.
  Session.handle_body = function(session, text)
    local message = vim.json.decode(text)
    local body = message.body or {}
    local function only(list, a, b) return list and vim.tbl_map(function(row) return { [a] = row[a], [b] = row[b] } end, list) end
    if message.type == "response" or vim.list_contains({ "initialized", "stopped", "continued", "terminated" }, message.event) then
      local kept = {
        reason = body.reason,
        threadId = body.threadId,
        variablesReference = body.variablesReference,
        stackFrames = only(body.stackFrames, "id", "line"),
        scopes = only(body.scopes, "name", "variablesReference"),
      }
      message.seq, message.message, message.body = nil, nil, next(kept) and kept or nil
      file:write(vim.json.encode(message, { sort_keys = true }), "\n")
    end
    return handle(session, text)
  end
end

function user.wait(what, is_there)
  assert(vim.wait(60000, is_there, 10), "waited for " .. what .. "; Neovim said:\n" .. table.concat(said, "\n"))
end

function user.keys(keys) vim.api.nvim_feedkeys(vim.keycode(keys), "tx", false) end

function user.picks(text)
  vim.ui.select = function(items, options, choose)
    choose((assert(vim.iter(items):find(function(item) return options.format_item(item):find(text, 1, true) end), text)))
  end
end

function user.starts(configuration, answers)
  user.picks(configuration)
  vim.fn.input = function(options) return assert(table.remove(answers, 1), "no answer to " .. options.prompt) end
  vim.cmd.DapContinue()
end

-- Waits until the cursor is on a line, the scopes have come, and a variable's value starts so.
function user.sees(line, name, value)
  user.wait(("%s = %s on line %d"):format(name, value, line), function()
    local session = dap.session()
    local scopes = vim.tbl_get(session or {}, "current_frame", "scopes") or {}
    local function is_wanted(row) return row.name == name and vim.startswith(row.value, value) end
    return vim.fn.line(".") == line
      and vim.iter(scopes):all(function(scope) return scope.expensive or scope.variables end)
      and vim.iter(scopes[1] and scopes[1].variables or {}):any(is_wanted)
  end)
end

function user.is_told(text)
  user.wait(text, function() return table.concat(said, "\n"):find(text, 1, true) end)
end

-- Waits for a floating window, and puts the cursor on the row that has the text.
function user.reads(text)
  user.wait("a window", function() return vim.api.nvim_win_get_config(0).relative ~= "" end)
  assert(vim.fn.search("\\V" .. text, "cw") > 0, text .. " is not in:\n" .. table.concat(vim.fn.getline(1, "$"), "\n"))
end

function user.thread_name() return dap.session().threads[dap.session().stopped_thread_id].name end

function user.ends()
  vim.cmd.DapTerminate()
  user.wait("the end", function() return not dap.session() end)
end

vim.notify = function(text) table.insert(said, text) end
local is_done, failure = xpcall(function()
  record()
  dofile(vim.env.STEPS .. "/scenarios.lua")[vim.env.SCENARIO](user)
  user.ends()
end, debug.traceback)
io.stdout:write(is_done and "done" or failure)
vim.cmd(is_done and "qall!" or "cquit")
