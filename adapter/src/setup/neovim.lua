local dap = require("dap")
dap.adapters["gpusan-gdb"] = { type = "executable", command = "gpusan-dap" }
dap.configurations.cuda = {
  { type = "gpusan-gdb", request = "launch", name = "Kernel", program = "${workspaceFolder}/app" },
}
dap.configurations.cpp = dap.configurations.cuda
