-- :GpuLane, :GpuWave, :GpuItem, :GpuLanes, :GpuWaves, :GpuFind and :GpuRegisters.
do
  local dap = require("dap")

  -- A wave's name holds its line, and nvim-dap would keep the first name that it saw.
  dap.listeners.before.event_stopped["gpusan"] = function(session)
    if session.config.type == "gpusan-gdb" and session.dirty then
      session.dirty.threads = true
    end
  end

  -- One line, which needs no Enter. The whole text is a diagnostic.
  dap.listeners.before.event_stopped["gpusan.fault"] = function(session, stop)
    if session.config.type == "gpusan-gdb" and stop.reason == "exception" and stop.description then
      vim.notify(vim.fn.strcharpart(stop.description:match("[^\n]*"), 0, vim.v.echospace), vim.log.levels.WARN)
    end
  end

  -- nvim-dap takes the cursor to a new focus and then asks for its scopes. A window must not open before that.
  local is_moving = false
  dap.listeners.before.event_stopped["gpusan.moving"] = function() is_moving = true end
  dap.listeners.before.scopes["gpusan.moving"] = function() is_moving = false end
  local function after_moving(action, tries)
    if is_moving and tries > 0 then
      return vim.defer_fn(function() after_moving(action, tries - 1) end, 20)
    end
    action()
  end

  local function with_session(action)
    local session = dap.session()
    if not (session and session.config.type == "gpusan-gdb") then
      return vim.notify("No gpusan-dap session is running. :DapContinue starts one.", vim.log.levels.WARN)
    end
    action(session)
  end

  -- The console's command that goes to the wave or lane that a line names first.
  local function way_to(line)
    local wave, rest = line:match("(%([%d?]+,[%d?]+,[%d?]+%)/[%d?]+)(.*)")
    if not wave then
      return line:match("^lane %d+")
    end
    rest = rest:gsub("^ lanes (%d+)[^#%a]*", " lane %1 ")
    local qualifiers = { ["rank "] = true, ["gpu "] = true, ["dispatch "] = true, ["lane "] = true, ["#"] = true }
    while qualifiers[rest:match("^ (%D+)%d") or ""] do
      local qualifier, after = rest:match("^( %D+%d+)(.*)")
      wave, rest = wave .. qualifier, after
    end
    return "wave " .. wave
  end

  local run

  -- A window beside the source. Enter goes to a row's lane or wave; q, Escape or leaving closes it.
  local function show(title, lines)
    local buffer, footer = vim.api.nvim_create_buf(false, true), " q: close "
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
    vim.bo[buffer].modifiable, vim.bo[buffer].bufhidden = false, "wipe"
    if vim.iter(lines):any(way_to) then
      footer = " Enter: focus, q: close "
    end
    local width = vim.iter(lines):map(vim.fn.strdisplaywidth):fold(math.max(#footer, #title + 2), math.max)
    width = math.max(1, math.min(width, vim.o.columns - 4))
    local rows = vim.iter(lines):fold(0, function(sum, line) return sum + math.ceil(vim.fn.strdisplaywidth(line) / width) end)
    local window = vim.api.nvim_open_win(buffer, true, {
      relative = "editor", anchor = "NE", row = 0, col = vim.o.columns,
      width = width, height = math.max(1, math.min(rows, vim.o.lines - 4)),
      style = "minimal", border = "rounded", title = " " .. title .. " ", footer = footer,
    })
    vim.wo[window].cursorline, vim.wo[window].wrap = true, true
    local function close() pcall(vim.api.nvim_win_close, window, true) end
    vim.api.nvim_create_autocmd("WinLeave", { buffer = buffer, once = true, callback = vim.schedule_wrap(close) })
    vim.keymap.set("n", "q", close, { buffer = buffer, nowait = true })
    vim.keymap.set("n", "<Esc>", close, { buffer = buffer, nowait = true })
    vim.keymap.set("n", "<CR>", function()
      local command = way_to(vim.api.nvim_get_current_line())
      if command then
        close()
        run(command)
      end
    end, { buffer = buffer })
  end

  function run(command)
    with_session(function(session)
      -- The colon says that this is no variable of the same name.
      session:evaluate({ expression = ":" .. command, context = "repl" }, function(failure, answer)
        if failure then
          return vim.notify(failure.message or tostring(failure), vim.log.levels.WARN)
        end
        local lines = vim.split(answer.result, "\n", { trimempty = true })
        if #lines <= 1 then
          return vim.notify(answer.result)
        end
        -- A stop that follows the answer has come by the time that another request is answered.
        session:request("threads", nil, function()
          after_moving(function() show(vim.trim(command), lines) end, 250)
        end)
      end)
    end)
  end

  local function pick_wave(session)
    session:request("threads", nil, function(failure, answer)
      local waves = vim.tbl_filter(function(thread) return way_to(thread.name) end, answer and answer.threads or {})
      if #waves == 0 then
        return vim.notify(failure and failure.message or "No wave is stopped.", vim.log.levels.WARN)
      end
      vim.ui.select(waves, { prompt = "Wave: ", format_item = function(wave) return wave.name end }, function(wave)
        return wave and run(way_to(wave.name))
      end)
    end)
  end

  -- The argument, else the selection, else what is under the cursor.
  local function expression(call)
    local mode, ends = vim.fn.mode(), { "v", "." }
    if call.args ~= "" then
      return call.args
    elseif not mode:find("^[vV\22]") then
      if call.range == 0 or vim.fn.visualmode() == "" then
        return vim.fn.expand("<cexpr>")
      end
      mode, ends = vim.fn.visualmode(), { "'<", "'>" }
    end
    return vim.trim(table.concat(vim.fn.getregion(vim.fn.getpos(ends[1]), vim.fn.getpos(ends[2]), { type = mode }), " "))
  end

  local function define(name, options, action) vim.api.nvim_create_user_command(name, action, options) end
  define("GpuLane", { nargs = "?", desc = "Focus a lane, or show the focus" }, function(call) run("lane " .. call.args) end)
  define("GpuItem", { nargs = 1, desc = "Focus a work-item by its global id" }, function(call) run("item " .. call.args) end)
  define("GpuWave", { nargs = "?", desc = "Focus a wave, or pick one" }, function(call)
    if call.args == "" then
      with_session(pick_wave)
    else
      run("wave " .. call.args)
    end
  end)
  define("GpuLanes", { nargs = "?", range = true, desc = "An expression in every lane" }, function(call)
    run("lanes " .. expression(call))
  end)
  define("GpuFind", { nargs = "?", range = true, desc = "Search all waves for a condition" }, function(call)
    run("find " .. expression(call))
  end)
  define("GpuWaves", { desc = "All waves, grouped by line" }, function() run("waves") end)
  define("GpuRegisters", { desc = "This wave's registers" }, function() run("registers") end)
end
