;;; gpusan-dap for dape. Your own configurations stay.  -*- lexical-binding: t -*-

;; Emacs has no mode for these. They come last, so that a mode of your own wins.
(add-to-list 'auto-mode-alist '("\\.\\(cuh?\\|hip\\)\\'" . c++-mode) t)
(add-to-list 'auto-mode-alist '("\\.\\(cuf\\|CUF\\)\\'" . f90-mode) t)

(defun gpusan-lengthen-timeout (config)
  "Return CONFIG, and let a large dump or a search take longer than dape expects."
  (setq dape-request-timeout (max dape-request-timeout 600))
  config)

(with-eval-after-load 'dape
  (pcase-dolist (`(,name . ,keys)
                 '((gpusan :request "launch" :program "a.out" :args [])
                   (gpusan-memcheck :request "launch" :program "a.out" :args [] :sanitizer "memcheck")
                   (gpusan-dump :request "launch" :coreDumpPath "core")
                   (gpusan-report :request "launch" :sanitizerReport "sanitizer.log")
                   (gpusan-attach :request "attach" :processId 0)))
    (setf (alist-get name dape-configs)
          `( modes ( c-mode c++-mode c-ts-mode c++-ts-mode cuda-mode cuda-ts-mode hip-mode opencl-mode opencl-c-mode
                     f90-mode fortran-mode python-mode python-ts-mode)
             ensure dape-ensure-command
             fn gpusan-lengthen-timeout
             command COMMAND
             command-cwd dape-command-cwd
             :type "gpusan-gdb"
             :cwd dape-cwd
             ,@keys))))
