-- gpusan-dap for nvim-dap: the adapter, and what :DapContinue offers. Your own configurations stay.
do
  local dap = require("dap")
  dap.adapters["gpusan-gdb"] = {
    type = "executable",
    command = COMMAND,
    -- A large dump, or a sanitizer's first run, takes longer than nvim-dap expects.
    options = { initialize_timeout_sec = 600 },
  }

  -- Neovim knows neither HIP nor CUDA Fortran, and takes OpenCL for Lisp.
  for extension, filetype in pairs({ hip = "cuda", cuf = "fortran", CUF = "fortran" }) do
    if not vim.filetype.match({ filename = "a." .. extension }) then
      vim.filetype.add({ extension = { [extension] = filetype } })
    end
  end
  local function opencl(_, buffer)
    local text = buffer and buffer > 0 and table.concat(vim.api.nvim_buf_get_lines(buffer, 0, 500, false), "\n") or ""
    local is_lisp = text:find("^%s*[;(]")
    return not is_lisp and (text:find("kernel%s+void") or text:find("__kernel") or text:find("__global")) and "opencl" or nil
  end
  vim.filetype.add({ pattern = { [".*%.cl"] = opencl } })

  -- Each prompt starts with its last answer. Escape gives up.
  local answers = {}
  local function ask(label, may_be_empty)
    local answer = vim.fn.input({ prompt = label .. ": ", default = answers[label], completion = "file", cancelreturn = "\0" })
    vim.cmd("echo ''")
    if answer == "\0" or (answer == "" and not may_be_empty) then
      return nil
    end
    answers[label] = answer
    return answer
  end

  local program, arguments = { "program", "Program" }, { "args", "Arguments", optional = true }
  local report = { "sanitizerReport", "Sanitizer's log" }
  local questions = {
    ["GPU: launch"] = { program, arguments },
    ["GPU: launch under memcheck"] = { program, arguments },
    ["GPU: open a core dump"] = { { "coreDumpPath", "Core dump" }, { "program", "Its program (none for NVIDIA)", optional = true } },
    ["GPU: browse a sanitizer's report"] = { report },
    ["GPU: run to a report's findings"] = { report, program, arguments },
  }
  local configurations = {
    { name = "GPU: launch" },
    { name = "GPU: launch under memcheck", sanitizer = "memcheck" },
    { name = "GPU: open a core dump" },
    { name = "GPU: browse a sanitizer's report" },
    { name = "GPU: run to a report's findings" },
    { name = "GPU: attach", request = "attach", processId = function() return require("dap.utils").pick_process() end },
  }

  -- nvim-dap calls a configuration that can be called, so the questions come in order.
  local function with_answers(configuration)
    local filled = vim.tbl_extend("force", {}, configuration)
    for _, question in ipairs(questions[configuration.name] or {}) do
      filled[question[1]] = ask(question[2], question.optional) or dap.ABORT
      if filled[question[1]] == dap.ABORT then
        break
      end
    end
    return filled
  end

  for _, configuration in ipairs(configurations) do
    configuration.type, configuration.cwd = "gpusan-gdb", "${workspaceFolder}"
    configuration.request = configuration.request or "launch"
    setmetatable(configuration, { __call = with_answers })
    for _, filetype in ipairs({ "c", "cpp", "cuda", "hip", "opencl", "fortran", "python" }) do
      local list = dap.configurations[filetype] or {}
      dap.configurations[filetype] = list
      -- Languages often share one list.
      if not vim.iter(list):any(function(other) return other.name == configuration.name end) then
        table.insert(list, configuration)
      end
    end
  end
end
